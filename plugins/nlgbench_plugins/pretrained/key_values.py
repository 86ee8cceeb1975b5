"""transformers' caches of keys and values, written in place."""

from functools import lru_cache
from typing import Any

import torch
from torch import Tensor
from transformers.cache_utils import DynamicCache, DynamicLayer, DynamicSlidingWindowLayer, EncoderDecoderCache

_SPARE_TOKENS = 96


@lru_cache(maxsize=1)
def cache_name(model: Any) -> str | None:
    """The name of the model's cache, which depends on transformers' version.

    None where it holds more than keys and values: a recurrent layer may go on from its state only by a single token.
    """
    ids = torch.zeros(1, 1, dtype=torch.long, device=model.device)
    output = model(ids, use_cache=True, **{"decoder_input_ids": ids} if model.config.is_encoder_decoder else {})
    for name, value in output.items():
        own = value.self_attention_cache if type(value) is EncoderDecoderCache else value
        if type(own) is DynamicCache and set(map(type, own.layers)) <= {DynamicLayer, DynamicSlidingWindowLayer}:
            return name
    return None


class GrowingLayer(DynamicLayer):
    """`keys` and `values`, (rows, heads, tokens, units), are views of buffers with room for more tokens.

    transformers' own layer copies both at every step.
    """

    keys: Tensor
    values: Tensor
    buffers: tuple[Tensor, ...] = ()

    def update(self, keys: Tensor, values: Tensor, *_: Any, **__: Any) -> tuple[Tensor, Tensor]:
        start = self.get_seq_length()
        self.extend(len(keys), keys.shape[2], (keys, values))
        self.keys[:, :, start:], self.values[:, :, start:] = keys, values
        return self.keys, self.values

    def extend(self, rows: int, tokens: int, like: tuple[Tensor, Tensor]) -> None:
        """Add this many tokens of zeros to the first rows."""
        start = self.get_seq_length()
        end = start + tokens
        if not self.buffers or end > self.buffers[0].shape[2]:
            self.buffers = tuple(
                each.new_zeros(rows, each.shape[1], end + _SPARE_TOKENS, each.shape[3]) for each in like
            )
            if start:
                self.buffers[0][:, :, :start], self.buffers[1][:, :, :start] = self.keys, self.values
        self.keys, self.values = (buffer[:rows, :, :end] for buffer in self.buffers)
        self.is_initialized = True
