"""From one criterion's ratings to means with intervals, agreement between raters, and TrueSkill ranks."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from math import exp
from operator import attrgetter

import numpy as np
from numpy.typing import NDArray
from scipy.sparse.csgraph import connected_components
from scipy.stats import rankdata

from nlgbench import FEWEST_CLUSTERS, Array, MeanMetric, Table, TestSet
from nlgbench.statistics import Bootstrap, t_test
from nlgbench_leaderboard.human.ratings import Rating, Scale

Numbers = NDArray[np.int64]
RESAMPLES = 1000


@dataclass(frozen=True)
class SystemScore:
    """One system's result. What too few ratings leave undefined is None."""

    system: str
    ratings: int
    items: int
    mean: float
    low: float | None
    high: float | None
    trueskill: float | None = None
    rank: tuple[int, int] | None = None
    cluster: int | None = None


@dataclass(frozen=True)
class Ranking:
    """One criterion on one scale, from the best system to the worst. `agreement` is Krippendorff's α."""

    criterion: str
    scale: Scale
    raters: int
    items: int
    agreement: float | None
    systems: Sequence[SystemScore]
    caveat: str = ""

    def table(self) -> Table:
        likert = self.scale == "likert"
        rows = [
            [
                s.system,
                _rounded(s.trueskill, 3),
                "–".join(map(str, dict.fromkeys(s.rank))) if s.rank else None,
                s.cluster,
                *(_rounded(value, 2 if likert else 1) for value in (s.mean, s.low, s.high)),
                s.ratings,
            ]
            for s in self.systems
        ]
        notes = [
            f"Raters: {self.raters:,}. Items: {self.items:,}.",
            "Agreement between raters is undefined: it needs outputs rated twice, and ratings that vary."
            if self.agreement is None
            else f"Agreement between raters (Krippendorff's α, ordinal): {self.agreement:.2f}.",
            "" if likert else "The mean is geometric, and 100 is level with the texts shown beside.",
            "Low and high bound the mean's 95% interval.",
            self.caveat,
        ]
        header = ["System", "TrueSkill", "Rank", "Cluster", "Mean", "Low", "High", "Ratings"]
        title = f"Human ratings of {self.criterion} ({'Likert scale' if likert else 'magnitudes'})"
        return Table(title, header, rows, " ".join(filter(None, notes)))


def by_criterion(ratings: Iterable[Rating]) -> list[list[Rating]]:
    """The ratings of each criterion and scale, in an order that does not depend on the files'."""
    ordered = sorted(ratings, key=attrgetter("criterion", "scale", "rater", "screen", "system", "value"))
    return [list(group) for _, group in groupby(ordered, attrgetter("criterion", "scale"))]


def comparable(ratings: Sequence[Rating]) -> Array:
    """Values that can be averaged: a magnitude has meaning only beside its screen's others, and only as a ratio."""
    values = np.array([rating.value for rating in ratings], dtype=np.float64)
    if ratings[0].scale == "likert":
        return values
    screens, logs = numbered((rating.rater, rating.screen) for rating in ratings), np.log(values)
    # Rounding keeps equal ratios equal, which ranks need.
    return np.round(logs - (np.bincount(screens, logs) / np.bincount(screens))[screens], 12)


def rank_systems(ratings: Sequence[Rating], seed: int = 0) -> Ranking:
    """Summarise one group from `by_criterion`."""
    scale, values = ratings[0].scale, comparable(ratings)
    systems = numbered(rating.system for rating in ratings)
    items = np.array([rating.item for rating in ratings], dtype=object)
    rows = []
    for number, name in enumerate(dict.fromkeys(rating.system for rating in ratings)):
        own = systems == number
        mean, low, high = mean_with_interval(values[own], items[own].tolist(), seed)
        if scale == "magnitude":
            mean, (low, high) = 100 * exp(mean), (None if end is None else 100 * exp(end) for end in (low, high))
        rows.append(SystemScore(name, int(own.sum()), len(set(items[own])), mean, low, high))
    rows, caveat = _ranked(rows, *wins_and_draws(ratings, systems), seed)
    outputs = numbered((r.item if scale == "likert" else r.screen, r.system) for r in ratings)
    raters = len({rating.rater for rating in ratings})
    return Ranking(
        ratings[0].criterion, scale, raters, len(set(items)), krippendorff_alpha(outputs, values), rows, caveat
    )


