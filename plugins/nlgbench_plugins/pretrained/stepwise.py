"""Write a batch token by token, with less work than transformers' `generate`.

Prompts are read with little padding, their common start is read once, and a row leaves the batch when it ends.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from inspect import signature
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from transformers import GenerationMixin
from transformers.cache_utils import Cache, DynamicCache, EncoderDecoderCache
from transformers.modeling_outputs import BaseModelOutput

from nlgbench_plugins.pretrained.batches import by_tokens, padded, shared_length
from nlgbench_plugins.pretrained.key_values import GrowingLayer, cache_name
from nlgbench_plugins.pretrained.sampling import Sampler
from nlgbench_plugins.pretrained.unpadded_attention import spans

#: Prompts are read this many tokens at a time. On a CPU their states should stay in the cache.
_CPU_TOKENS, _GPU_TOKENS = 1024, 16384


def suits(model: Any) -> bool:
    """Whether the model needs nothing from `generate` but a cache of keys and values."""
    usual = type(model).prepare_inputs_for_generation is GenerationMixin.prepare_inputs_for_generation
    return usual and cache_name(model) is not None


def write(model: Any, prompts: Sequence[list[int]], sampler: Sampler) -> list[list[int]]:
    """The ids that follow each prompt, up to an end token, by the model's `generation_config`."""
    config = model.generation_config
    batch = (_EncodedBatch if model.config.is_encoder_decoder else _CausalBatch)(model, prompts)
    ends, rows, ids = set(config.eos_token_id), list(range(len(prompts))), batch.first_ids
    written: list[list[int]] = [[] for _ in prompts]
    for step in range(config.max_new_tokens):
        logits = batch.step(ids).float()
        if not step and config.begin_suppress_tokens:
            logits[:, config.begin_suppress_tokens] = -torch.inf
        if not step and model.config.is_encoder_decoder and config.forced_bos_token_id is not None:
            logits.fill_(-torch.inf)[:, config.forced_bos_token_id] = 0
        ids = sampler.choose(logits, rows)
        for row, token in zip(rows, ids.tolist(), strict=True):
            written[row].append(token)
        going = [written[row][-1] not in ends for row in rows]
        if not any(going):
            break
        if not all(going):
            keep = _keeping(going, ids.device)
            batch.keep(keep)
            rows, ids = keep(torch.tensor(rows, device=ids.device)).tolist(), keep(ids)
    return written


def _keeping(going: Sequence[bool], device: torch.device) -> Callable[[Tensor], Tensor]:
    """A function that drops a tensor's other rows in place. Only the last rows move, into the gaps."""
    count, flags = sum(going), torch.tensor(going)
    gaps, moved = (~flags[:count]).nonzero()[:, 0].to(device), (flags[count:].nonzero()[:, 0] + count).to(device)

    def keep(tensor: Tensor) -> Tensor:
        return tensor.index_copy_(0, gaps, tensor.index_select(0, moved))[:count]

    return keep


class _Batch(ABC):
    """What a model has read and written of each row."""

    first_ids: Tensor  # (rows,): what the first step is given
    mask: Tensor  # (rows, tokens)

    def __init__(self, model: Any) -> None:
        self.model, self.cache_name = model, str(cache_name(model))
        self.cache = Cache(layer_class_to_replicate=GrowingLayer)
        self.tokens_at_once = _CPU_TOKENS if model.device.type == "cpu" else _GPU_TOKENS

    @abstractmethod
    def step(self, ids: Tensor) -> Tensor:
        """The logits (rows, vocabulary) of what follows `ids` (rows,)."""

    def keep(self, keep: Callable[[Tensor], Tensor]) -> None:
        self.mask = keep(self.mask)
        for layer in self.layers():
            layer.keys, layer.values = keep(layer.keys), keep(layer.values)

    def layers(self) -> list[Any]:
        return self.cache.layers


