"""BLEU (Papineni et al. 2002), as mteval-v13a.pl and sacrebleu compute it."""

import numpy as np

from nlgbench.api.metric import Array
from nlgbench.metrics.overlap import OverlapMetric
from nlgbench.metrics.segments import Segments


class Bleu(OverlapMetric):
    """Counts: each order's matches, each order's n-grams, and the reference length nearest to the output's."""

    name = "bleu"
    label = "BLEU"
    description = "Runs of one to four words that a reference also has, with a penalty for brevity, from 0 to 100."
    bounds = (0, 100)
    order = 4
    variant = "order:4|smooth:exp"

    def count(self, segments: Segments) -> Array:
        matches = segments.clipped_matches(self.order)
        return np.dstack([matches, segments.ngram_totals(segments.outputs, self.order), _nearest_lengths(segments)])

    def score(self, totals: Array) -> Array:
        matches, ngrams, expected = totals[..., : self.order], totals[..., self.order : -1], totals[..., -1]
        smoothed = np.where(matches > 0, matches, 0.5 ** np.cumsum(matches == 0, axis=-1))
        with np.errstate(divide="ignore", invalid="ignore"):
            logarithm = np.log(smoothed / ngrams).mean(axis=-1) + np.minimum(0, 1 - expected / ngrams[..., 0])
        return np.where((matches[..., 0] > 0) & (ngrams[..., -1] > 0), 100 * np.exp(logarithm), 0.0)


class Bleu1(Bleu):
    name = "bleu1"
    label = "BLEU-1"
    description = "Single words that a reference also has, with a penalty for brevity, from 0 to 100."
    order = 1
    variant = "order:1"


def _nearest_lengths(segments: Segments) -> Array:
    lengths = segments.lengths[segments.outputs]
    gaps = segments.lengths[segments.references] - lengths[:, segments.owners]
    # Twice the distance, plus one for a longer reference, so that the shorter wins a tie.
    best = np.minimum.reduceat(2 * np.abs(gaps) + (gaps > 0), segments.first_reference, axis=1)
    return lengths + np.where(best % 2, best // 2, -(best // 2))
