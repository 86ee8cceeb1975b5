"""A table of any format, as rows with named cells."""

import json
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, Literal

from nlgbench.api.errors import BenchError
from nlgbench.api.progress import Progress
from nlgbench.files import UTF8
from nlgbench.tables import delimited, parquet, records
from nlgbench.tables.columns import Column, positions

_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d+)?")
_MAYBE_THOUSANDS = re.compile(r"[+-]?(?!0)\d{1,3},\d{3}")
_SIGNS = str.maketrans("−－．，", "--.,")
_PLAIN_NAMES = re.compile(r'[^"\\\0-\x1f]+')  # all that the fast reader takes


def parse_number(text: str) -> float | None:
    """The number in `4`, `4.0` or `4,0`. None for anything else, and for `1,234`, which has two readings."""
    text = text.strip().translate(_SIGNS)
    if not _NUMBER.fullmatch(text) or _MAYBE_THOUSANDS.fullmatch(text):
        return None
    number = float(text.replace(",", "."))
    return number if math.isfinite(number) else None


def _texts(value: Any) -> list[str]:
    if isinstance(value, list | tuple):
        return [text for part in value for text in _texts(part)]
    if value is None:
        return []
    text = json.dumps(value, default=str) if isinstance(value, dict | bool) else str(value).strip()
    # An escape in JSON can spell half of a surrogate pair, which could never be written out again.
    return [text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")]


def _text(value: Any) -> str:
    return " ".join(_texts(value)).strip()


def _column(values: Sequence[Any]) -> list[str]:
    return [value.strip() if type(value) is str and value.isascii() else _text(value) for value in values]


@dataclass(frozen=True, slots=True)
class Row:
    """One row. `values` holds the cells of the columns that were found, nested ones as JSON or Parquet has them."""

    path: Path
    line: int
    values: Mapping[str, Any]

    @property
    def place(self) -> str:
        """Where the row is, to open an error message with."""
        return f"{self.path}, line {self.line}"

    def __getitem__(self, name: str) -> str:
        """A cell as text, with no space round it. It is empty where null or absent; a list is joined by spaces."""
        return _text(self.values.get(name))

    def texts(self, name: str) -> list[str]:
        """The texts of a cell that may be a list."""
        return _texts(self.values.get(name))

    def number(self, name: str) -> float:
        """A cell as a number, or an error that names the place."""
        text = self[name]
        if (number := parse_number(text)) is None:
            cause = "could be thousands or a decimal" if _MAYBE_THOUSANDS.fullmatch(text) else "is not a number"
            raise BenchError(f'{self.place}: the {name} "{text[:40]}" {cause}. Write it like 1234 or 4.5.')
        return number


@dataclass(frozen=True)
class Sheet:
    """A table whose header has been found. Each iteration reads the file again, and leaves out empty rows.

    Attributes:
        header: the names of all the file's columns.
        found: for each wanted column that is there, its position in `header`.
    """

    path: Path
    format: Literal["delimited", "records", "parquet"]
    header: Sequence[str]
    found: Mapping[str, int]
    encoding: str
    _layout: delimited.Header | None = None
    _needed: int = 0

    def __iter__(self) -> Iterator[Row]:
        return (Row(self.path, line, dict(zip(self.found, values, strict=False))) for line, values in self._rows())

    def batches(self, progress: Progress) -> Iterator[dict[str, list[str]]]:
        """For large files: the same cells as texts, a list for each found column, many rows at a time."""
        stage = f"reading {self.path.name}"
        if self.format == "records" and self.encoding == UTF8 and _PLAIN_NAMES.fullmatch("".join(self._names)):
            from nlgbench.tables.blocks import columns

            size = self.path.stat().st_size
            for batch, done in columns(self.path, self._names):
                progress(done, size, stage)
                yield dict(zip(self.found, map(_column, batch), strict=True))
        else:
            rows = self._rows()
            while chunk := list(islice(rows, 5000)):
                progress(chunk[-1][0], None, stage)
                batch = list(zip(*(values for _, values in chunk), strict=True))
                yield dict(zip(self.found, map(_column, batch), strict=False))

    @property
    def _names(self) -> list[str]:
        return [self.header[place] for place in self.found.values()]

    def _rows(self) -> Iterator[tuple[int, Sequence[Any]]]:
        names = self._names
        if self._layout:
            cells = delimited.rows(self.path, self._layout, self._needed, self.encoding)
            return ((line, [row[place] for place in self.found.values()]) for line, row in cells)
        if self.format == "records":
            objects = records.records(self.path, self.encoding)
            return ((line, [record.get(name) for name in names]) for line, record in objects)
        return parquet.rows(self.path, names or self.header[:1])


def open_table(path: Path, columns: Sequence[Column], *, encoding: str = UTF8) -> Sheet:
    """Find the wanted columns in a file. Raises `NoHeader` where a required one is absent, or the file is empty."""
    path = Path(path)
    if parquet.is_parquet(path):
        names = parquet.column_names(path)
        return Sheet(path, "parquet", names, positions(path, names, columns, delimited=False), encoding)
    if records.holds_records(path, encoding):
        names = records.field_names(path, columns, encoding)
        return Sheet(path, "records", names, positions(path, names, columns, delimited=False), encoding)
    header = delimited.find_header(path, columns, encoding)
    found = positions(path, header.names, columns, delimited=True)
    needed = max((found[column.name] + 1 for column in columns if column.required), default=0)
    return Sheet(path, "delimited", header.names, found, encoding, header, needed)
