"""What the outputs look like, whatever the references say: length, vocabulary and distinct n-grams."""

import math
from collections.abc import Sequence

import numpy as np

from nlgbench.api.metric import Array, CorpusMetric, MeanMetric
from nlgbench.metrics.corpus import TokenMetric, tokenise


class Length(TokenMetric, MeanMetric):
    """Tokens in an output, on average."""

    name = "length"
    label = "Length"
    direction = "descriptive"
    decimals = 1

    def counts(self, outputs: Sequence[str]) -> Array:
        return np.column_stack([tokenise(outputs, self.scheme).lengths, np.ones(len(outputs))])


class Vocabulary(TokenMetric, CorpusMetric):
    """Different tokens in all the outputs."""

    name = "vocabulary"
    label = "Vocabulary"
    decimals = 0

    def value(self, outputs: Sequence[str]) -> float:
        return float(len(tokenise(outputs, self.scheme).vocabulary))


class Distinct1(TokenMetric, CorpusMetric):
    """Different n-grams, in per cent of all the n-grams of all the outputs (Li et al. 2016)."""

    name = "distinct1"
    label = "Distinct-1"
    order = 1
    variant = "order:1"

    def value(self, outputs: Sequence[str]) -> float:
        from nlgbench.metrics.ngrams import numbered

        *_, numbers = numbered(tokenise(outputs, self.scheme), self.order)
        different, total = np.sum(numbers == np.arange(len(numbers))), np.sum(numbers >= 0)
        return float(100 * different / total) if total else math.nan


class Distinct2(Distinct1):
    name = "distinct2"
    label = "Distinct-2"
    order = 2
    variant = "order:2"
