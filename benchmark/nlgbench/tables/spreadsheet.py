"""Excel and OpenDocument spreadsheets, through calamine."""

from collections.abc import Sequence
from io import BytesIO
from pathlib import Path

from nlgbench.api.errors import BenchError
from nlgbench.tables.columns import HEADER_ROWS, Column, header_merit
from nlgbench.tables.lines import opened

SUFFIXES = {".xlsx", ".xlsm", ".xls", ".ods"}


def read(path: Path, columns: Sequence[Column]) -> tuple[list[str], list[tuple[int, list[str]]]]:
    """The header that reveals most of the wanted columns, on whichever sheet, and the numbered rows under it."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with opened(path) as (content, _), CalamineWorkbook.from_filelike(BytesIO(content.read())) as book:
            sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names}
    except CalamineError as error:
        raise BenchError(f"{path} is cut off, or is not a spreadsheet ({error}). Save it again.") from None
    tables = []
    for name, sheet in sheets.items():
        cells = sheet.to_python(skip_empty_area=False)
        rows = [(number, [_text(cell) for cell in row]) for number, row in enumerate(cells, 1)]
        if top := [row for row in rows if any(row[1])][:HEADER_ROWS]:
            number, header = max(top, key=lambda row: header_merit(row[1], columns))
            tables.append((header_merit(header, columns), name, header, rows[number:]))
    if not tables:
        return [], []
    (merit, name, header, rows), *others = sorted(tables, key=lambda table: table[0], reverse=True)
    if others and merit[0] and others[0][0] == merit:
        raise BenchError(f'{path}: the sheets "{name}" and "{others[0][1]}" could each be the table. Save one alone.')
    return header, [row for row in rows if row[1] != header]


def _text(cell: object) -> str:
    """A spreadsheet keeps every number as a float, but shows the id 12 as 12."""
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell).strip()
