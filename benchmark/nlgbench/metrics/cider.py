"""CIDEr (Vedantam et al. 2015), as the COCO scorer computes it: the variant that its paper calls CIDEr-D."""

import numpy as np

from nlgbench.api.metric import Array
from nlgbench.metrics.overlap import MeanOverlapMetric
from nlgbench.metrics.segments import Segments

_ORDERS = 4
_SIGMA = 6


class Cider(MeanOverlapMetric):
    name = "cider"
    label = "CIDEr"
    description = "Runs of one to four words shared with the references, from 0 to 10: rarer ones count for more."
    bounds = (0, 10)
    decimals = 3
    official_tokens = "ptb"
    variant = f"variant:D|order:{_ORDERS}|sigma:{_SIGMA}"

    @property
    def note(self) -> str:
        if self._has_weights:
            return super().note
        return "CIDEr is undefined here: it weighs words by how few items have them, so it needs items that differ."

    @property
    def _has_weights(self) -> bool:
        first, *others = self.test_set.references
        return any(set(own) != set(first) for own in others)

    def count(self, segments: Segments) -> Array:
        return super().count(segments) * self._has_weights

    def item_scores(self, segments: Segments) -> Array:
        from nlgbench.metrics.ngrams import counts_in_span, numbered

        starts, outputs = segments.texts.starts, segments.outputs[:, segments.owners]
        items = len(segments.first_reference)
        squared_idf = np.log(items / np.maximum(np.arange(items + 1), 1)) ** 2
        weights, norms = np.empty((_ORDERS, starts[-1])), np.empty((len(starts) - 1, _ORDERS))
        for order, numbers in enumerate(numbered(segments.texts, _ORDERS)):
            new_to_item = segments.in_reference & (counts_in_span(numbers, starts[segments.first]) > 0)
            weights[order] = squared_idf[np.bincount(numbers[new_to_item], minlength=len(numbers))[numbers]]
            squares = weights[order] * np.square(counts_in_span(numbers, starts), dtype=float)
            norms[:, order] = np.sqrt(np.add.reduceat(squares, starts[:-1]))
        scale = norms[outputs] * norms[segments.references]
        cosines = (segments.pairwise_matches(_ORDERS, weights) / np.where(scale > 0, scale, np.inf)).sum(axis=-1)
        bigrams = np.maximum(segments.lengths - 1, 0)
        cosines *= np.exp(-((bigrams[outputs] - bigrams[segments.references]) ** 2) / (2 * _SIGMA**2))
        return 10 / _ORDERS * np.add.reduceat(cosines, segments.first_reference, axis=1) / segments.references_per_item
