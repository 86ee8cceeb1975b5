"""CSV that a spreadsheet shows as it is written, and never runs."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterable, Sequence

from nlgbench.api.board import Board
from nlgbench.formats.records import plain

_FORMULA = re.compile(r"(?![-+][\d.]+(e[-+]?\d+)?\Z)(\s*[-+=@]|[\t\r])")


def escape(text: str) -> str:
    """Put an apostrophe before what a spreadsheet would take for a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def to_csv(rows: Iterable[Sequence[object]]) -> str:
    """The rows, with no final line end. An undefined value is an empty field."""
    lines = []
    for row in rows:
        # The default line end makes the writer quote both of its characters wherever they stand in a field.
        csv.writer(line := io.StringIO()).writerow(escape(v) if isinstance(v, str) else plain(v) for v in row)
        lines.append(line.getvalue().removesuffix("\r\n"))
    return "\n".join(lines)


def scores_csv(boards: Sequence[Board]) -> str:
    """A row for each board, system and metric, at full precision."""
    header = "dataset test_set system role metric score low high rank_best rank_worst beats_baseline beats_all"
    rows: list[Sequence[object]] = [[*header.split(), "synthetic", "signature"]]
    for board in boards:
        for entrant in board.entrants:
            for column in board.columns:
                cell = board.systems[entrant.name][column.name]
                who = [board.dataset, board.test_set, entrant.name, entrant.role, column.name]
                standing = [*(cell.rank or (None, None)), cell.beats_baseline, cell.beats_all]
                rows.append([*who, cell.score, cell.low, cell.high, *standing, board.synthetic, column.signature])
    return to_csv(rows)


def pairs_csv(boards: Sequence[Board]) -> str:
    """A row for each comparison."""
    names = ["a", "b", "metric", "difference", "low", "high", "p", "p_holm", "won"]
    rows = [
        [board.dataset, board.test_set, *(getattr(pair, name) for name in names), board.synthetic]
        for board in boards
        for pair in board.pairs
    ]
    return to_csv([["dataset", "test_set", *names, "synthetic"], *rows])