def _ranked(rows: Sequence[SystemScore], wins: Numbers, draws: Numbers, seed: int) -> tuple[list[SystemScore], str]:
    """The rows from best to worst, with as much of TrueSkill as the ratings allow, and why not more."""
    if len(rows) == 1:
        return list(rows), "One system has nothing to be ranked against."
    if connected_components(wins + draws, directed=False)[0] > 1:
        caveat = "There is no TrueSkill yet: no rater has compared some of these systems with the others on one item."
        return sorted(rows, key=lambda row: -row.mean), caveat
    from nlgbench_leaderboard.human import trueskill

    skills = trueskill.simulate(wins, draws, seed)
    order = np.argsort(-skills.mean(axis=0), kind="stable")
    ranked = [replace(rows[at], trueskill=float(skills[:, at].mean())) for at in order]
    if min(row.items for row in rows) < FEWEST_CLUSTERS:
        return ranked, f"There are no ranks yet: they need every system rated on {FEWEST_CLUSTERS} items."
    ranges = trueskill.rank_ranges(skills[:, order])
    places = zip(ranked, ranges, trueskill.clusters(ranges), strict=True)
    return [replace(row, rank=rank, cluster=cluster) for row, rank, cluster in places], ""


def mean_with_interval(values: Array, items: Sequence[str], seed: int) -> tuple[float, float | None, float | None]:
    """Items are resampled, as on the boards, since the ratings of one output move together."""
    bootstrap = Bootstrap(items, RESAMPLES, seed)
    (estimate,) = bootstrap.estimate([(MeanMetric(TestSet([], [])), [np.column_stack([values, np.ones(len(values))])])])
    test = t_test(estimate, 0.0, bootstrap.effective)
    return (test.value, test.low, test.high) if test else (float(values.mean()), None, None)


def wins_and_draws(ratings: Sequence[Rating], systems: Numbers) -> tuple[Numbers, Numbers]:
    """How often each system beat each other, and drew with it. A screen's ratings must lie together."""
    screens = numbered((rating.rater, rating.screen) for rating in ratings)
    values = np.array([rating.value for rating in ratings])
    wins, draws = np.zeros((2, systems.max() + 1, systems.max() + 1), np.int64)
    for apart in range(1, np.bincount(screens).max()):
        a = np.flatnonzero((screens[:-apart] == screens[apart:]) & (systems[:-apart] != systems[apart:]))
        for one, other in ((a, a + apart), (a + apart, a)):
            np.add.at(wins, (systems[one], systems[other]), values[one] > values[other])
            np.add.at(draws, (systems[one], systems[other]), values[one] == values[other])
    return wins, draws


def krippendorff_alpha(units: Numbers, values: Array) -> float | None:
    """Krippendorff's α for ordinal data, which is his α for interval data on the values' ranks."""
    paired = np.bincount(units)[units] > 1
    if not paired.any():
        return None
    units, ranks = np.unique(units[paired], return_inverse=True)[1], rankdata(values[paired])
    sizes = np.bincount(units)
    within = np.bincount(units, (ranks - (np.bincount(units, ranks) / sizes)[units]) ** 2)
    expected = ranks.var(ddof=1) * len(ranks)
    return float(1 - (within * sizes / (sizes - 1)).sum() / expected) if expected else None


def numbered(keys: Iterable[Hashable]) -> Numbers:
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.int64)


def _rounded(value: float | None, places: int) -> float | None:
    return None if value is None else round(value, places)
