"""Run a Hugging Face encoder over many texts, in batches of nearly equal lengths."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import torch
from torch import Tensor

from nlgbench_plugins.learned.settings import EncoderSettings
from nlgbench_plugins.neural.hardware import keep_freed_memory, memory_set_by
from nlgbench_plugins.pretrained.batches import by_tokens, padded
from nlgbench_plugins.pretrained.onednn import multiply_with_onednn

Encoded = Mapping[str, Sequence[Sequence[int]]]  # as a tokenizer gives it: for each of the model's arguments, its rows


class Encoder:
    def __init__(self, model: Any, tokenizer: Any, config: EncoderSettings, device: str, metric: str) -> None:
        self.model, self.tokenizer, self.device = model.to(device).eval(), tokenizer, torch.device(device)
        self.batch_tokens = config.batch_tokens or (1024 if self.device.type == "cpu" else 16384)
        self._bfloat16, self._batch_setting = config.precision == "bfloat16", f"{metric}.batch_tokens"
        # A tokenizer that was saved with no limit reports a huge one. RoBERTa keeps two of its positions to itself.
        positions = getattr(model.config, "max_position_embeddings", None) or 512
        self.max_tokens = tokenizer.model_max_length if tokenizer.model_max_length <= positions else positions - 2
        for module in model.modules():
            if model.config.model_type == "deberta-v2" and hasattr(module, "pos_ebd_size"):
                module.register_forward_pre_hook(_keep_reachable_distances, with_kwargs=True)
        if self.device.type == "cpu":
            keep_freed_memory()
            if not self._bfloat16:
                multiply_with_onednn(model)

    def run(self, encoded: Encoded, output: Callable[[Any], Tensor]) -> Iterator[tuple[list[int], Tensor]]:
        """The rows of each batch, and the wanted part of the model's output for them."""
        for rows in by_tokens(list(map(len, encoded["input_ids"])), self.batch_tokens):
            arguments = {}
            for name, values in encoded.items():
                pad = (self.tokenizer.pad_token_id or 0) if name == "input_ids" else 0
                arguments[name], mask = padded([values[row] for row in rows], pad, self.device)
            with (
                memory_set_by(self._batch_setting, self.batch_tokens),
                torch.inference_mode(),
                torch.autocast(self.device.type, torch.bfloat16, enabled=self._bfloat16),
            ):
                result = output(self.model(**arguments | {"attention_mask": mask})).float()
            yield rows, result


def _keep_reachable_distances(attention: Any, arguments: tuple[Tensor, ...], named: dict[str, Any]) -> None:
    """DeBERTa scores each token against all 512 relative positions, and then reads only those within the text."""
    embeddings = named["rel_embeddings"]  # (2 × span, units), with distance 0 in the middle
    middle = len(embeddings) // 2
    attention.pos_ebd_size = span = min(middle, arguments[0].shape[1])
    named["rel_embeddings"] = embeddings[middle - span : middle + span]
