"""Whether an output is about its own input."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from nlgbench import Array, CountMetric, Inapplicable, TestSet, ratio
from nlgbench_tasks.reviews.metrics.words import Sources

if TYPE_CHECKING:
    from nlgbench_tasks.reviews.metrics.contests import Contests


class Specificity(CountMetric):
    """Each item's output meets every item that has another input, and wins if it is closer to its own. Ties count half.

    So an input weighs as much as a rival as it does as an owner, and one fixed text scores exactly 50. Were each input
    a rival once, generic text would beat chance wherever the inputs with many items are the more generic ones.

    Counts: contests won, contests, the item's effect as a rival, and 1. That effect is how many more contests are won
    against the item than against an average one. It sums to zero, so it changes no score, but a resample needs it: an
    input that is close to every text wins as an owner just what it costs the others as a rival.
    """

    name = "specificity"
    label = "Specificity"
    description = (
        "How often an output is closer to its own input than to another item's, in per cent. "
        "A system that ignores its input scores 50."
    )
    decimals = 1
    tasks = ()
    chance = 50.0
    bounds = (0.0, 100.0)

    def __init__(self, test_set: TestSet) -> None:
        super().__init__(test_set)
        self.sources = Sources(self, "keywords")
        if len(set(self.sources.texts)) < 2:
            raise Inapplicable("specificity needs at least two inputs that differ")

    @property
    def signature(self) -> str:
        return f"similarity:tf-idf-cosine|text:{'keywords' if self.sources.are_reviews else 'input'}|rivals:all-items"

    @cached_property
    def _contests(self) -> Contests:
        from nlgbench_tasks.reviews.metrics.contests import Contests

        return Contests(self.sources.texts, self.sources.words)

    def counts(self, outputs: Sequence[str]) -> Array:
        won, won_against, contests = self._contests.hold(outputs)
        as_rival = won_against - won.sum() / contests.sum() * contests
        return np.column_stack([won, contests, as_rival, np.ones(len(won))])

    def score(self, totals: Array) -> Array:
        won, contests, as_rival, items = np.moveaxis(totals, -1, 0)
        # An item by itself is nobody's rival.
        return 100 * ratio(won + np.where(items > 1, as_rival, 0), contests)
