"""CSV, TSV and their like."""

import csv
import re
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from nlgbench.api.errors import BenchError
from nlgbench.files import UTF8
from nlgbench.tables.columns import HEADER_ROWS, Column, header_merit
from nlgbench.tables.lines import MAX_ROW, TextFile

# The tab is first, so that a table of one column keeps its commas.
SEPARATORS = "\t,;|"
_QUOTED = re.compile(r'"((?:[^"]|"")*+)"')


class Header(NamedTuple):
    """`line` is 0 for a table that has no header, whose columns are named by their numbers."""

    line: int
    separator: str
    names: list[str]


def find_header(file: TextFile, columns: Sequence[Column]) -> Header:
    """The line and separator that reveal most of the wanted columns."""
    lines = list(islice(((n, line) for n, line in file.numbered_lines() if line.strip()), HEADER_ROWS))
    separators = SEPARATORS
    if lines and (declared := re.match(r'"?sep=(.)', lines[0][1], re.IGNORECASE)):
        separators, lines = declared[1], lines[1:]
    candidates = [
        Header(number, separator, [name.strip() for name in next(_reader(iter([line]), separator, strict=False))])
        for number, line in lines
        for separator in separators
    ]

    def merit(header: Header) -> tuple[object, ...]:
        return header_merit(header.names, columns), -header.line, sum(map(bool, header.names)), len(header.names)

    return max(candidates, key=merit, default=Header(0, "\t", []))


def read_cells(path: Path, separator: str, *, encoding: str = UTF8) -> Iterator[tuple[int, list[str]]]:
    """The line number and cells of each row that is not empty. No header is looked for."""
    return (row for row in split_rows(TextFile(Path(path), encoding), separator) if any(row[1]))


def split_rows(
    file: TextFile, separator: str, after: int = 0, *, trust_quotes: bool = False
) -> Iterator[tuple[int, list[str]]]:
    """All the rows below line `after`. With `trust_quotes`, a TSV's quotes may join lines that look like rows."""
    lines = islice(file.numbered_lines(), after, None)
    again: deque[tuple[int, str]] = deque()
    taken: list[tuple[int, str]] = []

    def take() -> str | None:
        if not (line := again.popleft() if again else next(lines, None)):
            return None
        taken.append(line)
        return line[1] + "\n"

    reader = _reader(iter(take, None), separator)
    while True:
        taken.clear()
        try:
            cells = next(reader, None)
            if separator == "\t" and len(taken) > 1 and not trust_quotes and _whole_rows(taken, cells or []):
                raise csv.Error
        except csv.Error:
            number, line = taken[0]
            if separator != "\t":
                raise BenchError(
                    f"{file.path}, line {number}: a quoted cell does not end where it should. The file may be cut off. "
                    'Inside a quoted cell, a quote is written twice ("").'
                ) from None
            # Most programs write TSV with no quoting at all, so a quote that does not enclose its cell is text.
            cells = [_unquoted(cell) for cell in line.split("\t")]
            again.extendleft(reversed(taken[1:]))
            reader = _reader(iter(take, None), separator)
        if cells is None:
            return
        yield taken[0][0], [cell.strip() for cell in cells]


def rows(
    file: TextFile, header: Header, needed: int = 0, *, trust_quotes: bool = False
) -> Iterator[tuple[int, Sequence[Any]]]:
    """The rows under a header, each as wide as it. A row that is not empty must reach the first `needed` columns."""
    width = len(header.names)
    for number, cells in split_rows(file, header.separator, header.line, trust_quotes=trust_quotes):
        if (len(cells) < needed and any(cells)) or any(cells[width:]):
            raise BenchError(
                f"{file.path}, line {number}: the header has {width} cells, but this row has {len(cells)}. "
                f"Complete or remove the row, and quote any cell that holds {header.separator!r} or a line end."
            )
        if cells != header.names or not header.line:  # files joined end to end repeat the header
            yield number, cells + [None if header.line and cells else ""] * (width - len(cells))


def _reader(lines: Iterator[str], separator: str, *, strict: bool = True) -> Iterator[list[str]]:
    csv.field_size_limit(MAX_ROW)
    return csv.reader(lines, delimiter=separator, strict=strict, skipinitialspace=separator not in "\t ")


def _whole_rows(lines: Sequence[tuple[int, str]], cells: Sequence[str]) -> bool:
    """Whether lines that two stray quotes would join are rows in their own right."""
    return "\t" in "".join(cells) and len({line.count("\t") for _, line in lines if line.strip()}) == 1


def _unquoted(cell: str) -> str:
    quoted = _QUOTED.fullmatch(cell.strip())
    return quoted[1].replace('""', '"') if quoted else cell
