"""A board: every system's scores and comparisons on one test set."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from nlgbench.api.data import Table

#: The significance level of every mark and rank. Intervals cover the rest.
LEVEL = 0.05
#: With fewer clusters than this, a board gives no marks.
FEWEST_CLUSTERS = 10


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

    @property
    def sign(self) -> int:
        """What to multiply a score by, so that more is better."""
        return -1 if self.direction == "lower" else 1

    def order(self, pair: Pair) -> tuple[str, str]:
        """The pair's better system on this metric, then its worse."""
        return (pair.a, pair.b) if self.sign * pair.difference >= 0 else (pair.b, pair.a)


@dataclass(frozen=True)
class Entrant:
    """Whose row it is. `parameters` and `train_seconds` are means over the seeds."""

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
    #: The system's own line about itself.
    description: str = ""


@dataclass(frozen=True)
class Cell:
    """One system's score on one metric, with its 95% interval. None stands for undefined, or not applicable."""

    score: float | None
    low: float | None = None
    high: float | None = None
    rank: tuple[int, int] | None = None
    beats_baseline: bool = False
    beats_all: bool = False
    #: Two-sided, against the metric's `chance`, where it has one.
    p_chance: float | None = None


@dataclass(frozen=True)
class Pair:
    """A comparison. `difference` is a − b, and `won` the share of resamples in which a is better.

    On a descriptive metric, read "larger" for "better".
    `p_holm` is corrected over all pairs of ranked systems; for a pair with a control, over that control's pairs.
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
    """The swap test: a score on the real inputs minus the score on exchanged ones, with its 95% interval."""

    system: str
    metric: str
    drop: float
    low: float
    high: float
    p: float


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
    #: System, then metric.
    systems: dict[str, dict[str, Cell]]
    pairs: list[Pair]
    notes: list[str] = field(default_factory=list)
    synthetic: bool = False
    absent: list[Absent] = field(default_factory=list)
    swap: list[Drop] = field(default_factory=list)
    #: Further tables to show under the board, such as human ratings.
    tables: list[Table] = field(default_factory=list)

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
        return next((pair for pair in self.pairs if pair.metric == metric and {pair.a, pair.b} == {one, other}), None)

    def significant(self, pair: Pair) -> bool:
        return self.clusters >= FEWEST_CLUSTERS and pair.p_holm < LEVEL

    def leads(self, name: str, metric: str) -> bool:
        """Whether no system is significantly better than this one, on a metric that sets some systems apart."""
        best = {system: rank[0] for system, row in self.systems.items() if (rank := row[metric].rank)}
        return best.get(name) == 1 and max(best.values()) > 1
