"""Attention that skips most left padding. On a CPU, a step's attention takes as long as reading its keys and values.

It wraps transformers' `sdpa`, and differs from it only where a model is called with `unpadded_spans`.
"""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

import torch
from torch import Tensor
from transformers import AttentionInterface

#: Each span costs a call, so its edges lie at multiples of these.
_ROWS, _TOKENS = 8, 32

Span = tuple[slice, int]  # some rows, and how many tokens of padding they all begin with

_sdpa = AttentionInterface()["sdpa"]


def spans(padding: Sequence[int]) -> list[Span]:
    """From each row's tokens of padding."""
    starts = {row: min(padding[row : row + _ROWS]) // _TOKENS * _TOKENS for row in range(0, len(padding), _ROWS)}
    runs = [(list(rows), start) for start, rows in groupby(starts, starts.__getitem__)]
    return [(slice(rows[0], rows[-1] + _ROWS), start) for rows, start in runs]


def _attend(
    module: Any,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: Tensor | None,
    *more: Any,
    unpadded_spans: Sequence[Span] = (),
    **options: Any,
) -> tuple[Tensor, Tensor | None]:
    if not unpadded_spans or attention_mask is None or options.get("position_bias") is not None:
        return _sdpa(module, query, key, value, attention_mask, *more, **options)
    parts = []
    for rows, start in unpadded_spans:
        real = key[rows, :, start:], value[rows, :, start:], attention_mask[rows, :, :, start:]
        parts.append(_sdpa(module, query[rows], *real, *more, **options)[0])
    return torch.cat(parts), None


AttentionInterface.register("sdpa", _attend)
