"""From one criterion's ratings to means with intervals, agreement between raters, and ranks."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, compress, groupby
from math import ceil, exp
from operator import attrgetter

import numpy as np
from numpy.typing import NDArray
from scipy.sparse.csgraph import connected_components
from scipy.stats import mannwhitneyu, rankdata

from nlgbench import FEWEST_CLUSTERS, LEVEL, Array, MeanMetric, Table, TestSet
from nlgbench.statistics import Bootstrap, t_test
from nlgbench_leaderboard.human.ratings import Rating, Scale

Numbers = NDArray[np.int64]
RESAMPLES = 1000
#: The share of a system's magnitudes that its mean leaves out at either end.
TRIMMED = 0.1

_SCALE_NAMES = {"likert": "Likert scale", "magnitude": "magnitudes", "direct": "0 to 100"}
_MEANS = {
    "magnitude": "The mean is geometric, less the highest and lowest tenth; 100 is level with the texts shown beside.",
    "direct": "z is the mean in each rater's own standard deviations. Each output counts once, whatever its raters.",
}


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
    #: For direct assessment, which has no TrueSkill: the mean of the ratings, standardised for each rater.
    z: float | None = None

    @property
    def strength(self) -> float | None:
        """What its rank rests on."""
        return self.z if self.trueskill is None else self.trueskill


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
        rows = [
            [
                s.system,
                _rounded(s.strength, 3),
                "–".join(map(str, dict.fromkeys(s.rank))) if s.rank else None,
                s.cluster,
                *(_rounded(value, 2 if self.scale == "likert" else 1) for value in (s.mean, s.low, s.high)),
                s.ratings,
            ]
            for s in self.systems
        ]
        notes = [
            f"Raters: {self.raters:,}. Items: {self.items:,}.",
            "Agreement between raters is undefined: it needs outputs rated twice, and ratings that vary."
            if self.agreement is None
            else f"Agreement between raters (Krippendorff's α, ordinal): {self.agreement:.2f}.",
            _MEANS.get(self.scale),
            "Low and high bound the mean's 95% interval.",
            self.caveat,
        ]
        header = [
            "System",
            "z" if self.scale == "direct" else "TrueSkill",
            "Rank",
            "Cluster",
            "Mean",
            "Low",
            "High",
            "Ratings",
        ]
        title = f"Human ratings of {self.criterion} ({_SCALE_NAMES[self.scale]})"
        return Table(title, header, rows, " ".join(filter(None, notes)))


def by_criterion(ratings: Iterable[Rating]) -> list[list[Rating]]:
    """The ratings of each criterion and scale, in an order that does not depend on the files'."""
    ordered = sorted(ratings, key=attrgetter("criterion", "scale", "rater", "screen", "system", "value"))
    return [list(group) for _, group in groupby(ordered, attrgetter("criterion", "scale"))]


def comparable(ratings: Sequence[Rating]) -> Array:
    """Values that can be averaged: a magnitude has meaning only beside its screen's others, and only as a ratio."""
    values = np.array([rating.value for rating in ratings], dtype=np.float64)
    if ratings[0].scale != "magnitude":
        return values
    screens, logs = numbered((rating.rater, rating.screen) for rating in ratings), np.log(values)
    # Rounding keeps equal ratios equal, which ranks need.
    return np.round(logs - group_means(logs, screens)[screens], 12)


def rank_systems(ratings: Sequence[Rating], seed: int = 0) -> Ranking:
    """Summarise one group from `by_criterion`."""
    scale, values = ratings[0].scale, comparable(ratings)
    systems = np.array([rating.system for rating in ratings], dtype=object)
    items = np.array([rating.item for rating in ratings], dtype=object)
    own = {name: systems == name for name in dict.fromkeys(systems)}
    scores = {name: _mean_score(name, scale, values[at], items[at].tolist(), seed) for name, at in own.items()}
    if scale == "direct":
        z = _standardised(values, numbered(rating.rater for rating in ratings))
        ranked = _by_z(scores, {name: group_means(z[at], numbered(items[at])) for name, at in own.items()})
    else:
        ranked = _by_trueskill(scores, ratings, seed)
    rest = sorted(scores.keys() - {score.system for score in ranked}, key=lambda name: (-scores[name].mean, name))
    rows = [*ranked, *(scores[name] for name in rest)]
    outputs = numbered((r.screen if scale == "magnitude" else r.item, r.system) for r in ratings)
    raters, agreement = len({rating.rater for rating in ratings}), krippendorff_alpha(outputs, values)
    return Ranking(ratings[0].criterion, scale, raters, len(set(items)), agreement, rows, _caveat(rows))


def _mean_score(system: str, scale: Scale, values: Array, items: Sequence[str], seed: int) -> SystemScore:
    distinct = list(dict.fromkeys(items))
    if scale == "direct":
        mean, *ends = mean_with_interval(group_means(values, numbered(items)), distinct, seed)
    elif scale == "magnitude":
        mean, *ends = mean_with_interval(_trimmed(values), items, seed)
        mean, ends = 100 * exp(mean), [None if end is None else 100 * exp(end) for end in ends]
    else:
        mean, *ends = mean_with_interval(values, items, seed)
    return SystemScore(system, len(values), len(distinct), mean, ends[0], ends[1])


