"""A board as JSON's values, and back."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import msgspec

from nlgbench.api.board import Board
from nlgbench.files import to_json


def indented_json(value: object) -> str:
    return msgspec.json.format(to_json(value), indent=1).decode()


def board_to_dict(board: Board) -> dict[str, Any]:
    return msgspec.json.decode(to_json(board))


def board_from_dict(stored: Mapping[str, Any]) -> Board:
    return msgspec.convert(stored, Board)