class _CausalBatch(_Batch):
    """The cache holds all but each prompt's last token, padded on the left."""

    def __init__(self, model: Any, prompts: Sequence[list[int]]) -> None:
        super().__init__(model)
        self.takes_positions = "position_ids" in signature(model.forward).parameters
        self.skips_padding = model.device.type == "cpu" and model.is_backend_compatible()
        self.first_ids = torch.tensor([prompt[-1] for prompt in prompts], device=model.device)
        starts = [prompt[:-1] for prompt in prompts]
        self.mask = padded(starts, 0, model.device, "left")[1]
        shared = shared_length(starts)
        prefix = self._read([starts[0][:shared]], [])
        for rows in by_tokens(list(map(len, starts)), self.tokens_at_once):
            self._store(self._read([starts[row][shared:] for row in rows], prefix), {r: len(starts[r]) for r in rows})

    def step(self, ids: Tensor) -> Tensor:
        options: dict[str, Any] = {self.cache_name: self.cache}
        lengths = self.mask.sum(1)
        if self.takes_positions:
            options["position_ids"] = lengths[:, None]
        if self.skips_padding:
            options["unpadded_spans"] = spans((self.mask.shape[1] - lengths).tolist())
        self.mask = functional.pad(self.mask, (0, 1), value=1)
        return self.model(ids[:, None], attention_mask=self.mask, use_cache=True, **options).logits[:, 0]

    def _read(self, texts: Sequence[list[int]], prefix: Sequence[Any]) -> list[Any]:
        """The cache's layers after the one row of `prefix`, and then each text, padded on the right."""
        cache = DynamicCache()
        for number, layer in enumerate(prefix):
            cache.update(*(each.expand(len(texts), -1, -1, -1) for each in (layer.keys, layer.values)), number)
        if any(texts):
            self.model.base_model(padded(texts, 0, self.model.device)[0], use_cache=True, **{self.cache_name: cache})
        return cache.layers

    def _store(self, layers: Sequence[Any], lengths: dict[int, int]) -> None:
        """Put each row of `layers`, of the given length, at the end of its row of the whole batch's cache."""
        device, width = self.model.device, self.mask.shape[1]
        rows, sizes = torch.tensor([[*lengths], [*lengths.values()]], device=device)
        sources, tokens = (torch.arange(width, device=device) < sizes[:, None]).nonzero(as_tuple=True)
        targets, places = rows[sources], tokens + width - sizes[sources]
        for number, layer in enumerate(layers):
            if number == len(self.cache.layers):
                self.cache.layers.append(GrowingLayer())
                self.cache.layers[number].extend(len(self.mask), width, (layer.keys, layer.values))
            whole = self.cache.layers[number]
            whole.keys[targets, :, places] = layer.keys[sources, :, tokens]
            whole.values[targets, :, places] = layer.values[sources, :, tokens]


class _EncodedBatch(_Batch):
    """The encoder's states are padded on the right."""

    def __init__(self, model: Any, prompts: Sequence[list[int]]) -> None:
        super().__init__(model)
        config = model.generation_config
        start = config.bos_token_id if config.decoder_start_token_id is None else config.decoder_start_token_id
        self.first_ids = torch.full((len(prompts),), start, device=model.device)
        ids, self.mask = padded(prompts, config.pad_token_id, model.device)
        parts: dict[int, Tensor] = {}
        for rows in by_tokens(list(map(len, prompts)), self.tokens_at_once):
            width = len(prompts[rows[0]])
            encoded = model.get_encoder()(input_ids=ids[rows, :width], attention_mask=self.mask[rows, :width])
            parts.update(zip(rows, functional.pad(encoded[0], (0, 0, 0, ids.shape[1] - width)), strict=True))
        self.states = torch.stack([parts[row] for row in range(len(prompts))])  # (rows, tokens, units)
        self.caches = EncoderDecoderCache(self.cache, DynamicCache())

    def step(self, ids: Tensor) -> Tensor:
        return self.model(
            decoder_input_ids=ids[:, None],
            encoder_outputs=BaseModelOutput(last_hidden_state=self.states),
            attention_mask=self.mask,
            use_cache=True,
            **{self.cache_name: self.caches},
        ).logits[:, 0]

    def keep(self, keep: Callable[[Tensor], Tensor]) -> None:
        super().keep(keep)
        self.states = keep(self.states)

    def layers(self) -> list[Any]:
        return [*self.cache.layers, *self.caches.cross_attention_cache.layers]
