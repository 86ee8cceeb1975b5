"""A board as JSON's values, and back."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import is_dataclass
from math import isfinite
from typing import Any

from nlgbench.api.board import Absent, Board, Cell, Drop, Entrant, MetricColumn, Pair
from nlgbench.api.data import Table


def plain(value: Any) -> Any:
    """The value in JSON's types. What is not finite becomes None, since strict JSON has no NaN."""
    if isinstance(value, float):
        return float(value) if isfinite(value) else None
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    return plain(vars(value) if is_dataclass(value) else value.tolist())  # what is left is numpy's


def board_to_dict(board: Board) -> dict[str, Any]:
    return plain(board)


def board_from_dict(stored: Mapping[str, Any]) -> Board:
    parts = {
        "columns": [
            MetricColumn(**column | {"bounds": tuple(column.get("bounds", (None, None)))})
            for column in stored["columns"]
        ],
        "entrants": [Entrant(**entrant | {"seeds": tuple(entrant["seeds"])}) for entrant in stored["entrants"]],
        "systems": {
            name: {
                metric: Cell(**cell | {"rank": cell["rank"] and tuple(cell["rank"])}) for metric, cell in row.items()
            }
            for name, row in stored["systems"].items()
        },
        "pairs": [Pair(**pair) for pair in stored["pairs"]],
        "absent": [Absent(**absent) for absent in stored["absent"]],
        "swap": [Drop(**drop) for drop in stored["swap"]],
        "tables": [Table(**table) for table in stored["tables"]],
    }
    return Board(**{**stored, **parts})
