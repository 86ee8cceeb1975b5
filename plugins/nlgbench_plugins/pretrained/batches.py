"""Batches of token ids with little padding."""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence


def by_tokens(lengths: Sequence[int], tokens: int) -> Iterator[list[int]]:
    """The rows of each batch, which holds that many tokens at most, padding included, or a single row.

    The longest come first, so that a batch too large for the memory fails at once.
    """
    order, start = sorted(range(len(lengths)), key=lambda row: -lengths[row]), 0
    while start < len(order):
        size = max(1, tokens // max(1, lengths[order[start]]))
        yield order[start : start + size]
        start += size


def padded(
    rows: Sequence[Sequence[int]], value: int, device: torch.device | str, side: str = "right"
) -> tuple[Tensor, Tensor]:
    """The ids, and 1 where they are real: both (rows, tokens)."""
    tensors = [torch.tensor(row, dtype=torch.long) for row in rows]
    ids = pad_sequence(tensors, batch_first=True, padding_value=value, padding_side=side)
    mask = pad_sequence([torch.ones_like(row) for row in tensors], batch_first=True, padding_side=side)
    return ids.to(device), mask.to(device)


def shared_length(rows: Sequence[Sequence[int]]) -> int:
    """How many tokens all of the rows begin with."""
    columns = enumerate(zip(*rows, strict=False))
    return next((place for place, column in columns if len(set(column)) > 1), min(map(len, rows)))
