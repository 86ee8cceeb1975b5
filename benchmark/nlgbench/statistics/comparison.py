"""A board, from what the metrics counted."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from math import inf

import numpy as np

from nlgbench.api.board import FEWEST_CLUSTERS, Board, Cell, Entrant, MetricColumn
from nlgbench.api.errors import BenchError
from nlgbench.api.metric import Array, Metric
from nlgbench.statistics.bootstrap import Estimate, Resamples
from nlgbench.statistics.cells import drops, floored, score_cell, with_intervals
from nlgbench.statistics.clusters import Clusters
from nlgbench.statistics.measured import Counts, Measured, Scorer, release
from nlgbench.statistics.notes import notes
from nlgbench.statistics.ranks import pair_up, rank
from nlgbench.statistics.resolution import resolution
from nlgbench.statistics.significance import t_tests

_RESAMPLES = range(20, 100_001)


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
    _check(len(metrics), len(clusters), resamples, seed)
    grouped = Clusters(clusters)
    return compare_sums(
        [Scorer.of(metric) for metric in metrics],
        [row.summed(grouped) for row in rows],
        grouped.sizes,
        references_per_item=sum(map(len, metrics[0].test_set.references)) / len(clusters),
        primary=primary,
        baseline=baseline,
        dataset=dataset,
        test_set=test_set,
        cluster_name=cluster_name,
        resamples=resamples,
        seed=seed,
    )


def compare_sums(
    scorers: Sequence[Scorer],
    rows: Sequence[Measured],
    sizes: Sequence[int],
    *,
    references_per_item: float,
    primary: str,
    baseline: str | None = None,
    dataset: str = "",
    test_set: str = "test",
    cluster_name: str = "items",
    resamples: int = 1000,
    seed: int = 0,
) -> Board:
    """As `compare`, with no test set at hand: the rows' arrays are (clusters, counts), from `Measured.summed`.

    `sizes` gives each cluster's number of items, in the same order.
    """
    _check(len(scorers), len(sizes), resamples, seed)
    columns = {scorer.column.name: scorer.column for scorer in scorers}
    counted = [scorer.column for scorer in scorers if scorer.score]
    if primary not in columns:
        primary = next((column.name for column in counted if column.direction != "descriptive"), next(iter(columns)))

    bootstrap = Resamples(sizes, resamples, seed)
    estimates = {row.entrant.name: _estimate(bootstrap, scorers, row, row.counts) for row in rows}
    swapped = {row.entrant.name: _estimate(bootstrap, scorers, row, row.swapped) for row in rows}
    for row in rows:
        for metric in row.resampled.keys() & row.counts.keys() & columns.keys():
            estimates[row.entrant.name][metric], lost_input = _resampled_before(row, metric, resamples)
            if len(lost_input.by_seed):
                swapped[row.entrant.name][metric] = lost_input
    cells = {row.entrant.name: _scores(columns, row.counts, estimates[row.entrant.name]) for row in rows}
    rows = sorted(rows, key=lambda row: _place(row.entrant, cells[row.entrant.name][primary], columns[primary]))
    board = Board(
        dataset=dataset,
        test_set=test_set,
        signature=f"test:paired-bootstrap-t|resamples:{resamples}|seed:{seed}|correction:holm|{release()}",
        items=int(sum(sizes)),
        clusters=len(sizes),
        cluster_name=cluster_name,
        references_per_item=references_per_item,
        columns=list(columns.values()),
        primary=primary,
        baseline=baseline if baseline in cells else None,
        entrants=[row.entrant for row in rows],
        systems={row.entrant.name: cells[row.entrant.name] for row in rows},
        pairs=[],
    )

    controls = {entrant.name for entrant in board.controls}
    for column in counted:
        metric = column.name
        scored = [row for row in rows if cells[row.entrant.name][metric].score is not None]
        found = {row.entrant.name: estimates[row.entrant.name][metric] for row in scored}
        if found:
            _add_tests(board, column, scored, found, bootstrap.effective)
        if lost := {name: real.minus(swapped[name][metric]) for name, real in found.items() if metric in swapped[name]}:
            board.swap += drops(metric, lost, controls, bootstrap.effective)
    board.notes += notes(board, [row for row in rows if row.entrant.name not in controls])
    return board


def _add_tests(
    board: Board, column: MetricColumn, rows: Sequence[Measured], estimates: Mapping[str, Estimate], clusters: float
) -> None:
    """Give the board one metric's intervals, pairs and ranks. `estimates` are those of `rows`, in their order."""
    names, controls = list(estimates), {entrant.name for entrant in board.controls}
    cells = {name: board.systems[name][column.name] for name in names}
    cells |= with_intervals(column, estimates, controls, clusters)
    for name, row in zip(names, rows, strict=True):
        cells[name] = floored(cells[name], column, estimates[name], row.counts[column.name])

    is_control = np.array([name in controls for name in names])
    first, second = np.triu_indices(len(names), 1)
    tests = t_tests(list(estimates.values()), first, second, clusters)
    pairs = pair_up(column, names, is_control, tests)
    board.pairs += pairs
    if column.direction != "descriptive":
        trusted = board.clusters >= FEWEST_CLUSTERS
        ranked = {name: cell for name, cell in cells.items() if name not in controls}
        cells |= rank(column, ranked, pairs if trusted else [], board.baseline)
        if trusted and column.name == board.primary:
            board.resolution = resolution(column.name, rows, tests.select(~is_control[tests.a] & ~is_control[tests.b]))
    for name, cell in cells.items():
        board.systems[name][column.name] = cell


