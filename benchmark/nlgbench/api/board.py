"""A board: every system's scores and comparisons on one test set."""

from __future__ import annotations

from dataclasses import dataclass, field
from math import inf
from typing import Any, Literal

from nlgbench.api.data import Table

#: The significance level of every mark and rank. Confidence intervals have the level 1 - LEVEL.
LEVEL = 0.05
#: With fewer clusters than this, a board gives no marks.
FEWEST_CLUSTERS = 10
#: The statistical power at which a board's smallest detectable difference is stated.
POWER = 0.8


@dataclass(frozen=True)
class MetricColumn:
    """A metric, as a board shows it."""

    name: str
    label: str
    direction: Literal["higher", "lower", "descriptive"]
    decimals: int
    signature: str
    chance: float | None = None
    description: str = ""
    bounds: tuple[float | None, float | None] = (None, None)
    #: What readers should know about this metric on this test set.
    note: str = ""

    @property
    def sign(self) -> int:
        """What to multiply a score by, so that more is better."""
        return -1 if self.direction == "lower" else 1

    @property
    def limits(self) -> tuple[float, float]:
        """The bounds, with infinity for one that is missing."""
        lowest, highest = self.bounds
        return -inf if lowest is None else float(lowest), inf if highest is None else float(highest)

    def order(self, pair: Pair) -> tuple[str, str]:
        """The pair's better system on this metric, then its worse."""
        return (pair.a, pair.b) if self.sign * pair.difference >= 0 else (pair.b, pair.a)


@dataclass(frozen=True)
class Entrant:
    """The system behind a row. `parameters` and `train_seconds` are means over the seeds."""

    name: str
    role: Literal["system", "control"] = "system"
    seeds: tuple[int, ...] = ()
    submitted: bool = False
    pretrained: bool = False
    parameters: int | None = None
    train_seconds: float | None = None
    #: What a reader must know about this row, such as a cut training set.
    note: str = ""
    #: Outputs for each item and seed.
    samples: int = 1
    #: The one-line description that its plugin gives.
    description: str = ""


@dataclass(frozen=True)
class Cell:
    """One system's score on one metric, with its 95% interval. None stands for undefined, or not applicable."""

    score: float | None
    low: float | None = None
    high: float | None = None
    #: The best and the worst place that the significance tests leave open.
    rank: tuple[int, int] | None = None
    beats_baseline: bool = False
    beats_all: bool = False
    #: The two-sided p-value against the metric's `chance`, where it has one.
    p_chance: float | None = None
    #: The same, Holm-corrected over the ranked systems.
    p_chance_holm: float | None = None
    #: Each seed's own score, in the order of `Entrant.seeds`.
    seed_scores: tuple[float, ...] = ()
    #: Whether the seeds more than double the standard error that the items give, on a metric that ranks.
    seeds_disagree: bool = False

    @property
    def margin(self) -> float | None:
        """What stands after ±: the interval's longer side, since the other may end at a bound."""
        if self.score is None or self.low is None or self.high is None:
            return None
        return max(self.high - self.score, self.score - self.low)


@dataclass(frozen=True, slots=True)
class Pair:
    """A comparison. `difference` is a − b, and `won` the share of resamples in which a is better.

    On a descriptive metric, read "larger" for "better".
    `p_holm` is corrected over all pairs of ranked systems; for a pair with a control, over that control's pairs.
    It alone decides every mark, rank and sentence about the two.
    """

    a: str
    b: str
    metric: str
    difference: float
    p: float
    p_holm: float
    won: float
    low: float
    high: float


@dataclass(frozen=True)
class Drop:
    """The swap test: a score on the real inputs minus the score on exchanged ones, with its 95% interval.

    `p_holm` is corrected over the ranked systems. Boards of version 0.1 have none.
    """

    system: str
    metric: str
    drop: float
    low: float
    high: float
    p: float
    p_holm: float | None = None


@dataclass(frozen=True)
class Resolution:
    """How small a difference between two ranked systems a board can detect on its primary metric.

    `detectable` is the smallest real difference that would be called significant four times in five. The rest are
    shares of a difference's variance. With one seed, or one sample an item, that share is unknown: None.
    """

    detectable: float
    items: float
    samples: float | None
    seeds: float | None


@dataclass(frozen=True)
class Absent:
    """A system with no row: its run failed, or its result is out of date. `log` is relative to the workspace."""

    name: str
    status: Literal["failed", "stale"]
    reason: str
    log: str | None = None


