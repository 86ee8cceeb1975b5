"""Resampling clusters of items, with the same resamples for every system."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nlgbench.api.metric import Array, CountMetric

#: Weights handled at once: enough for a fast matrix product, in 16 MB.
_BLOCK = 1 << 21


@dataclass(frozen=True)
class Estimate:
    """A score for each seed (seeds,), and in each resample (seeds, resamples)."""

    by_seed: Array
    draws: Array

    def minus(self, other: Estimate) -> Estimate:
        """The difference seed by seed, over the seeds that `other` has."""
        seeds = len(other.by_seed)
        return Estimate(self.by_seed[:seeds] - other.by_seed, self.draws[:seeds] - other.draws)


class Bootstrap:
    """Resamples that depend on the seed and the clusters' names alone, not on the order of the items."""

    def __init__(self, clusters: Sequence[str], resamples: int, seed: int) -> None:
        place = {name: index for index, name in enumerate(sorted(set(clusters)))}
        member_of = np.array([place[name] for name in clusters], dtype=np.intp)
        self.clusters = count = len(place)
        #: Kish's count, which is `clusters` where all are of one size. Where a few large ones carry the score, it is
        #: smaller; with the plain count, a 5% test on 20 such clusters fires over 7% of the time.
        self.effective = len(member_of) ** 2 / int(np.square(np.bincount(member_of)).sum())
        self._order = np.argsort(member_of, kind="stable")
        self._starts = np.searchsorted(member_of[self._order], np.arange(count))
        # How often each cluster is drawn. The first row is the test set itself.
        self._weights = np.ones((1 + resamples, count), dtype=np.uint8)
        random = np.random.default_rng(seed)
        for row in self._weights[1:]:
            row[:] = np.bincount(random.integers(count, size=count), minlength=count)

    def estimate(self, measured: Sequence[tuple[CountMetric, Sequence[Array]]]) -> list[Estimate]:
        """Score one system's counts, an array (items, counts) for each metric and seed, in every resample.

        Each system has a matrix product to itself, so that not even its last digits depend on the other systems.
        """
        if not measured:
            return []
        arrays = [array for _, seeds in measured for array in seeds]
        ends = np.cumsum([array.shape[1] for array in arrays])
        with np.errstate(all="ignore"):
            totals = iter(np.split(self._totals(np.hstack(arrays, dtype=np.float64)), ends[:-1], axis=1))
            scores = [np.array([metric.score(next(totals)) for _ in seeds]) for metric, seeds in measured]
        scores = [np.where(np.isfinite(score), score, np.nan) for score in scores]
        return [Estimate(score[:, 0], score[:, 1:]) for score in scores]

    def _totals(self, counts: Array) -> Array:
        sums = counts[self._order]
        if self.clusters < len(sums):
            sums = np.add.reduceat(sums, self._starts)
        step = max(1, _BLOCK // self.clusters)
        blocks = (self._weights[start : start + step] for start in range(0, len(self._weights), step))
        return np.vstack([block.astype(np.float64) @ sums for block in blocks])
