"""A Hugging Face model in the form that the shared trainer takes."""

from collections.abc import Sequence
from functools import partial
from typing import Self

import numpy as np
import torch
from torch import Tensor

from nlgbench import Example, Progress
from nlgbench_plugins.neural import Batch, Model, ParallelCorpus, Tokens
from nlgbench_plugins.neural.corpus import PackedTexts, Sources
from nlgbench_plugins.neural.dropout import add_dropped
from nlgbench_plugins.pretrained.language_model import LanguageModel
from nlgbench_plugins.pretrained.prompts import INPUTS_CUT, Prompt

_IGNORED = -100  # the label that transformers leaves out of the loss
_WRAPPING = 2  # a corpus puts its own start and end around each text


def corpus(
    pretrained: LanguageModel, prompt: Prompt, examples: Sequence[Example], progress: Progress
) -> ParallelCorpus:
    """A causal model's target is its prompt and answer together, so that all padding comes after both.

    Where the two do not fit, the input is cut first, but keeps half of the positions.
    """
    source_of = [source for source, example in enumerate(examples) for _ in example.references]
    answers = pretrained.encode_answers([text for example in examples for text in example.references])
    longest = [0.0] * len(examples)
    for source, answer in zip(source_of, answers, strict=True):
        longest[source] = max(longest[source], min(len(answer), pretrained.positions / 2))
    prompts, cut = pretrained.fit_inputs(prompt, [example.input for example in examples], longest)
    progress.tally(f"training {INPUTS_CUT}", cut)
    targets = []
    for source, answer in zip(source_of, answers, strict=True):
        length = int(min(len(answer), pretrained.answer_room(prompts[source])))
        progress.tally("training texts cut short", length < len(answer))
        targets.append(prompts[source] * pretrained.causal + answer[:length])
    device = pretrained.model.device
    sources = Sources(PackedTexts(prompts, device), torch.empty(len(examples), 0, device=device))
    return ParallelCorpus(sources, PackedTexts(targets, device), np.array(source_of, dtype=np.int64))


class TrainableModel(Model):
    """The loss is the cross-entropy of the answers' tokens alone.

    The trainer sees only the weights that learn, so its checkpoints hold no copy of a frozen model.
    """

    def __init__(self, pretrained: LanguageModel) -> None:
        torch.nn.Module.__init__(self)
        self.pretrained = pretrained
        self.weights = torch.nn.ParameterList(each for each in pretrained.model.parameters() if each.requires_grad)
        for layer in pretrained.model.modules():
            if type(layer) is torch.nn.Dropout and pretrained.model.device.type == "cpu":
                layer.forward = partial(_dropout, layer)  # type: ignore[method-assign]

    def train(self, mode: bool = True) -> Self:
        self.pretrained.model.train(mode)
        return super().train(mode)

    def loss(self, batch: Batch) -> tuple[Tensor, int]:
        ids, real = self._unwrap(batch.target)
        if self.pretrained.causal:
            asked = torch.arange(ids.shape[1], device=ids.device) < batch.source.words.lengths[:, None] - _WRAPPING
            labels, count = ids.masked_fill(asked | ~real, _IGNORED), batch.target.count - batch.source.words.count
        else:
            labels, count = ids.masked_fill(~real, _IGNORED), batch.target.count - _WRAPPING * len(ids)
            ids, real = self._unwrap(batch.source.words)
        mean = self.pretrained.model(input_ids=ids, attention_mask=real.long(), labels=labels, use_cache=False).loss
        return mean * count, count

    def _unwrap(self, tokens: Tokens) -> tuple[Tensor, Tensor]:
        """The model's own ids, padded on the right, and where they are real: both (batch, tokens)."""
        ids = tokens.ids[:, 1:-1]
        real = torch.arange(ids.shape[1], device=ids.device) < tokens.lengths[:, None] - _WRAPPING
        return ids.masked_fill(~real, self.pretrained.pad_id), real


def _dropout(layer: torch.nn.Dropout, states: Tensor) -> Tensor:
    """torch's own takes a fifth of a step on a CPU."""
    return add_dropped(torch.zeros(()), states, layer.p) if layer.training and layer.p else states
