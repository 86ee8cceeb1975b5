"""What the outputs look like, whatever the references say: length, vocabulary and distinct n-grams."""

import math
from collections.abc import Sequence

import numpy as np

from nlgbench.api.metric import Array, CorpusMetric, MeanMetric
from nlgbench.metrics.token_metric import TokenMetric


class Length(TokenMetric, MeanMetric):
    name = "length"
    label = "Length"
    description = "The mean length of an output, in tokens."
    bounds = (0, None)
    direction = "descriptive"
    decimals = 1

    def counts(self, outputs: Sequence[str]) -> Array:
        return np.column_stack([self.tokenise(outputs).lengths, np.ones(len(outputs))])


class Vocabulary(TokenMetric, CorpusMetric):
    name = "vocabulary"
    label = "Vocabulary"
    description = "The number of different tokens in all the outputs."
    bounds = (0, None)
    decimals = 0

    def value(self, outputs: Sequence[str]) -> float:
        return float(len(self.tokenise(outputs).vocabulary))


class Distinct1(TokenMetric, CorpusMetric):
    """Li et al. (2016)."""

    name = "distinct1"
    label = "Distinct-1"
    description = "Different tokens, in per cent of all the tokens in all the outputs."
    bounds = (0, 100)
    order = 1
    variant = "order:1"

    def value(self, outputs: Sequence[str]) -> float:
        from nlgbench.metrics.ngrams import numbered

        *_, numbers = numbered(self.tokenise(outputs), self.order)
        different, total = np.sum(numbers == np.arange(len(numbers))), np.sum(numbers >= 0)
        return float(100 * different / total) if total else math.nan


class Distinct2(Distinct1):
    name = "distinct2"
    label = "Distinct-2"
    description = "Different pairs of neighbouring tokens, in per cent of all such pairs in all the outputs."
    order = 2
    variant = "order:2"
