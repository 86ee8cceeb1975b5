"""Fused multi-head attention (Vaswani et al. 2017), over inputs with little padding and over a key-value cache."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self
from weakref import WeakKeyDictionary

import torch
from torch import Tensor, nn
from torch.nn import functional

from nlgbench_plugins.neural.corpus import Tokens

#: The most padding tokens in a block. On a CPU they cost about as much as one more block's calls.
BLOCK_PADDING = 128
#: A cache grows by this many steps at a time. A beam search copies the unused ones too.
CACHE_STEPS = 16

# How many steps have been written into each cache's memory.
_written: WeakKeyDictionary[torch.UntypedStorage, int] = WeakKeyDictionary()


@dataclass(frozen=True)
class Blocks:
    """A padded batch as runs of rows, each cut off at its own longest text. Elsewhere than on a CPU there is one."""

    rows: Sequence[int]
    words: Sequence[int]

    @classmethod
    def of(cls, mask: Tensor) -> Self:
        """`mask` is true at real tokens: (batch, words)."""
        if not mask.is_cpu:
            return cls([len(mask)], [mask.shape[1]])
        rows, words, real = [0], [0], 0
        for length in mask.sum(1).tolist():
            if (rows[-1] + 1) * max(words[-1], length) - (real + length) > BLOCK_PADDING:
                rows, words, real = [*rows, 0], [*words, 0], 0
            rows[-1], words[-1], real = rows[-1] + 1, max(words[-1], length), real + length
        return cls(rows, words)

    def cut(self, padded: Tensor) -> list[Tensor]:
        """From (batch, words, …) to each block's (rows, words, …)."""
        return [part[:, :words] for part, words in zip(padded.split(list(self.rows)), self.words, strict=True)]

    def split(self, packed: Tensor) -> list[Tensor]:
        """From the blocks end to end, (tokens, …), to each block's (rows, words, …)."""
        shapes = list(zip(self.rows, self.words, strict=True))
        parts = packed.split([rows * words for rows, words in shapes])
        return [part.unflatten(0, shape) for part, shape in zip(parts, shapes, strict=True)]


@dataclass(frozen=True)
class Packing:
    """Where a batch's tokens lie when its blocks are put end to end."""

    blocks: Blocks
    mask: Tensor  # (batch, words)
    places: Tensor  # (tokens,): in the flattened padded batch

    @classmethod
    def of(cls, texts: Tokens) -> Self:
        mask = texts.mask
        blocks, places = Blocks.of(mask), torch.arange(mask.numel(), device=mask.device).view(mask.shape)
        return cls(blocks, mask, _end_to_end(blocks.cut(places)))

    def pack(self, padded: Tensor) -> Tensor:
        """From (batch, words, …) to (tokens, …)."""
        return padded.flatten(0, 1).index_select(0, self.places)

    def pad(self, packed: Tensor) -> Tensor:
        """From (tokens, size) to (batch, words, size)."""
        if len(packed) < self.mask.numel():
            packed = packed.new_zeros(self.mask.numel(), packed.shape[1]).index_copy_(0, self.places, packed)
        return packed.unflatten(0, self.mask.shape)


class MultiHeadAttention(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.query = nn.Linear(width, width)
        self.key_and_value = nn.Linear(width, 2 * width)
        self.merge = nn.Linear(width, width)

    def within(self, states: Tensor, packing: Packing) -> Tensor:
        """Each token of `states`, (tokens, width), attends to its whole text."""
        blocks = packing.blocks
        parts = blocks.split(self.query(states)), blocks.split(self.key_and_value(states)), blocks.cut(packing.mask)
        return self.merge(_end_to_end([self._attend(*block) for block in zip(*parts, strict=True)]))

    def to_earlier(self, states: Tensor, cache: Tensor | None, done: int) -> tuple[Tensor, Tensor]:
        """Each step of `states`, (batch, steps, width), attends to itself and those before it.

        `cache` starts with the keys and values of the `done` earlier steps. Also gives one that has the new steps'.
        """
        steps, new = states.shape[1], self.key_and_value(states)
        if cache is None:
            return self.merge(self._attend(self.query(states), new, causal=True)), new
        cache, visible = _extended(cache, done, new), None
        if steps > 1:
            visible = torch.ones(1, steps, done + steps, dtype=torch.bool, device=states.device).tril(done)
        return self.merge(self._attend(self.query(states), cache[:, : done + steps], visible)), cache

    def to_input(self, states: Tensor, memory: Tensor, mask: Tensor, blocks: Blocks) -> Tensor:
        """`states`, (batch, steps, width), attend to their inputs' keys and values, (inputs, words, 2 * width)."""
        # Where an input's beams share one row of `memory`, they ask as that row's steps.
        queries = self.query(states).reshape(len(memory), -1, states.shape[2])
        parts = queries.split(list(blocks.rows)), blocks.cut(memory), blocks.cut(mask)
        return self.merge(_end_to_end([self._attend(*block) for block in zip(*parts, strict=True)]).view(states.shape))

    def _attend(self, queries: Tensor, memory: Tensor, visible: Tensor | None = None, causal: bool = False) -> Tensor:
        keys, values = memory.chunk(2, 2)
        return attend(queries, keys, values, visible, heads=self.heads, causal=causal)


def attend(
    queries: Tensor,
    keys: Tensor,
    values: Tensor,
    visible: Tensor | None,
    *,
    heads: int = 1,
    causal: bool = False,
    scale: float | None = None,
) -> Tensor:
    """Torch's fused attention, for queries (rows, steps, width). `visible` is (rows, words) or (1, steps, words)."""
    given, words = queries.dtype, keys.shape[1]
    # On a CPU the kernel's backward pass is four times as fast in float32 as in bfloat16.
    dtype = torch.promote_types(given, torch.float32) if queries.is_cpu else given
    queries, keys, values = (
        part.to(dtype).unflatten(2, (heads, -1)).transpose(1, 2) for part in (queries, keys, values)
    )
    if visible is not None:
        visible = visible.view(len(visible), 1, -1, words)
    with torch.autocast("cpu", enabled=False):
        found = functional.scaled_dot_product_attention(queries, keys, values, visible, is_causal=causal, scale=scale)
    return found.transpose(1, 2).flatten(2).to(given)


def _extended(cache: Tensor, done: int, new: Tensor) -> Tensor:
    """A cache, (batch, room, size), that starts with the first `done` steps of `cache` and then `new`.

    It is written in place, unless that would change what another state holds, or what a gradient needs.
    """
    end = done + new.shape[1]
    taken = _written.get(cache.untyped_storage(), done) > done
    frozen = cache.requires_grad or new.requires_grad or (cache.is_inference() and not new.is_inference())
    if end > cache.shape[1] or taken or frozen or not cache.is_contiguous():
        earlier, cache = cache[:, :done], new.new_empty(len(new), end + -end % CACHE_STEPS, new.shape[2])
        cache[:, :done] = earlier
    cache[:, done:end] = new
    _written[cache.untyped_storage()] = end
    return cache


def _end_to_end(blocks: Sequence[Tensor]) -> Tensor:
    """From each block's (rows, words, …) to (tokens, …)."""
    return torch.cat([block.flatten(0, 1) for block in blocks]) if len(blocks) > 1 else blocks[0].flatten(0, 1)
