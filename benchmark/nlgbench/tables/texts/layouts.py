"""Whether a file of outputs or references is a table, or has a text on each line."""

import csv
import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from nlgbench.api.errors import BenchError
from nlgbench.tables import delimited, parquet, records, spreadsheet
from nlgbench.tables.columns import HEADER_ROWS, Column, locate
from nlgbench.tables.lines import TextFile, suffix
from nlgbench.tables.sheet import Rows, Sheet, column_texts, delimited_sheet, open_table

ID = Column("id", ("item_id", "example_id"), required=False)
INPUT = Column("input", ("mr", "meaning_representation", "source", "src", "text"), required=False)


class Cells(NamedTuple):
    """A whole table: the number of each row, and each column by its name, both as it is stored and as texts."""

    sheet: Sheet
    lines: Sequence[int]
    columns: dict[str, list[Any]]
    texts: dict[str, list[str]]

    @property
    def headed(self) -> bool:
        return not self.sheet.layout or bool(self.sheet.layout.line)

    def place(self, row: int) -> str:
        return f"{self.sheet.path}, {self.sheet.unit} {self.lines[row]}"


def find_table(file: TextFile, columns: Sequence[Column], is_input: Callable[[str], bool]) -> Sheet | list[str]:
    """The file as a table, where its name or its contents show that it is one; else its lines.

    `columns` are all optional, and the first holds the texts. A table with no header has the columns 1, 2, ….
    """
    kind = suffix(file.path)
    if parquet.is_parquet(file.path) or kind in records.SUFFIXES | spreadsheet.SUFFIXES:
        return open_table(file.path, columns, encoding=file.encoding, encoding_flag=file.flag)
    lines = list(map(str.strip, file.lines()))
    filled = list(filter(None, lines))
    top = filled[:HEADER_ROWS]
    if top and all(records.starts_object(line) and locate(re.findall(r"\w+(?=.:)", line), columns[:1]) for line in top):
        raise BenchError(
            f"{file.path} has an object on each line, which could be the text or could hold it. End its name in .jsonl "
            f'if it holds it; else write each line as the string in a field "{columns[0].name}".'
        )
    header = delimited.find_header(file, columns)
    found, start = len(locate(header.names, columns)), lines.index(top[0]) + 1 if top else 0
    if found and kind in (".csv", ".tsv"):
        return delimited_sheet(file, header, columns)
    if _most(["\t" in line for line in filled]):
        headed = found and header.separator == "\t" and header.line == start
        return delimited_sheet(file, header, columns) if headed else _numbered_columns(file, "\t")
    # Prose has commas too, so they part cells only under a header of known names, or after an input.
    for separator in delimited.SEPARATORS[1:]:
        if _most([separator in line for line in top]):
            if found > 1 and (header.separator, header.line) == (separator, start) and all(header.names):
                return delimited_sheet(file, header, columns)
            rows = [next(csv.reader([line], delimiter=separator)) for line in top if "\r" not in line]
            if _most([len(cells) > 1 and is_input(cells[0]) for cells in rows]):
                return _numbered_columns(file, separator)
    if kind == ".tsv":
        return ["\t".join(cells).strip() for _, cells in delimited.split_rows(file, "\t")]
    if kind == ".csv" and top:
        raise BenchError(
            f'{file.path} has no header with a column of {columns[0].name}s, such as "mr,{columns[0].name}". '
            "Add one; or, if it has a text on each line, end its name in .txt."
        )
    return lines


def _numbered_columns(file: TextFile, separator: str) -> Sheet:
    width = max(len(cells) for _, cells in delimited.split_rows(file, separator))
    return delimited_sheet(file, delimited.Header(0, separator, [str(number + 1) for number in range(width)]), [])


def read_whole(sheet: Sheet, rows: Rows | None = None) -> Cells:
    """All of a table's cells, or those of the given reading of it."""
    rows = list(sheet.read(range(len(sheet.header))) if rows is None else rows)
    columns: dict[str, list[Any]] = {}
    for place, name in enumerate(sheet.header):
        if any(cells := [row[place] for _, row in rows]) or name:
            columns[f"{name} {place + 1}" if name in columns else name] = cells
    # Two of the E2E challenge's files wrap every cell in single quotes.
    if len(columns) > 1 and all(str(cell)[:1] == str(cell)[-1:] == "'" for _, row in rows for cell in row):
        columns = {name: [cell[1:-1] for cell in cells] for name, cells in columns.items()}
    return Cells(sheet, [line for line, _ in rows], columns, {name: column_texts(columns[name]) for name in columns})


def quoted(text: str) -> str:
    """A text as an error message quotes it."""
    return f'"{text if len(text) <= 200 else text[:200] + "…"}"'


def _most(facts: Sequence[bool]) -> bool:
    return 2 * sum(facts) > len(facts)