@dataclass
class Board:
    """`entrants` are in the order shown: ranked systems from best to worst on the primary metric, then controls."""

    dataset: str
    test_set: str
    signature: str
    items: int
    clusters: int
    #: What a cluster is, in the plural.
    cluster_name: str
    references_per_item: float
    columns: list[MetricColumn]
    primary: str
    baseline: str | None
    entrants: list[Entrant]
    #: The cells, by system and then by metric.
    systems: dict[str, dict[str, Cell]]
    pairs: list[Pair] = field(repr=False)
    notes: list[str] = field(default_factory=list)
    synthetic: bool = False
    absent: list[Absent] = field(default_factory=list)
    swap: list[Drop] = field(default_factory=list)
    #: Further tables to show under the board, such as human ratings.
    tables: list[Table] = field(default_factory=list)
    #: None where no two systems were ranked by a test.
    resolution: Resolution | None = None

    @property
    def ranked(self) -> list[Entrant]:
        return [entrant for entrant in self.entrants if entrant.role == "system"]

    @property
    def controls(self) -> list[Entrant]:
        return [entrant for entrant in self.entrants if entrant.role == "control"]

    def column(self, metric: str) -> MetricColumn:
        return next(column for column in self.columns if column.name == metric)

    def pair(self, metric: str, one: str, other: str) -> Pair | None:
        """The comparison of two rows. Either of them may be its `a`."""
        return self.pairs_of(metric, one).get(other)

    def pairs_of(self, metric: str, name: str) -> dict[str, Pair]:
        """One row's comparisons, by the other row's name."""
        own = (pair for pair in self.pairs if pair.metric == metric and name in (pair.a, pair.b))
        return {pair.b if pair.a == name else pair.a: pair for pair in own}

    def significant(self, test: Pair | Drop) -> bool:
        return self.clusters >= FEWEST_CLUSTERS and (test.p if test.p_holm is None else test.p_holm) < LEVEL

    def best(self, metric: str) -> list[str]:
        """The ranked systems with the best score, significant or not. It is empty where all of them tie."""
        sign = self.column(metric).sign
        cells = {name: row[metric] for name, row in self.systems.items()}
        scores = {name: sign * cell.score for name, cell in cells.items() if cell.rank and cell.score is not None}
        top = max(scores.values(), default=None)
        best = [name for name, score in scores.items() if score == top]
        return best if len(best) < len(scores) else []

    def beat(self, metric: str, rival: str) -> dict[str, bool]:
        """For each ranked system that was tested against the row `rival`: whether it is significantly better."""
        pairs = self.pairs_of(metric, rival) if self.clusters >= FEWEST_CLUSTERS else {}
        tested = {entrant.name: pairs[entrant.name] for entrant in self.ranked if entrant.name in pairs}
        return {
            name: self.significant(pair) and self.column(metric).order(pair)[0] == name for name, pair in tested.items()
        }

    def beat_chance(self, metric: str) -> dict[str, bool]:
        """For each ranked system that was tested against the metric's chance: whether it is significantly better."""
        verdicts = {}
        for entrant in self.ranked if self.clusters >= FEWEST_CLUSTERS else []:
            cell = self.systems[entrant.name].get(metric)
            if cell and cell.score is not None and cell.p_chance_holm is not None:
                column = self.column(metric)
                ahead = column.sign * (cell.score - (column.chance or 0)) > 0
                verdicts[entrant.name] = ahead and cell.p_chance_holm < LEVEL
        return verdicts

    def scores(self) -> list[dict[str, Any]]:
        """A flat record for each row and metric, as `pandas.DataFrame` takes them. `seed_2` is that seed's score."""
        return [self._score_record(entrant, column) for entrant in self.entrants for column in self.columns]

    def comparisons(self) -> list[dict[str, Any]]:
        """A flat record for each pair and metric, as `pandas.DataFrame` takes them."""
        return [
            {
                "dataset": self.dataset,
                "test_set": self.test_set,
                "a": pair.a,
                "b": pair.b,
                "metric": pair.metric,
                "difference": pair.difference,
                "low": pair.low,
                "high": pair.high,
                "p": pair.p,
                "p_holm": pair.p_holm,
                "won": pair.won,
                "synthetic": self.synthetic,
                "significant": self.significant(pair),
            }
            for pair in self.pairs
        ]

    def _repr_markdown_(self) -> str:
        """How a notebook shows the board."""
        from nlgbench.formats import render

        return render([self], "markdown")

    def _score_record(self, entrant: Entrant, column: MetricColumn) -> dict[str, Any]:
        cell = self.systems[entrant.name][column.name]
        rank_best, rank_worst = cell.rank or (None, None)
        count = len(cell.seed_scores)
        seeds = entrant.seeds if len(entrant.seeds) == count else range(1, count + 1)
        return {
            "dataset": self.dataset,
            "test_set": self.test_set,
            "system": entrant.name,
            "role": entrant.role,
            "metric": column.name,
            "score": cell.score,
            "low": cell.low,
            "high": cell.high,
            "rank_best": rank_best,
            "rank_worst": rank_worst,
            "beats_baseline": cell.beats_baseline,
            "beats_all": cell.beats_all,
            "synthetic": self.synthetic,
            "signature": column.signature,
            "samples": entrant.samples,
            "seeds_disagree": cell.seeds_disagree,
            **{f"seed_{seed}": score for seed, score in zip(seeds, cell.seed_scores, strict=True)},
        }
