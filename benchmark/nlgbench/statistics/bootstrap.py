"""Resampling clusters of items, with the same resamples for every system."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from nlgbench.api.metric import Array, CountMetric
from nlgbench.statistics.clusters import Clusters

#: Weights handled at once: enough for a fast matrix product, in 4 MB that stay in the processor's cache.
_BLOCK = 1 << 19
#: More weights than this, which take 16 MB, are kept as bytes.
_MOST_FLOATS = 1 << 21
#: A difference this small beside the scores is rounding, as between a score and the mean of three copies of it.
ROUNDING = 1e-12


@dataclass(frozen=True)
class Estimate:
    """A score for each seed (seeds,), and in each resample (seeds, resamples)."""

    by_seed: Array
    draws: Array

    def minus(self, other: Estimate) -> Estimate:
        """The difference seed by seed, over the seeds that `other` has."""
        seeds = len(other.by_seed)
        return Estimate(_minus(self.by_seed[:seeds], other.by_seed), _minus(self.draws[:seeds], other.draws))


def _minus(first: Array, second: Array) -> Array:
    return np.where(np.isclose(first, second, rtol=ROUNDING, atol=0), 0.0, first - second)


class Resamples:
    """How often each cluster is drawn in each resample. It depends on the seed and the number of clusters alone."""

    def __init__(self, sizes: Sequence[int], resamples: int, seed: int) -> None:
        count = len(sizes)
        #: Kish's count, which is the number of clusters where all are of one size. Where a few large ones carry the
        #: score, it is smaller; with the plain count, a 5% test on 20 such clusters fires over 7% of the time.
        self.effective = float(np.sum(sizes) ** 2 / np.square(sizes).sum())
        # The first row is the test set itself.
        small = (1 + resamples) * count <= _MOST_FLOATS
        self._weights = np.ones((1 + resamples, count), dtype=np.float64 if small else np.uint8)
        random = np.random.default_rng(seed)
        for row in self._weights[1:]:
            row[:] = np.bincount(random.integers(count, size=count), minlength=count)

    def score(self, summed: Sequence[tuple[Callable[[Array], Array], Sequence[Array]]]) -> list[Estimate]:
        """Score one system in every resample, from each metric's function and its sums (clusters, counts) by seed.

        Each system has a matrix product to itself, so that not even its last digits depend on the other systems.
        """
        if not summed:
            return []
        arrays = [array for _, seeds in summed for array in seeds]
        ends = np.cumsum([array.shape[1] for array in arrays])
        with np.errstate(all="ignore"):
            totals = iter(np.split(self._totals(np.hstack(arrays, dtype=np.float64)), ends[:-1], axis=1))
            scores = [np.array([score(next(totals)) for _ in seeds]) for score, seeds in summed]
        scores = [np.where(np.isfinite(score), score, np.nan) for score in scores]
        return [Estimate(score[:, 0], score[:, 1:]) for score in scores]

    def _totals(self, sums: Array) -> Array:
        step = max(1, _BLOCK // len(sums))
        blocks = (self._weights[start : start + step] for start in range(0, len(self._weights), step))
        return np.vstack([block.astype(np.float64, copy=False) @ sums for block in blocks])


class Bootstrap(Resamples):
    """Resamples of items, whose clusters are named, for estimates outside a board."""

    def __init__(self, clusters: Sequence[str], resamples: int, seed: int) -> None:
        self._clusters = Clusters(clusters)
        super().__init__(self._clusters.sizes, resamples, seed)

    def estimate(self, measured: Sequence[tuple[CountMetric, Sequence[Array]]]) -> list[Estimate]:
        """Score one system's counts, an array (items, counts) for each metric and seed, in every resample."""
        return self.score([(metric.score, list(map(self._clusters.sum, seeds))) for metric, seeds in measured])
