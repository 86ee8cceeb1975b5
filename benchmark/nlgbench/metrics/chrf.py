"""chrF (Popović 2015) and chrF++ (Popović 2017), with sacrebleu's defaults."""

from collections.abc import Sequence
from functools import cached_property
from typing import ClassVar

import numpy as np

from nlgbench.api.metric import Array
from nlgbench.metrics.overlap import OverlapMetric
from nlgbench.metrics.segments import Segments
from nlgbench.text.tokenising import Tokenising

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
    official_case = "keep"
    variant = f"order:{_ORDERS}|words:0|beta:{_BETA}"
    word_orders: ClassVar[int] = 0

    @cached_property
    def tokenise(self) -> Tokenising:
        return Tokenising("characters", self.lower)

    @property
    def note(self) -> str:
        return ""

    def counts_of_all(self, systems: Sequence[Sequence[str]]) -> list[Array]:
        references = self.test_set.references
        step = max(1, _TEXTS_AT_ONCE // (len(systems) + max(map(len, references))))
        parts = [
            self._count_part(references[start : start + step], [texts[start : start + step] for texts in systems])
            for start in range(0, len(references), step)
        ]
        return list(np.concatenate(parts, axis=1))

    def _count_part(self, references: Sequence[Sequence[str]], systems: Sequence[Sequence[str]]) -> Array:
        segments = Segments(references, systems, self.tokenise)
        pairs = _count_pairs(segments, _ORDERS)
        if self.word_orders:
            words = Segments(references, systems, Tokenising("chrf-words", self.lower))
            pairs = np.concatenate([pairs, _count_pairs(words, self.word_orders)], axis=-1)
        pairs = np.dstack(tuple(pairs))
        return segments.of_best_reference(pairs, self.score(pairs))

    def score(self, totals: Array) -> Array:
        output, reference, matches = np.split(totals, 3, axis=-1)
        orders = ((output > 0) & (reference > 0)).sum(axis=-1)
        with np.errstate(divide="ignore", invalid="ignore"):
            precision, recall = (np.nansum(matches / ngrams, axis=-1) / orders for ngrams in (output, reference))
            mean = (1 + _BETA**2) * precision * recall / (_BETA**2 * precision + recall)
        return np.where(matches[..., 0] > 0, 100 * mean, 0.0)


class ChrfPlusPlus(Chrf):
    name = "chrfpp"
    label = "chrF++"
    description = "Runs of characters, words and word pairs shared with the best reference: an F-score from 0 to 100."
    variant = f"order:{_ORDERS}|words:2|beta:{_BETA}"
    word_orders = 2


def _count_pairs(segments: Segments, orders: int) -> Array:
    """(3, systems, references, orders): the output's n-grams, the reference's, and the matches."""
    matches = segments.pairwise_matches(orders)
    reference = np.broadcast_to(segments.ngram_totals(segments.references, orders), matches.shape)
    output = segments.ngram_totals(segments.outputs[:, segments.owners], orders) * (reference > 0)
    return np.stack([output, reference, matches])
