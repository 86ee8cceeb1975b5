"""A Hugging Face model in the form that the shared trainer takes."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from nlgbench import Example
from nlgbench_plugins.neural import Batch, Corpus, Model, Tokens
from nlgbench_plugins.neural.corpus import Sources, Texts
from nlgbench_plugins.pretrained.language_model import LanguageModel
from nlgbench_plugins.pretrained.prompts import Prompt

_IGNORED = -100  # the label that transformers leaves out of the loss
_WRAPPING = 2  # a corpus puts its own start and end around each text


def corpus(pretrained: LanguageModel, prompt: Prompt, examples: Sequence[Example]) -> Corpus:
    """A causal model's target is its question and answer together, so that all padding comes after both."""
    questions = pretrained.encode_prompts([prompt.conversation(example.input) for example in examples])
    source_of = [source for source, example in enumerate(examples) for _ in example.references]
    targets = pretrained.encode_answers([text for example in examples for text in example.references])
    for source, target in zip(source_of, targets, strict=True):
        pretrained.check_fit(examples[source].input, len(questions[source]), len(target))
    before = questions if pretrained.causal else [[]] * len(questions)
    device = pretrained.model.device
    sources = Sources(Texts(questions, device), torch.empty(len(examples), 0, device=device))
    whole = (before[source] + target for source, target in zip(source_of, targets, strict=True))
    return Corpus(sources, Texts(whole, device), np.array(source_of, dtype=np.int64))


class TrainableModel(Model):
    """The loss is the cross-entropy of the answers' tokens alone."""

    def __init__(self, pretrained: LanguageModel) -> None:
        torch.nn.Module.__init__(self)
        self.model, self.causal, self.pad_id = pretrained.model, pretrained.causal, pretrained.pad_id

    def loss(self, batch: Batch) -> tuple[Tensor, int]:
        ids, real = self._unwrap(batch.target)
        if self.causal:
            asked = torch.arange(ids.shape[1], device=ids.device) < batch.source.words.lengths[:, None] - _WRAPPING
            labels, count = ids.masked_fill(asked | ~real, _IGNORED), batch.target.count - batch.source.words.count
        else:
            labels, count = ids.masked_fill(~real, _IGNORED), batch.target.count - _WRAPPING * len(ids)
            ids, real = self._unwrap(batch.source.words)
        mean = self.model(input_ids=ids, attention_mask=real.long(), labels=labels, use_cache=False).loss
        return mean * count, count

    def _unwrap(self, tokens: Tokens) -> tuple[Tensor, Tensor]:
        """The model's own ids, padded on the right, and where they are real: both (batch, tokens)."""
        ids = tokens.ids[:, 1:-1]
        real = torch.arange(ids.shape[1], device=ids.device) < tokens.lengths[:, None] - _WRAPPING
        return ids.masked_fill(~real, self.pad_id), real
