"""A board, from what the metrics counted."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from math import inf, isfinite

import numpy as np

from nlgbench.api.board import FEWEST_CLUSTERS, Board, Cell, Drop, Entrant, MetricColumn, Pair
from nlgbench.api.errors import BenchError
from nlgbench.api.metric import Array, CountMetric, Metric
from nlgbench.statistics.bootstrap import Bootstrap, Estimate
from nlgbench.statistics.ranks import pair_up, rank
from nlgbench.statistics.significance import t_test

Counts = Mapping[str, Sequence[Array]]
_RESAMPLES = range(20, 100_001)


@dataclass(frozen=True)
class Measured:
    """What the metrics found in one row's outputs.

    Attributes:
        counts: for each metric's name, an array for each seed: (items, counts) from a `CountMetric`, a single number
            from a `CorpusMetric`. A metric may be missing. An item that the row leaves out has zero counts.
        swapped: the same for the outputs on exchanged inputs, of all the seeds or the first of them.
    """

    entrant: Entrant
    counts: Counts
    swapped: Counts = field(default_factory=dict)


def compare(
    metrics: Sequence[Metric],
    rows: Sequence[Measured],
    clusters: Sequence[str],
    *,
    primary: str,
    baseline: str | None = None,
    dataset: str = "",
    test_set: str = "test",
    cluster_name: str = "items",
    resamples: int = 1000,
    seed: int = 0,
) -> Board:
    """Score and compare `rows`. `clusters` names each item's cluster.

    If `primary` is not among the metrics, the first that can rank takes its place. A `baseline` with no row is dropped.
    """
    _check(metrics, clusters, resamples, seed)
    release = f"nlgbench:{version('nlgbench')}"
    columns = {metric.name: _column(metric, release) for metric in metrics}
    counted = [metric.name for metric in metrics if isinstance(metric, CountMetric)]
    ranking = [name for name in counted if columns[name].direction != "descriptive"]
    primary = primary if primary in columns else (ranking or list(columns))[0]

    bootstrap = Bootstrap(clusters, resamples, seed)
    count, effective = bootstrap.clusters, bootstrap.effective
    estimates = {row.entrant.name: _estimate(bootstrap, metrics, row.counts) for row in rows}
    cells = {
        row.entrant.name: {
            name: _cell(column, row.counts.get(name, ()), estimates[row.entrant.name].get(name), effective)
            for name, column in columns.items()
        }
        for row in rows
    }
    rows = sorted(rows, key=lambda row: _place(row.entrant, cells[row.entrant.name][primary], columns[primary]))
    cells = {row.entrant.name: cells[row.entrant.name] for row in rows}
    controls = {row.entrant.name for row in rows if row.entrant.role == "control"}
    baseline = baseline if baseline in cells else None

    pairs: list[Pair] = []
    for metric in counted:
        scored = {name: estimates[name][metric] for name in cells if cells[name][metric].score is not None}
        found = pair_up(columns[metric], scored, controls, effective)
        pairs += found
        ranked = {name: cells[name][metric] for name in scored if metric in ranking and name not in controls}
        for name, cell in rank(columns[metric], ranked, found if count >= FEWEST_CLUSTERS else [], baseline).items():
            cells[name][metric] = cell

    drops = [
        Drop(row.entrant.name, metric, test.value, test.low, test.high, test.p)
        for row in rows
        for metric, swapped in _estimate(bootstrap, metrics, row.swapped).items()
        if (real := estimates[row.entrant.name].get(metric)) and (test := t_test(real.minus(swapped), 0.0, effective))
    ]
    references = metrics[0].test_set.references
    return Board(
        dataset=dataset,
        test_set=test_set,
        signature=f"test:paired-bootstrap-t|resamples:{resamples}|seed:{seed}|correction:holm|{release}",
        items=len(clusters),
        clusters=count,
        cluster_name=cluster_name,
        references_per_item=sum(map(len, references)) / len(clusters),
        columns=list(columns.values()),
        primary=primary,
        baseline=baseline,
        entrants=[row.entrant for row in rows],
        systems=cells,
        pairs=pairs,
        notes=_notes([row for row in rows if row.entrant.name not in controls], count, cluster_name),
        swap=drops,
    )


def _check(metrics: Sequence[Metric], clusters: Sequence[str], resamples: int, seed: int) -> None:
    if not metrics or not len(clusters):
        raise BenchError("there is nothing to compare: a board needs at least one metric and one item.")
    if resamples not in _RESAMPLES:
        raise BenchError(f"the number of resamples must be from {_RESAMPLES[0]} to {_RESAMPLES[-1]}, not {resamples}.")
    if seed < 0:
        raise BenchError(f"the seed of the resamples must be 0 or more, not {seed}.")


def _column(metric: Metric, release: str) -> MetricColumn:
    signature = "|".join(filter(None, [metric.signature, release]))
    return MetricColumn(
        metric.name, metric.label or metric.name, metric.direction, metric.decimals, signature, metric.chance
    )


def _estimate(bootstrap: Bootstrap, metrics: Sequence[Metric], counts: Counts) -> dict[str, Estimate]:
    present = [(m, counts[m.name]) for m in metrics if isinstance(m, CountMetric) and len(counts.get(m.name, ()))]
    return {metric.name: found for (metric, _), found in zip(present, bootstrap.estimate(present), strict=True)}


def _cell(column: MetricColumn, counts: Sequence[Array], estimate: Estimate | None, clusters: float) -> Cell:
    if not len(counts):
        return Cell(None)
    score = float(np.mean(estimate.by_seed if estimate else counts))
    if not isfinite(score):
        return Cell(None)
    null = column.chance or 0.0
    if not estimate or not (test := t_test(estimate, null, clusters)):
        return Cell(score)
    low, high = min(test.low + null, score), max(test.high + null, score)
    if column.chance is not None:
        return Cell(score, low, high, p_chance=test.p)
    # An error rate of 0.1 ± 0.2 cannot be below zero.
    if low < 0 <= np.nanmin(estimate.draws) and all(array.min() >= 0 for array in counts):
        low = 0.0
    return Cell(score, low, high)


def _place(entrant: Entrant, cell: Cell, primary: MetricColumn) -> tuple[bool, float, str]:
    return entrant.role == "control", inf if cell.score is None else -primary.sign * cell.score, entrant.name


def _notes(ranked: Sequence[Measured], clusters: int, cluster_name: str) -> list[str]:
    notes = []
    if clusters < FEWEST_CLUSTERS:
        notes.append(
            f"No marks are given and no ranks are separated: a test needs at least {FEWEST_CLUSTERS} {cluster_name} "
            f"to be trusted, and this set has {clusters}."
        )
    single = [row.entrant.name for row in ranked if max(map(len, row.counts.values()), default=1) == 1]
    if len(single) == len(ranked) > 1:
        notes.append(
            "With one seed for each system, this compares these outputs, not the architectures: "
            "training again could change the order."
        )
    elif single and len(ranked) > 1:
        notes.append(
            f"One seed only: {', '.join(single)}. For these the board compares the outputs, not the architectures."
        )
    return notes
