"""Student's t on a bootstrap variance, and Holm's correction."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, stdtrit

from nlgbench.api.board import LEVEL
from nlgbench.api.metric import Array
from nlgbench.statistics.bootstrap import Estimate

#: A score that is undefined in more of the resamples than this rests on too few clusters to have a variance.
_MOST_UNDEFINED = 0.025
#: A difference this small beside the scores is rounding, as between a score and the mean of three copies of it.
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Test:
    """A value with its 95% interval and two-sided p. `above` is the share of resamples above the null, ties halved."""

    value: float
    low: float
    high: float
    p: float
    above: float


def t_test(a: Estimate, b: Estimate | float, clusters: float) -> Test | None:
    """Test a − b, where b is another system or a constant. None where the variance cannot be estimated.

    The variance is the resamples', times n/(n − 1), plus that of each system's mean over its seeds.
    `clusters` is n, the effective number of clusters.
    """
    if not isinstance(b, Estimate):
        b = Estimate(np.array([b]), np.array([[b]]))
    every = a.draws.mean(axis=0) - b.draws.mean(axis=0)
    draws = every[~np.isnan(every)]
    first, second = float(a.by_seed.mean()), float(b.by_seed.mean())
    if clusters <= 1 or np.isnan(first - second) or len(draws) < len(every) * (1 - _MOST_UNDEFINED):
        return None
    rounding = _ROUNDING * max(abs(first), abs(second))
    value = first - second if abs(first - second) > rounding else 0.0

    parts = [(float(draws.var(ddof=1)) * clusters / (clusters - 1), clusters - 1)]
    for scores in (a.by_seed, b.by_seed):
        if len(scores) > 1:
            parts.append((float(scores.var(ddof=1)) / len(scores), len(scores) - 1))
    variance = sum(part for part, _ in parts)
    above = float(1 + np.mean(np.sign(draws) * (np.abs(draws) > rounding))) / 2
    if variance == 0:
        return Test(value, value, value, p=float(value == 0), above=above)

    freedom = 1 / sum((part / variance) ** 2 / degrees for part, degrees in parts)  # Welch and Satterthwaite
    error = variance**0.5
    margin = float(stdtrit(freedom, 1 - LEVEL / 2)) * error
    return Test(value, value - margin, value + margin, float(2 * stdtr(freedom, -abs(value) / error)), above)


def holm(p_values: Sequence[float] | Array) -> list[float]:
    """Holm's step-down correction of a family of p-values, in the order given."""
    p = np.asarray(p_values, dtype=np.float64)
    order = np.argsort(p)
    corrected = np.empty_like(p)
    corrected[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(corrected, 1).tolist()
