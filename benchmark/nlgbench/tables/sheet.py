"""A table of any format, as rows with named cells."""

import json
import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any

from nlgbench.api.errors import BenchError
from nlgbench.api.progress import Progress
from nlgbench.files import UTF8
from nlgbench.tables import delimited, parquet, records, spreadsheet
from nlgbench.tables.columns import Column, positions
from nlgbench.tables.lines import TextFile, suffix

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


def cell_texts(value: Any) -> list[str]:
    """A cell's texts, with no space round them: none for a null, and several for a list."""
    if isinstance(value, list | tuple):
        return [text for part in value for text in cell_texts(part)]
    if value is None:
        return []
    text = json.dumps(value, default=str) if isinstance(value, dict | bool) else str(value).strip()
    # An escape in JSON can spell half of a surrogate pair, which could never be written out again.
    return [text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")]


def _text(value: Any) -> str:
    return " ".join(cell_texts(value)).strip()


def column_texts(values: Sequence[Any]) -> list[str]:
    """Each cell as one text."""
    return [value.strip() if type(value) is str and value.isascii() else _text(value) for value in values]


@dataclass(frozen=True, slots=True)
class TableRow:
    """One row. `values` holds the cells of the columns that were found, nested ones as JSON or Parquet has them."""

    path: Path
    line: int
    values: Mapping[str, Any]
    unit: str = "line"

    @property
    def place(self) -> str:
        """Where the row is, to open an error message with."""
        return f"{self.path}, {self.unit} {self.line}"

    def __getitem__(self, name: str) -> str:
        """A cell as text, with no space round it. It is empty where null or absent; a list is joined by spaces."""
        return _text(self.values.get(name))

    def texts(self, name: str) -> list[str]:
        """The texts of a cell that may be a list, also one that pandas spelt out in a CSV file."""
        return cell_texts(records.nested(self.values.get(name)))

    def number(self, name: str) -> float:
        """A cell as a number, or an error that names the place."""
        text = self[name]
        if (number := parse_number(text)) is None:
            cause = "could be thousands or a decimal" if _MAYBE_THOUSANDS.fullmatch(text) else "is not a number"
            raise BenchError(f'{self.place}: the {name} "{text[:40]}" {cause}. Write it like 1234 or 4.5.')
        return number


Rows = Iterable[tuple[int, Sequence[Any]]]


@dataclass(frozen=True)
class Sheet:
    """A table whose header has been found. Each iteration reads the file again, and leaves out empty rows.

    Attributes:
        header: the names of all the file's columns.
        read: gives each row's number, and its cells at the given positions in `header`.
        found: for each wanted column that is there, its position in `header`.
    """

    file: TextFile
    format: str
    header: Sequence[str]
    read: Callable[[Sequence[int]], Rows]
    found: Mapping[str, int] = field(default_factory=dict)
    layout: delimited.Header | None = None

    @property
    def path(self) -> Path:
        return self.file.path

    @property
    def unit(self) -> str:
        """What the numbers of rows count."""
        return "line" if self.layout or self.format == "JSON lines" else "row"

    def __iter__(self) -> Iterator[TableRow]:
        for line, values in self.read(list(self.found.values())):
            yield TableRow(self.path, line, dict(zip(self.found, values, strict=False)), self.unit)

    def batches(self, progress: Progress) -> Iterator[dict[str, list[str]]]:
        """For large files: the same cells as texts, a list for each found column, many rows at a time."""
        stage = f"reading {self.path.name}"
        names = [self.header[place] for place in self.found.values()]
        if self.format == "JSON lines" and self.file.encoding == UTF8 and _PLAIN_NAMES.fullmatch("".join(names)):
            from nlgbench.tables.blocks import columns

            size = self.path.stat().st_size
            for batch, done in columns(self.file, names):
                progress(done, size, stage)
                yield dict(zip(self.found, map(column_texts, batch), strict=True))
        else:
            rows = iter(self.read(list(self.found.values())))
            while chunk := list(islice(rows, 5000)):
                progress(chunk[-1][0], None, stage)
                batch = list(zip(*(values for _, values in chunk), strict=True))
                yield dict(zip(self.found, map(column_texts, batch), strict=False))


def open_table(
    path: Path, columns: Sequence[Column], *, encoding: str = UTF8, encoding_flag: str = "--encoding"
) -> Sheet:
    """Find the wanted columns in a file. Raises `NoHeader` where a required one is absent, or the file is empty."""
    file = TextFile(Path(path), encoding, encoding_flag)
    if parquet.is_parquet(file.path):
        names = parquet.column_names(file.path)
        sheet = Sheet(file, "Parquet", names, lambda at: parquet.rows(file.path, [names[i] for i in at or [0]]))
    elif suffix(file.path) in spreadsheet.SUFFIXES:
        names, rows = spreadsheet.read(file.path, columns)
        sheet = Sheet(file, "a spreadsheet", names, lambda at: _picked(rows, at))
    elif suffix(file.path) in records.SUFFIXES and records.first_line(file).startswith("["):
        elements = records.array(file)
        sheet = _objects_sheet(file, "a JSON array", lambda: elements, columns)
    elif suffix(file.path) in records.SUFFIXES or records.starts_object(records.first_line(file)):
        sheet = _objects_sheet(file, "JSON lines", lambda: records.object_lines(file), columns)
    else:
        return delimited_sheet(file, delimited.find_header(file, columns), columns)
    return replace(sheet, found=positions(file.path, sheet.header, columns))


def delimited_sheet(file: TextFile, header: delimited.Header, columns: Sequence[Column]) -> Sheet:
    found = positions(file.path, header.names, columns)
    needed = max((found[column.name] + 1 for column in columns if column.required), default=0)
    format = "TSV" if header.separator == "\t" and suffix(file.path) != ".csv" else "CSV"
    return Sheet(
        file, format, header.names, lambda at: _picked(delimited.rows(file, header, needed), at), found, header
    )


def _picked(rows: Rows, positions: Sequence[int]) -> Rows:
    return ((line, [cells[place] for place in positions]) for line, cells in rows if any(cells))


def _objects_sheet(
    file: TextFile, format: str, objects: Callable[[], Iterable[tuple[int, dict[str, Any]]]], columns: Sequence[Column]
) -> Sheet:
    names = records.field_names(objects(), columns)
    return Sheet(file, format, names, lambda at: ((n, [each.get(names[i]) for i in at]) for n, each in objects()))
