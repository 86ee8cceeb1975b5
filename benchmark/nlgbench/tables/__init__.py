"""The one reader for every table that users bring: CSV, TSV, JSON, spreadsheets and Parquet, compressed or not."""

from nlgbench.tables.columns import Column, NoHeader, folded
from nlgbench.tables.delimited import read_cells
from nlgbench.tables.lines import Damaged, read_lines
from nlgbench.tables.sheet import Sheet, TableRow, open_table, parse_number

Row = TableRow  # the name under which version 0.1 exports it

__all__ = [
    "Column",
    "Damaged",
    "NoHeader",
    "Row",
    "Sheet",
    "TableRow",
    "folded",
    "open_table",
    "parse_number",
    "read_cells",
    "read_lines",
]
