"""chrF (Popović 2015), with sacrebleu's defaults."""

from collections.abc import Sequence

import numpy as np

from nlgbench.api.metric import Array
from nlgbench.metrics.overlap import OverlapMetric
from nlgbench.metrics.segments import Segments

_ORDERS = 6
_BETA = 2
# Items are independent and characters are many, so this many texts are counted at a time.
_TEXTS_AT_ONCE = 2000


class Chrf(OverlapMetric):
    """Counts, against each item's best reference: for each order the output's n-grams, the reference's, the matches."""

    name = "chrf"
    label = "chrF"
    description = "Runs of one to six characters shared with the best reference, as an F-score from 0 to 100."
    bounds = (0, 100)
    signature = f"order:{_ORDERS}|words:0|beta:{_BETA}|tok:characters|case:kept"

    def counts_of_all(self, systems: Sequence[Sequence[str]]) -> list[Array]:
        references = self.test_set.references
        step = max(1, _TEXTS_AT_ONCE // (len(systems) + max(map(len, references))))
        parts = (
            Segments(references[start : start + step], [texts[start : start + step] for texts in systems], "characters")
            for start in range(0, len(references), step)
        )
        return list(np.concatenate([self.count(part) for part in parts], axis=1))

    def count(self, segments: Segments) -> Array:
        matches = np.dstack([segments.overlaps(numbers) for numbers in segments.within_items(_ORDERS)])
        reference = np.broadcast_to(segments.ngram_totals(segments.references, _ORDERS), matches.shape)
        output = segments.ngram_totals(segments.outputs[:, segments.owners], _ORDERS) * (reference > 0)
        pairs = np.dstack([output, reference, matches])
        return segments.of_best_reference(pairs, self.score(pairs))

    def score(self, totals: Array) -> Array:
        output, reference, matches = np.split(totals, 3, axis=-1)
        orders = ((output > 0) & (reference > 0)).sum(axis=-1)
        with np.errstate(divide="ignore", invalid="ignore"):
            precision, recall = (np.nansum(matches / ngrams, axis=-1) / orders for ngrams in (output, reference))
            mean = (1 + _BETA**2) * precision * recall / (_BETA**2 * precision + recall)
        return np.where(matches[..., 0] > 0, 100 * mean, 0.0)