def _trimmed(values: Array) -> Array:
    """Values whose mean is the trimmed mean, and whose variance gives its standard error (Tukey and McLaughlin)."""
    count, ordered = len(values), np.sort(values)
    cut = min(ceil(count * TRIMMED), (count - 1) // 2)
    kept = ordered[cut : count - cut]
    winsorised = values.clip(kept[0], kept[-1])
    return kept.mean() + (winsorised - winsorised.mean()) * count / len(kept)


def _standardised(values: Array, raters: Numbers) -> Array:
    """z-scores within each rater. One who always gives the same number says nothing, which is 0."""
    deviations = values - group_means(values, raters)[raters]
    spreads = np.sqrt(group_means(deviations**2, raters))[raters]
    return np.divide(deviations, spreads, out=np.zeros_like(values), where=spreads > 1e-9)


def _by_z(scores: Mapping[str, SystemScore], z: Mapping[str, Array]) -> list[SystemScore]:
    """A rank's range spans the systems that Wilcoxon's rank-sum test on the outputs' z does not set apart."""
    rows = [replace(scores[name], z=float(z[name].mean())) for name in sorted(z, key=lambda name: -z[name].mean())]
    enough = [row for row in rows if row.items >= FEWEST_CLUSTERS]
    best, worst = [1] * len(enough), [len(enough)] * len(enough)
    for upper, lower in combinations(range(len(enough)), 2):
        if mannwhitneyu(z[enough[upper].system], z[enough[lower].system], alternative="greater").pvalue < LEVEL / 2:
            best[lower] += 1
            worst[upper] -= 1
    ranked = _with_ranks(enough, list(zip(best, worst, strict=True))) if len(enough) > 1 else enough
    return [*ranked, *(row for row in rows if row.items < FEWEST_CLUSTERS)]


def _by_trueskill(scores: Mapping[str, SystemScore], ratings: Sequence[Rating], seed: int) -> list[SystemScore]:
    """The systems that TrueSkill can order, best first. Those with few ratings do not hold up the others' ranks."""
    enough = {name for name, score in scores.items() if score.items >= FEWEST_CLUSTERS}
    compared = _linked([rating for rating in ratings if rating.system in enough])
    if not (ratings := compared or _linked(ratings)):
        return []
    from nlgbench_leaderboard.human import trueskill

    names = list(dict.fromkeys(rating.system for rating in ratings))
    skills = trueskill.simulate(*wins_and_draws(ratings, numbered(rating.system for rating in ratings)), seed)
    order = np.argsort(-skills.mean(axis=0), kind="stable")
    rows = [replace(scores[names[at]], trueskill=float(skills[:, at].mean())) for at in order]
    return _with_ranks(rows, trueskill.rank_ranges(skills[:, order])) if compared else rows


def _linked(ratings: Sequence[Rating]) -> list[Rating]:
    """The comparisons within one group of systems that chains of comparisons link: the group that has the most."""
    sizes = Counter(rating.comparison for rating in ratings)
    if not (ratings := [rating for rating in ratings if sizes[rating.comparison] > 1]):
        return []
    systems = numbered(rating.system for rating in ratings)
    wins, draws = wins_and_draws(ratings, systems)
    groups = connected_components(wins + draws, directed=False)[1]
    largest = groups == np.bincount(groups[systems]).argmax()
    return list(compress(ratings, largest[systems])) if largest.sum() > 1 else []


def _with_ranks(rows: Sequence[SystemScore], ranges: Sequence[tuple[int, int]]) -> list[SystemScore]:
    places = zip(rows, ranges, clusters(ranges), strict=True)
    return [replace(row, rank=rank, cluster=cluster) for row, rank, cluster in places]


def clusters(ranges: Sequence[tuple[int, int]]) -> list[int]:
    """For systems from best to worst: a cluster ends with one whose worst rank beats every later one's best."""
    numbers = [1]
    for at in range(1, len(ranges)):
        numbers.append(numbers[-1] + (ranges[at - 1][1] < min(best for best, _ in ranges[at:])))
    return numbers


def _caveat(rows: Sequence[SystemScore]) -> str:
    if len(rows) == 1:
        return "One system has nothing to be ranked against."
    unranked = [row.system for row in rows if not row.rank]
    who = "There are no ranks yet" if len(unranked) == len(rows) else f"Not ranked yet: {', '.join(unranked)}"
    why = f"A rank needs ratings on {FEWEST_CLUSTERS} items, and raters who saw the system and others on one item."
    return f"{who}. {why}" if unranked else ""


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
    within = np.bincount(units, (ranks - group_means(ranks, units)[units]) ** 2)
    expected = ranks.var(ddof=1) * len(ranks)
    return float(1 - (within * sizes / (sizes - 1)).sum() / expected) if expected else None


def group_means(values: Array, groups: Numbers) -> Array:
    return np.bincount(groups, values) / np.bincount(groups)


def numbered(keys: Iterable[Hashable]) -> Numbers:
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.int64)


def _rounded(value: float | None, places: int) -> float | None:
    return None if value is None else round(value, places)
