"""The built-in metrics that compare outputs with references, for all systems in one pass."""

from collections.abc import Sequence

import numpy as np

from nlgbench.api.errors import Inapplicable
from nlgbench.api.metric import Array, CountMetric, TestSet, ratio
from nlgbench.metrics.segments import Segments
from nlgbench.metrics.token_metric import TokenMetric
from nlgbench.text.tokenising import Tokenising


class OverlapMetric(TokenMetric, CountMetric):
    def __init__(self, test_set: TestSet) -> None:
        if not test_set.references or not all(test_set.references):
            raise Inapplicable(f"{self.name} needs at least one reference for every item")
        super().__init__(test_set)

    def counts(self, outputs: Sequence[str]) -> Array:
        return self.counts_of_all([outputs])[0]

    def counts_of_all(self, systems: Sequence[Sequence[str]]) -> list[Array]:
        return list(self.count(self.segments(systems))) if systems else []

    def count(self, segments: Segments) -> Array:
        """An array (systems, items, counts)."""
        raise NotImplementedError

    def segments(self, systems: Sequence[Sequence[str]]) -> Segments:
        """Those that the metric before used, if it had the same outputs and tokens."""
        latest, outputs, tokenise = self.test_set.shared(_latest), [tuple(texts) for texts in systems], self.tokenise
        if tokenise not in latest or latest[tokenise][0] != outputs:
            latest[tokenise] = outputs, Segments(self.test_set.references, systems, tokenise)
        return latest[tokenise][1]


class MeanOverlapMetric(OverlapMetric):
    """The mean of a score for each item."""

    def item_scores(self, segments: Segments) -> Array:
        """An array (systems, items)."""
        raise NotImplementedError

    def count(self, segments: Segments) -> Array:
        return np.dstack([self.item_scores(segments), np.ones(segments.outputs.shape)])

    def score(self, totals: Array) -> Array:
        return ratio(totals[..., 0], totals[..., 1])


def _latest(test_set: TestSet) -> dict[Tokenising, tuple[list[tuple[str, ...]], Segments]]:
    return {}
