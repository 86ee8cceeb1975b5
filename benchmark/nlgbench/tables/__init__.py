"""The one reader for every table that users bring: CSV, TSV, JSON lines and Parquet, compressed or not.

sheet = open_table(path, [Column("text", ("review", "body")), Column("rating", required=False)])
for row in sheet:
    row["text"], row.number("rating"), row.line
"""

from nlgbench.tables.columns import Column, NoHeader, folded
from nlgbench.tables.delimited import read_cells
from nlgbench.tables.lines import MAX_ROW, Damaged, read_lines
from nlgbench.tables.sheet import Row, Sheet, open_table, parse_number

__all__ = [
    "MAX_ROW",
    "Column",
    "Damaged",
    "NoHeader",
    "Row",
    "Sheet",
    "folded",
    "open_table",
    "parse_number",
    "read_cells",
    "read_lines",
]
