"""What a board could have seen: the smallest difference that it would detect, and where its doubt comes from."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from nlgbench.api.board import LEVEL, POWER, Resolution
from nlgbench.api.metric import Array, CountMetric, Metric
from nlgbench.statistics.measured import Measured
from nlgbench.statistics.significance import Tests, t_quantile


def sampling_variance(metric: Metric, per_sample_counts: Sequence[Array]) -> float:
    """The variance that sampling gives to one seed's score, where that is the score of the samples' mean counts.

    Each sample has an array (items, counts), or a corpus metric's single number. With one sample it is unknown: NaN.
    """
    counts = np.asarray(per_sample_counts, dtype=np.float64)
    if len(counts) < 2:
        return np.nan
    if not isinstance(metric, CountMetric):
        return float(counts.var(ddof=1) / len(counts))
    # Items are sampled independently, so their variances add up. An item's is that of the whole set's score, as each
    # of its samples in turn takes the place of their mean.
    mean = counts.mean(axis=0)
    with np.errstate(all="ignore"):
        scores = metric.score(mean.sum(axis=0) + (counts - mean))  # (samples, items)
        return float(scores.var(axis=0, ddof=1).sum() / len(counts))


def resolution(metric: str, rows: Sequence[Measured], tests: Tests) -> Resolution | None:
    """From the `tests` of the ranked systems' pairs, whose places refer to `rows`. None where no pair has any doubt."""
    comparisons = len(tests.p)
    tests = tests.select(tests.margin > 0)
    if not len(tests.p):
        return None
    variance = tests.resampled + tests.between_seeds
    # Holm's first step, which is the one that a board's only real difference has to pass.
    errors = t_quantile(tests.freedom, 1 - LEVEL / 2 / comparisons) + t_quantile(tests.freedom, POWER)

    sampling = np.array([_sampling_of_mean(row.sampling.get(metric, ())) for row in rows])
    sampled = np.minimum(np.nansum([sampling[tests.a], sampling[tests.b]], axis=0), tests.resampled)
    compared = np.union1d(tests.a, tests.b)
    several_seeds = any(len(rows[place].counts[metric]) > 1 for place in compared)
    return Resolution(
        detectable=float(np.median(errors * np.sqrt(variance))),
        items=float(np.mean((tests.resampled - sampled) / variance)),
        samples=float(np.mean(sampled / variance)) if np.isfinite(sampling[compared]).any() else None,
        seeds=float(np.mean(tests.between_seeds / variance)) if several_seeds else None,
    )


def _sampling_of_mean(by_seed: Sequence[float]) -> float:
    return float(np.mean(by_seed)) / len(by_seed) if len(by_seed) else np.nan
