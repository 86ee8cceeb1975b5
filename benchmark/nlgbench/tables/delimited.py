"""CSV, TSV and their like."""

import csv
import re
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from nlgbench.api.errors import BenchError
from nlgbench.files import UTF8
from nlgbench.tables.columns import Column, locate, missing
from nlgbench.tables.lines import MAX_ROW, numbered_lines

#: How many lines that are not empty are searched for the header.
HEADER_LINES = 30
# The tab is first, so that a table of one column keeps its commas.
_SEPARATORS = "\t,;|"
_QUOTED = re.compile(r'"((?:[^"]|"")*+)"')


class Header(NamedTuple):
    line: int
    separator: str
    names: list[str]


def find_header(path: Path, columns: Sequence[Column], encoding: str) -> Header:
    """The line and separator that reveal most of the wanted columns."""
    lines = list(islice(((n, line) for n, line in numbered_lines(path, encoding) if line.strip()), HEADER_LINES))
    separators = _SEPARATORS
    if lines and (declared := re.match(r'"?sep=(.)', lines[0][1], re.IGNORECASE)):
        separators, lines = declared[1], lines[1:]
    csv.field_size_limit(MAX_ROW)
    candidates = [
        Header(number, separator, [name.strip() for name in next(_reader(iter([line]), separator, strict=False))])
        for number, line in lines
        for separator in separators
    ]

    def merit(header: Header) -> tuple[int, int, bool, int, int]:
        named = sum(map(bool, header.names))
        found = len(locate(header.names, columns)) if len(header.names) < 10_000 else 0
        complete = bool(found) and not missing(header.names, columns)
        return complete, found, named > 1, -header.line, named

    return max(candidates, key=merit, default=Header(0, "\t", []))


def read_cells(path: Path, separator: str, *, encoding: str = UTF8, after: int = 0) -> Iterator[tuple[int, list[str]]]:
    """The line number and cells of each row below line `after` that is not empty. No header is looked for."""
    lines = islice(numbered_lines(Path(path), encoding), after, None)
    again: deque[tuple[int, str]] = deque()
    taken: list[tuple[int, str]] = []

    def take() -> str | None:
        line = again.popleft() if again else next(lines, None)
        if line is None:
            return None
        taken.append(line)
        return line[1] + "\n"

    csv.field_size_limit(MAX_ROW)
    reader = _reader(iter(take, None), separator)
    while True:
        taken.clear()
        try:
            cells = next(reader, None)
            if separator == "\t" and len(taken) > 1 and "\t" in "".join(cells or ()) and _whole_rows(taken):
                raise csv.Error
        except csv.Error:
            number, line = taken[0]
            if separator != "\t":
                raise BenchError(
                    f"{path}, line {number}: a quoted cell does not end where it should. The file may be cut off. "
                    'Inside a quoted cell, a quote is written twice ("").'
                ) from None
            # Most programs write TSV with no quoting at all, so a quote that does not enclose its cell is text.
            cells = [_unquoted(cell) for cell in line.split("\t")]
            again.extendleft(reversed(taken[1:]))
            reader = _reader(iter(take, None), separator)
        if cells is None:
            return
        cells = [cell.strip() for cell in cells]
        if any(cells):
            yield taken[0][0], cells


def rows(path: Path, header: Header, needed: int, encoding: str) -> Iterator[tuple[int, list[str]]]:
    """The rows under a header, each as wide as it. A row must reach the first `needed` columns."""
    width = len(header.names)
    for number, cells in read_cells(path, header.separator, encoding=encoding, after=header.line):
        if len(cells) < needed or any(cells[width:]):
            raise BenchError(
                f"{path}, line {number}: the header has {width} cells, but this row has {len(cells)}. "
                f"Complete or remove the row, and quote any cell that holds {header.separator!r} or a line end."
            )
        if cells != header.names:  # files joined end to end repeat it
            yield number, cells + [""] * (width - len(cells))


def _reader(lines: Iterator[str], separator: str, *, strict: bool = True) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=separator, strict=strict, skipinitialspace=separator not in "\t ")


def _whole_rows(lines: Sequence[tuple[int, str]]) -> bool:
    """Whether lines that two stray quotes would join are rows in their own right."""
    return len({line.count("\t") for _, line in lines if line.strip()}) == 1


def _unquoted(cell: str) -> str:
    quoted = _QUOTED.fullmatch(cell.strip())
    return quoted[1].replace('""', '"') if quoted else cell
