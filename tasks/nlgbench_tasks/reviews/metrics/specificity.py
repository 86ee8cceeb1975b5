"""Whether an output is about its own product."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from nlgbench import Array, CountMetric, Inapplicable, TestSet, ratio
from nlgbench_tasks.reviews.metrics import needs

if TYPE_CHECKING:
    from nlgbench_tasks.reviews.metrics.contests import Contests


class Specificity(CountMetric):
    """How often an output is closer to its own description than to another item's, in per cent. Ties count half.

    Counts: contests won, and contests. Each item meets every item that has another description, so a product weighs
    as much as a rival as it does as an owner, and one fixed text scores exactly 50. Were each product a rival once,
    generic text would beat chance wherever the products with many items have the more generic descriptions.
    """

    name = "specificity"
    label = "Specificity"
    decimals = 1
    tasks = ()
    chance = 50.0
    signature = "similarity:tf-idf-cosine|text:keywords|rivals:all-items"

    def __init__(self, test_set: TestSet) -> None:
        super().__init__(test_set)
        self.keywords = needs.field(self, "keywords")
        if len(set(self.keywords)) < 2:
            raise Inapplicable("specificity needs at least two products whose descriptions differ")

    @cached_property
    def _contests(self) -> Contests:
        from nlgbench_tasks.reviews.metrics.contests import Contests

        return Contests(self.keywords)

    def counts(self, outputs: Sequence[str]) -> Array:
        return self._contests.hold(outputs)

    def score(self, totals: Array) -> Array:
        return 100 * ratio(totals[..., 0], totals[..., 1])
