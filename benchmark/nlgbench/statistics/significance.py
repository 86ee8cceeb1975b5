"""Student's t on a bootstrap variance, and Holm's correction."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtr, stdtrit

from nlgbench.api.board import LEVEL
from nlgbench.api.metric import Array
from nlgbench.statistics.bootstrap import ROUNDING, Estimate

Indices = NDArray[np.intp]

#: A score that is undefined in more of the resamples than this rests on too few clusters to have a variance.
_MOST_UNDEFINED = 0.025
#: Where seeds agree better than their noise on single items predicts, up to this share of that noise is taken off.
#: With none, the variance is too large on average, and a 5% test on three equally good seeds fires 3% of the time.
_MOST_TAKEN_OFF = 0.15
#: Resampled differences handled at once: few enough to stay in the processor's cache.
_BLOCK = 1 << 15


@dataclass(frozen=True)
class Test:
    """A value with its 95% interval and two-sided p. `above` is the share of resamples above the null, ties halved."""

    value: float
    low: float
    high: float
    p: float
    above: float


@dataclass(frozen=True)
class Tests:
    """The tests of many differences a − b, as arrays. `a` and `b` are places in a list of estimates.

    A difference's variance is `resampled` plus `between_seeds`, and `freedom` gives its degrees of freedom.
    """

    a: Indices
    b: Indices
    value: Array
    margin: Array
    p: Array
    above: Array
    resampled: Array
    between_seeds: Array
    freedom: Array

    def select(self, kept: NDArray[np.bool_]) -> Tests:
        return Tests(**{name: values[kept] for name, values in vars(self).items()})


def t_tests(estimates: Sequence[Estimate], a: Indices, b: Indices, clusters: float) -> Tests:
    """Test each `estimates[a] − estimates[b]`, leaving out those whose variance cannot be estimated.

    `clusters` is n, the effective number of clusters. The variance is the resamples', times n/(n − 1), plus that of
    each system's mean over its seeds, less the noise that is in both.
    """
    widening = clusters / (clusters - 1) if clusters > 1 else np.nan
    scores = np.array([estimate.by_seed.mean() for estimate in estimates])
    rounding = ROUNDING * np.maximum(np.abs(scores[a]), np.abs(scores[b]))
    value = np.where(np.abs(scores[a] - scores[b]) <= rounding, 0.0, scores[a] - scores[b])
    resampled, above = _resampled(np.array([estimate.draws.mean(axis=0) for estimate in estimates]), a, b, rounding)

    of_seeds, shared = np.array([_seed_variances(estimate) for estimate in estimates]).T
    seeds = np.array([len(estimate.by_seed) for estimate in estimates])
    counted_twice = (shared[a] + shared[b]) * widening
    excess = of_seeds[a] + of_seeds[b] - counted_twice
    between_seeds = np.where(excess <= rounding**2, 0.0, excess)
    resampled *= widening
    resampled += np.clip(excess, -_MOST_TAKEN_OFF * np.minimum(counted_twice, resampled), 0)
    resampled = np.where(resampled <= rounding**2, 0.0, resampled)
    variance = resampled + between_seeds
    with np.errstate(all="ignore"):
        seed_freedom = _welch(of_seeds[a], of_seeds[b], seeds[a] - 1, seeds[b] - 1)
        squares = resampled**2 / (clusters - 1) + (of_seeds[a] + of_seeds[b]) ** 2 / seed_freedom
        freedom = np.where(between_seeds > 0, np.maximum(variance**2 / squares, 1), clusters - 1)  # Satterthwaite
        p = np.where(variance > 0, 2 * stdtr(freedom, -np.abs(value) / np.sqrt(variance)), value == 0)
    margin = t_quantile(freedom, 1 - LEVEL / 2) * np.sqrt(variance)
    return Tests(a, b, value, margin, p, above, resampled, between_seeds, freedom).select(np.isfinite(value + margin))


def t_tests_against(estimates: Sequence[Estimate], null: float, clusters: float) -> Tests:
    """Test each estimate − `null`. There must be at least one."""
    constant = Estimate(np.array([null]), np.full_like(estimates[0].draws[:1], null))
    count = len(estimates)
    return t_tests([*estimates, constant], np.arange(count), np.full(count, count), clusters)


def t_test(a: Estimate, b: Estimate | float, clusters: float) -> Test | None:
    """Test a − b, where b is another system or a constant. None where the variance cannot be estimated."""
    if isinstance(b, Estimate):
        tests = t_tests([a, b], np.array([0]), np.array([1]), clusters)
    else:
        tests = t_tests_against([a], b, clusters)
    if not len(tests.p):
        return None
    value, margin = tests.value.item(), tests.margin.item()
    return Test(value, value - margin, value + margin, tests.p.item(), tests.above.item())


def t_quantile(freedom: Array, probability: float) -> Array:
    """Student's quantiles. Each is slow to find, and most of a board's tests share their degrees of freedom."""
    distinct, which = np.unique(freedom, return_inverse=True)
    return stdtrit(distinct, probability)[which]


def holm(p_values: Sequence[float] | Array) -> list[float]:
    """Holm's step-down correction of a family of p-values, in the order given."""
    p = np.asarray(p_values, dtype=np.float64)
    order = np.argsort(p)
    corrected = np.empty_like(p)
    corrected[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(corrected, 1).tolist()


def _resampled(draws: Array, a: Indices, b: Indices, rounding: Array) -> tuple[Array, Array]:
    """For each `draws[a] − draws[b]`: its variance, and the share of it that is above zero, ties halved."""
    resamples, undefined = draws.shape[1], np.isnan(draws)
    means = np.nansum(draws, axis=1) / np.maximum(resamples - _count(undefined), 1)
    centred, gaps = draws - means[:, None], undefined.any()
    squares, lead, defined = np.empty(len(a)), np.empty(len(a)), np.full(len(a), float(resamples))
    lowest_win, highest_loss = (means[b] - means[a] + sign * rounding for sign in (1, -1))
    step = max(1, _BLOCK // resamples)
    for part in (slice(start, start + step) for start in range(0, len(a), step)):
        differences = centred[a[part]]
        differences -= centred[b[part]]
        lead[part] = _count(differences > lowest_win[part, None]) - _count(differences < highest_loss[part, None])
        if gaps:
            defined[part] -= _count(np.isnan(differences))
            differences[np.isnan(differences)] = 0
        squares[part] = np.einsum("ij,ij->i", differences, differences)
    defined[defined < resamples * (1 - _MOST_UNDEFINED)] = np.nan
    return squares / (defined - 1), (1 + lead / defined) / 2


def _count(flags: NDArray[np.bool_]) -> Indices:
    """How many are true in each row: several times as fast as their sum."""
    return np.bitwise_count(np.packbits(flags, axis=1)).sum(axis=1, dtype=np.intp)


def _welch(first: Array, second: Array, first_freedom: Indices, second_freedom: Indices) -> Array:
    """The degrees of freedom of a sum of two variances, as Welch (1947) has them.

    The more usual formula gives too few for three seeds against three: a 5% test then fires under 3.5% of the time.
    """
    freedom = (first + second) ** 2 / (first**2 / (first_freedom + 2) + second**2 / (second_freedom + 2)) - 2
    return np.minimum(freedom, first_freedom + second_freedom)


def _seed_variances(estimate: Estimate) -> tuple[float, float]:
    """The variance of the mean over seeds, and the part of it that the resamples hold too.

    Seeds differ by luck on single items, sampling included, even where training gives equally good models. That luck
    shows in how the gaps between the seeds vary from resample to resample.
    """
    seeds = len(estimate.by_seed)
    if seeds == 1:
        return 0.0, 0.0
    gaps = estimate.draws - estimate.draws.mean(axis=0)
    gaps = gaps[:, ~np.isnan(gaps[0])]
    luck = gaps.var(axis=1, ddof=1).sum() / (seeds - 1) if gaps.shape[1] > 1 else np.nan
    return estimate.by_seed.var(ddof=1) / seeds, luck / seeds
