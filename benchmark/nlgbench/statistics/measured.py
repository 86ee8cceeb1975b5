"""What a board is made from: each row's counts, and for each metric the way from counts to a score."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from importlib.metadata import version

from nlgbench.api.board import Entrant, MetricColumn
from nlgbench.api.metric import Array, CountMetric, Metric
from nlgbench.statistics.clusters import Clusters

Counts = Mapping[str, Sequence[Array]]


@dataclass(frozen=True)
class Measured:
    """What the metrics found in one row's outputs.

    Attributes:
        counts: for each metric's name, an array for each seed: (items, counts) from a `CountMetric`, a single number
            from a `CorpusMetric`. With several samples an item, it is their mean. A metric may be missing. An item that
            the row leaves out has zero counts.
        swapped: the same for the outputs on exchanged inputs, of all the seeds or the first of them.
        sampling: for each metric's name, each seed's `sampling_variance`. A metric may be missing.
        resampled: for a metric whose way to score is not at hand, the scores that it gave: (seeds and then swapped
            seeds, 1 + resamples), the test set's own first. They stand in for its counts.
    """

    entrant: Entrant
    counts: Counts
    swapped: Counts = field(default_factory=dict)
    sampling: Mapping[str, Sequence[float]] = field(default_factory=dict)
    resampled: Mapping[str, Array] = field(default_factory=dict)

    def summed(self, clusters: Clusters) -> Measured:
        """The row with one entry for each cluster in place of each item, as `compare_sums` takes it."""

        def sums(counts: Counts) -> Counts:
            return {name: [clusters.sum(seed) for seed in seeds] for name, seeds in counts.items()}

        return replace(self, counts=sums(self.counts), swapped=sums(self.swapped))


@dataclass(frozen=True)
class Scorer:
    """All that a board needs of a metric. `score` is a `CountMetric`'s method, and None for a `CorpusMetric`."""

    column: MetricColumn
    score: Callable[[Array], Array] | None

    @classmethod
    def of(cls, metric: Metric) -> Scorer:
        column = MetricColumn(
            name=metric.name,
            label=metric.label or metric.name,
            direction=metric.direction,
            decimals=metric.decimals,
            signature="|".join(filter(None, [metric.signature, release()])),
            chance=metric.chance,
            description=metric.description,
            bounds=metric.bounds,
            note=metric.note,
        )
        return cls(column, metric.score if isinstance(metric, CountMetric) else None)


@cache
def release() -> str:
    """The last part of every signature."""
    return f"nlgbench:{version('nlgbench')}"
