"""Boards and tables as text: for a terminal, Markdown, LaTeX, CSV and JSON."""

from __future__ import annotations

from collections.abc import Sequence

from nlgbench.api.board import Board
from nlgbench.api.data import Table
from nlgbench.api.errors import require_known
from nlgbench.formats import latex, markdown, terminal
from nlgbench.formats.layout import document_blocks, table_grid
from nlgbench.formats.records import board_from_dict, board_to_dict, indented_json
from nlgbench.formats.spreadsheet import scores_csv, to_csv

__all__ = ["FORMATS", "board_from_dict", "board_to_dict", "check_format", "render", "render_table", "render_tables"]

_WRITERS = {"table": terminal.write, "markdown": markdown.write, "latex": latex.write}
FORMATS = (*_WRITERS, "csv", "json")


def check_format(format: str) -> None:
    require_known("format", [format], FORMATS)


def render(boards: Sequence[Board], format: str) -> str:
    """The boards in one of `FORMATS`, with no final line end."""
    if format == "json":
        return indented_json({"boards": list(boards)})
    if format == "csv":
        return scores_csv(boards)
    check_format(format)
    return _WRITERS[format](document_blocks(boards))


def render_table(table: Table, format: str) -> str:
    """A table in one of `FORMATS`, with no final line end. CSV has no place for its title and note."""
    if format == "json":
        return indented_json(table)
    if format == "csv":
        return to_csv([table.header, *table.rows])
    check_format(format)
    return _WRITERS[format]([table_grid(table)])


def render_tables(tables: Sequence[Table], format: str) -> str:
    """Several tables. In CSV, a row for each cell lets unlike tables share one file."""
    if format == "json":
        return indented_json({"tables": list(tables)})
    if format == "csv":
        cells = [
            [table.title, row[0], *cell]
            for table in tables
            for row in table.rows
            for cell in zip(table.header[1:], row[1:], strict=True)
        ]
        return to_csv([["table", "row", "column", "value"], *cells])
    return "\n\n".join(render_table(table, format) for table in tables)
