"""CSV that a spreadsheet shows as it is written, and never runs."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import chain
from math import isfinite
from types import SimpleNamespace

from nlgbench.api.board import Board

_FORMULA = re.compile(r"(?![-+][\d.]+(e[-+]?\d+)?\Z)(\s*[-+=@]|[\t\r])")
#: The first columns, which a file with no rows has too.
_SCORES = ("dataset", "test_set", "system", "role", "metric", "score", "low", "high")
_PAIRS = ("dataset", "test_set", "a", "b", "metric", "difference", "low", "high", "p", "p_holm")


@lru_cache(maxsize=1 << 12)
def escape(text: str) -> str:
    """Put an apostrophe before what a spreadsheet would take for a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def to_csv(rows: Iterable[Sequence[object]]) -> str:
    """The rows, with no final line end. An undefined value is an empty field."""
    # The default line end makes the writer quote both of its characters wherever they stand in a field.
    lines: list[str] = []
    csv.writer(SimpleNamespace(write=lines.append)).writerows(map(_field, row) for row in rows)
    return "\n".join(line.removesuffix("\r\n") for line in lines)


def _field(value: object) -> object:
    if isinstance(value, float):
        return float(value) if isfinite(value) else None
    return escape(value) if isinstance(value, str) else value


def scores_csv(boards: Sequence[Board]) -> str:
    """A row for each board, system and metric, at full precision."""
    return _records_csv([record for board in boards for record in board.scores()], _SCORES)


def pairs_csv(boards: Sequence[Board]) -> str:
    """A row for each comparison."""
    return _records_csv([record for board in boards for record in board.comparisons()], _PAIRS)


def _records_csv(records: Sequence[Mapping[str, object]], first: Sequence[str]) -> str:
    header = list(dict.fromkeys(chain(first, *records)))
    return to_csv([header, *([record.get(key) for key in header] for record in records)])
