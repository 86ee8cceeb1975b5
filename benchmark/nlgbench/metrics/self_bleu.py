"""Self-BLEU, as Texygen (Zhu et al. 2018) computes it with NLTK: each output's BLEU against all the other outputs."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from nlgbench.api.metric import Array, CorpusMetric
from nlgbench.metrics.token_metric import TokenMetric

_ORDERS = 4
#: What an order with no match counts as.
_FLOOR = 0.1


class SelfBleu(TokenMetric, CorpusMetric):
    name = "self_bleu"
    label = "Self-BLEU"
    description = "How alike the outputs are: the mean BLEU of each against all the others, from 0 to 100."
    bounds = (0, 100)
    variant = f"order:{_ORDERS}|smooth:floor-{_FLOOR}"

    def value(self, outputs: Sequence[str]) -> float:
        from nlgbench.metrics.ngrams import counts_in_span, numbered

        if len(outputs) < 2:
            return math.nan
        texts = self.tokenise(outputs)
        lengths = texts.lengths
        owners = np.repeat(np.arange(len(outputs)), lengths + 1)
        matches = np.empty((_ORDERS, len(outputs)))
        for order, numbers in enumerate(numbered(texts, _ORDERS)):
            counts = counts_in_span(numbers, texts.starts)
            found = np.flatnonzero(counts)
            matches[order] = np.bincount(owners[found], _clipped(numbers[found], counts[found]), len(outputs))
        precisions = np.maximum(matches, _FLOOR) / np.maximum(lengths - np.arange(_ORDERS)[:, None], 1)
        brevity = np.minimum(0, 1 - _nearest_other(lengths) / np.maximum(lengths, 1))
        return float(100 * np.mean(np.exp(np.log(precisions).mean(axis=0) + brevity) * (matches[0] > 0)))


def _clipped(ngrams: NDArray[np.int32], counts: NDArray[np.int32]) -> Array:
    """From each n-gram's count in each output that has it: those counts, cut to the highest in any other output."""
    order = np.lexsort((counts, ngrams))
    same_as_before = np.diff(ngrams[order], prepend=-1) == 0
    is_highest = ~np.roll(same_as_before, -1)
    clipped = np.empty(len(counts))
    clipped[order] = np.where(is_highest, np.roll(counts[order], 1) * same_as_before, counts[order])
    return clipped


def _nearest_other(lengths: NDArray[np.int64]) -> Array:
    """For each length, the nearest among the others; the shorter on a tie."""
    padded = np.concatenate([[-np.inf], np.sort(lengths), [np.inf]])
    place = np.searchsorted(padded, lengths)
    below, above = padded[place - 1], padded[place + 1]
    return np.where(lengths - below <= above - lengths, below, above)
