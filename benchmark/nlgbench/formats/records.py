"""A board as JSON's values, and back."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

import msgspec

from nlgbench.api.board import Board

# It writes NaN as null, since strict JSON has none. What it does not know is numpy's.
_ENCODER = msgspec.json.Encoder(enc_hook=lambda value: value.tolist())


def to_json(value: object) -> str:
    return msgspec.json.format(_encode(value), indent=1).decode()


def board_to_dict(board: Board) -> dict[str, Any]:
    return msgspec.json.decode(_encode(board))


def board_from_dict(stored: Mapping[str, Any]) -> Board:
    return msgspec.convert(stored, Board)


def _encode(value: object) -> bytes:
    try:
        return _ENCODER.encode(value)
    except UnicodeEncodeError:  # a file's name that is not UTF-8 holds lone surrogates, which become "?"
        text = json.dumps(msgspec.to_builtins(value, enc_hook=_ENCODER.enc_hook), ensure_ascii=False)
        return _ENCODER.encode(json.loads(text.encode(errors="replace")))