def _check(metrics: int, clusters: int, resamples: int, seed: int) -> None:
    if not metrics or not clusters:
        raise BenchError("there is nothing to compare: a board needs at least one metric and one item.")
    if resamples not in _RESAMPLES:
        raise BenchError(f"the number of resamples must be from {_RESAMPLES[0]} to {_RESAMPLES[-1]}, not {resamples}.")
    if seed < 0:
        raise BenchError(f"the seed of the resamples must be 0 or more, not {seed}.")


def _estimate(bootstrap: Resamples, scorers: Sequence[Scorer], row: Measured, counts: Counts) -> dict[str, Estimate]:
    # Counts that were resampled before still take their place in the product, which decides the others' last digits.
    present = {
        scorer.column.name: (
            (lambda totals: totals[..., 0]) if scorer.column.name in row.resampled else scorer.score,
            seeds,
        )
        for scorer in scorers
        if scorer.score and len(seeds := counts.get(scorer.column.name, ()))
    }
    return dict(zip(present, bootstrap.score(list(present.values())), strict=True))


def resampled_scores(
    scorers: Sequence[Scorer], row: Measured, sizes: Sequence[int], resamples: int
) -> dict[str, Array]:
    """What a board with the default seed would draw from a row's sums, as `Measured.resampled` takes it."""
    bootstrap = Resamples(sizes, resamples, 0)
    found = [_estimate(bootstrap, scorers, row, counts) for counts in (row.counts, row.swapped)]
    return {
        name: np.vstack([np.column_stack([own[name].by_seed, own[name].draws]) for own in found if name in own])
        for name in found[0]
    }


def _resampled_before(row: Measured, metric: str, resamples: int) -> tuple[Estimate, Estimate]:
    """The row's own estimates, for its real inputs and for exchanged ones."""
    scores = row.resampled[metric]
    if (stored := scores.shape[1] - 1) != resamples:
        raise BenchError(
            f"{row.entrant.name} has {metric}, a plugin's metric, for {stored} resamples and not for {resamples}.\n"
            f"Give --resamples {stored}, or have that row published again."
        )
    real, swapped = np.split(np.where(np.isfinite(scores), scores, np.nan), [len(row.counts[metric])])
    return Estimate(real[:, 0], real[:, 1:]), Estimate(swapped[:, 0], swapped[:, 1:])


def _scores(columns: Mapping[str, MetricColumn], counts: Counts, estimates: Mapping[str, Estimate]) -> dict[str, Cell]:
    return {
        name: score_cell(estimates[name].by_seed if name in estimates else counts.get(name, ())) for name in columns
    }


def _place(entrant: Entrant, cell: Cell, primary: MetricColumn) -> tuple[bool, float, str]:
    return entrant.role == "control", inf if cell.score is None else -primary.sign * cell.score, entrant.name
