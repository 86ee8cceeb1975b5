"""From a text back to the slots that it expresses, learnt from the training pairs alone."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from nlgbench import Example, Input
from nlgbench_plugins.neural import END, Batch, Model, Settings, Sizes, Tokens, Trained, embedding
from nlgbench_plugins.slots.speaker import symbols

_WINDOW, _EMBEDDING, _FILTERS = 7, 32, 96


class Listener(Model):
    """One yes-or-no decision for each attribute and each value: does some stretch of the text say it?

    It sees a few words at a time, so that it judges a new combination of slots as well as a familiar one.
    """

    read = staticmethod(symbols)

    def __init__(self, config: Settings, sizes: Sizes) -> None:
        super().__init__()
        self.embedding = embedding(sizes.target, _EMBEDDING)
        self.phrase = nn.Linear(_WINDOW * _EMBEDDING, _FILTERS)
        self.evidence = nn.Linear(_FILTERS, sizes.source - END - 1)

    def forward(self, text: Tokens) -> Tensor:
        """A logit for each symbol of the inputs' vocabulary: (batch, symbols)."""
        mask = text.mask[:, :, None]
        words = functional.pad(self.embedding(text.ids) * mask, (0, 0, _WINDOW // 2, _WINDOW // 2))
        windows = words.unfold(1, _WINDOW, 1).flatten(2)  # (batch, words, embedding * window)
        return self.evidence(self.phrase(windows).relu()).masked_fill(~mask, -torch.inf).max(1).values

    def loss(self, batch: Batch) -> tuple[Tensor, int]:
        logits, ids = self(batch.target), batch.source.words.ids
        wanted = logits.new_zeros(len(ids), END + 1 + logits.shape[1]).scatter_(1, ids, 1.0)[:, END + 1 :]
        return functional.binary_cross_entropy_with_logits(logits, wanted, reduction="sum"), len(ids)


@dataclass(frozen=True)
class SlotPrediction:
    """What a listener makes of one text: the logit of each symbol that it knows."""

    logits: Mapping[str, float]

    @property
    def expressed(self) -> set[str]:
        return {symbol for symbol, logit in self.logits.items() if logit > 0}

    def mistakes(self, input: Input) -> int:
        """How many of its decisions differ from the input."""
        return len(self.expressed ^ (self.logits.keys() & symbols(input)))

    def log_likelihood(self, input: Input) -> float:
        """The log-probability that it recovers exactly the input."""
        wanted = set(symbols(input))
        against = [-logit if symbol in wanted else logit for symbol, logit in self.logits.items()]
        return -float(np.logaddexp(0, against).sum())


def predict_slots(listener: Trained[Listener], texts: Iterable[str]) -> dict[str, SlotPrediction]:
    distinct = tuple(dict.fromkeys(texts))
    if not distinct:
        return {}
    known = list(map(str, listener.lexicon.source.entries))
    logits = listener.apply(lambda batch: listener.model(batch.target), [Example(Input("", "", {}), distinct)])
    return {
        text: SlotPrediction(dict(zip(known, row, strict=True))) for text, row in zip(distinct, logits, strict=True)
    }
