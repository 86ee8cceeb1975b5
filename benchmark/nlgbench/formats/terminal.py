"""Plain text that fits the terminal. No number is ever cut: a wide table is split into blocks of columns."""

from __future__ import annotations

import shutil
import textwrap
from collections.abc import Sequence

from rich.cells import cell_len

from nlgbench.formats.document import Block, Grid, Heading, Notes, Number, Paragraph, one_line, tabulated

_GAP = "  "
_PIPED_WIDTH = 120
#: Prose is hard to read in longer lines than this.
_PROSE_WIDTH = 120


def write(blocks: Sequence[Block]) -> str:
    width = shutil.get_terminal_size((_PIPED_WIDTH, 0)).columns
    return "\n\n".join("\n".join(line.rstrip() for line in _lines(block, width)) for block in blocks)


def _lines(block: Block, width: int) -> list[str]:
    match block:
        case Heading(text):
            return [one_line(text), "═" * min(width, cell_len(one_line(text)))]
        case Paragraph(text):
            return _prose(text, width)
        case Notes(lines):
            return [line for note in lines for line in _prose(note, width, "- ")]
        case Grid():
            note = _prose(block.note, width)
            return [*_prose(block.title, width), *_grid(block, width), *([""] if note else []), *note]


def _prose(text: str, width: int, bullet: str = "") -> list[str]:
    return _wrap(one_line(text), min(width, _PROSE_WIDTH), bullet)


def _wrap(text: str, width: int, bullet: str = "") -> list[str]:
    # Names and paths stay whole, so that they can be copied. A signature may break after a bar, where a tab is put.
    wrapper = textwrap.TextWrapper(width, bullet, " " * len(bullet), expand_tabs=False, replace_whitespace=False)
    wrapper.break_long_words = wrapper.break_on_hyphens = False
    return [line.replace("\t", "") for line in wrapper.wrap(text.replace("|", "|\t"))]


def _grid(grid: Grid, width: int) -> list[str]:
    columns = [_column(grid, index) for index in range(len(grid.header))]
    widths = [len(_GAP) + max(map(cell_len, column)) for column in columns]
    rows: list[Sequence[str]] = list(zip(*columns, strict=True))
    controls = rows[1 + len(grid.rows) :]
    rows = rows[: 1 + len(grid.rows)]
    # A last column of words wraps in the room that is left, where that is enough to read.
    left = width - sum(widths[:-1])
    if len(columns) > 1 and not grid.numeric(-1) and 30 <= left < widths[-1] - len(_GAP):
        widths[-1] = left + len(_GAP)
        rows[1:], controls = _wrapped(rows[1:], left), _wrapped(controls, left)

    lines: list[str] = []
    for part in grid.split(widths, width + len(_GAP)):
        cells = [[row[index] for index in part] for row in (*rows, *controls)]
        header, *body = tabulated(cells, "plain", grid.alignment(part), preserve_whitespace=True).split("\n")
        rule = min(width, sum(widths[index] for index in part) - len(_GAP))
        if controls:
            body.insert(len(rows) - 1, "─ controls, not ranked ".ljust(rule, "─"))
        lines += ["", header, "─" * rule, *body]
    return lines[1:]


def _wrapped(rows: Sequence[Sequence[str]], width: int) -> list[Sequence[str]]:
    """Each row, followed by a row for each further line of its last cell."""
    return [
        [*([""] * len(first) if number else first), line]
        for *first, last in rows
        for number, line in enumerate(_wrap(last, width) or [""])
    ]


def _column(grid: Grid, index: int) -> list[str]:
    """The heading and cells, with scores, margins and marks each under one another."""
    cells = [row[index] for row in (*grid.rows, *grid.controls)]
    numbers = [cell for cell in cells if isinstance(cell, Number)]
    margins = max((len(number.margin) for number in numbers), default=0)
    marks = max((len(number.marks) for number in numbers), default=0)

    def text(cell: str | Number) -> str:
        if isinstance(cell, str):
            return one_line(cell)
        margin = f" ±{cell.margin:<{margins}}" if cell.margin else " " * (margins and margins + 2)
        return f"{cell.text}{margin}{cell.marks:<{marks}}"

    return [one_line(grid.header[index]) + " " * marks, *map(text, cells)]
