"""The parts of a document for people. They hold plain text, which each format escapes in its own way."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

# Control codes and the marks that turn the direction of writing could rewrite what stands around a name.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


@dataclass(frozen=True)
class Number:
    """A number in a table. `margin` stands after ±, and `top` says that it is the best score."""

    value: float | None
    text: str
    margin: str = ""
    marks: str = ""
    top: bool = False


GridRow = Sequence[str | Number]


@dataclass(frozen=True)
class Grid:
    """A table. `controls` stand apart under `rows`. Where it is split, each part repeats the first `keys` columns."""

    title: str
    header: Sequence[str]
    rows: Sequence[GridRow]
    controls: Sequence[GridRow] = ()
    note: str = ""
    keys: int = 1

    @property
    def styled_note(self) -> str:
        """The note, for a format that sets the top scores in bold."""
        bold = any(isinstance(cell, Number) and cell.top for row in self.rows for cell in row)
        return self.note + (" Bold: the best score, whether or not its lead is real." if bold else "")

    def numeric(self, column: int) -> bool:
        cells = [row[column] for row in (*self.rows, *self.controls) if row[column] != ""]
        return bool(cells) and all(isinstance(cell, Number) for cell in cells)

    def alignment(self, columns: Sequence[int]) -> list[str]:
        return ["right" if self.numeric(column) else "left" for column in columns]

    def split(self, widths: Sequence[int], room: int) -> list[list[int]]:
        """The columns of each part, so that parts fit in `room` wherever a single column does."""
        keys = list(range(min(self.keys, len(widths))))
        parts = [keys.copy()]
        for column in range(len(keys), len(widths)):
            if len(parts[-1]) > len(keys) and sum(widths[index] for index in (*parts[-1], column)) > room:
                parts.append(keys.copy())
            parts[-1].append(column)
        return parts


@dataclass(frozen=True)
class Heading:
    text: str
    level: int = 2


@dataclass(frozen=True)
class Paragraph:
    text: str
    strong: bool = False


@dataclass(frozen=True)
class Notes:
    lines: Sequence[str]


Block = Heading | Paragraph | Notes | Grid


def tabulated(rows: Sequence[Sequence[str]], format: str, alignment: Sequence[str], **options: Any) -> str:
    """Cells that are escaped already, in one of tabulate's formats. They stay as written: none is read as a number."""
    from tabulate import tabulate  # it takes 40 ms to import, and most commands print no table

    return tabulate(rows, tablefmt=format, colalign=alignment, disable_numparse=True, **options)


def one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def printable(text: str) -> str:
    """The text with its line breaks and tabs, and a replacement character for any other control code."""
    return _UNPRINTABLE.sub("\ufffd", text)
