"""What the built-in metrics share: the choice of tokens, and counting for all systems in one pass."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from nlgbench.api.errors import Inapplicable
from nlgbench.api.metric import Array, CountMetric, Metric, TestSet, ratio
from nlgbench.metrics.segments import Scheme, Segments


class TokenMetric(Metric):
    """A built-in metric on tokens: the test set's own where they are final, or else those of the official tool."""

    tasks = ()
    official_tokens: ClassVar[Scheme] = "13a"
    variant: ClassVar[str] = ""

    @property
    def scheme(self) -> Scheme:
        return "none" if self.test_set.tokenised else self.official_tokens

    @property
    def signature(self) -> str:
        case = "kept" if self.test_set.tokenised else "lower"
        return f"{self.variant}|tok:{self.scheme}|case:{case}".removeprefix("|")


class OverlapMetric(TokenMetric, CountMetric):
    """Compares outputs with references, for all systems in one pass."""

    def __init__(self, test_set: TestSet) -> None:
        super().__init__(test_set)
        if not test_set.references or not all(test_set.references):
            raise Inapplicable(f"{self.name} needs at least one reference for every item")

    def counts(self, outputs: Sequence[str]) -> Array:
        return self.counts_of_all([outputs])[0]

    def counts_of_all(self, systems: Sequence[Sequence[str]]) -> list[Array]:
        return list(self.count(self.segments(systems))) if systems else []

    def count(self, segments: Segments) -> Array:
        """An array (systems, items, counts)."""
        raise NotImplementedError

    def segments(self, systems: Sequence[Sequence[str]]) -> Segments:
        """Those that the metric before used, if it had the same outputs and tokens."""
        latest, outputs = self.test_set.shared(_latest), [tuple(texts) for texts in systems]
        if self.scheme not in latest or latest[self.scheme][0] != outputs:
            latest[self.scheme] = outputs, Segments(self.test_set.references, systems, self.scheme)
        return latest[self.scheme][1]


class MeanOverlapMetric(OverlapMetric):
    """The mean of a score for each item."""

    def item_scores(self, segments: Segments) -> Array:
        """An array (systems, items)."""
        raise NotImplementedError

    def count(self, segments: Segments) -> Array:
        return np.dstack([self.item_scores(segments), np.ones(segments.outputs.shape)])

    def score(self, totals: Array) -> Array:
        return ratio(totals[..., 0], totals[..., 1])


def _latest(test_set: TestSet) -> dict[Scheme, tuple[list[tuple[str, ...]], Segments]]:
    return {}
