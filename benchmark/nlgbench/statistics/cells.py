"""Each row by itself: its score and interval, its test against chance, and its drop on exchanged inputs."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from math import isfinite

import numpy as np

from nlgbench.api.board import Cell, Drop, MetricColumn
from nlgbench.api.metric import Array
from nlgbench.statistics.bootstrap import Estimate
from nlgbench.statistics.significance import holm, t_tests_against

#: Seeds disagree where they add this many times the items' variance, which doubles the standard error.
_SEEDS_DISAGREE = 3


def score_cell(by_seed: Sequence[Array] | Array) -> Cell:
    """The mean over the seeds, with no interval yet."""
    if not len(by_seed) or not isfinite(score := float(np.mean(by_seed))):
        return Cell(None)
    return Cell(score, seed_scores=tuple(map(float, by_seed)))


def with_intervals(
    column: MetricColumn, estimates: Mapping[str, Estimate], controls: Collection[str], clusters: float
) -> dict[str, Cell]:
    """The cells of the rows whose variance can be estimated."""
    null = column.chance or 0.0
    tests = t_tests_against(list(estimates.values()), null, clusters)
    names = np.array(list(estimates), dtype=object)[tests.a].tolist()
    ranks = column.direction != "descriptive"
    disagree = (ranks & (tests.between_seeds > _SEEDS_DISAGREE * tests.resampled)).tolist()
    p_holm = _corrected(names, tests.p, controls)
    lowest, highest = column.limits

    cells = {}
    for place, name in enumerate(names):
        cell, margin = score_cell(estimates[name].by_seed), float(tests.margin[place])
        assert cell.score is not None
        # The score itself can pass a bound by rounding.
        low, high = (
            max(cell.score - margin, min(lowest, cell.score)),
            min(cell.score + margin, max(highest, cell.score)),
        )
        cells[name] = replace(cell, low=low, high=high, seeds_disagree=disagree[place])
        if column.chance is not None:
            cells[name] = replace(cells[name], p_chance=float(tests.p[place]), p_chance_holm=p_holm[place])
    return cells


def floored(cell: Cell, column: MetricColumn, estimate: Estimate, counts: Sequence[Array]) -> Cell:
    """An error rate of 0.1 ± 0.2 cannot be below zero, even where its metric declares no bounds."""
    if column.bounds[0] is not None or column.chance is not None or cell.low is None or cell.low >= 0:
        return cell
    never_negative = np.nanmin(estimate.draws) >= 0 and all(array.min() >= 0 for array in counts)
    return replace(cell, low=0.0) if never_negative else cell


def drops(metric: str, lost: Mapping[str, Estimate], controls: Collection[str], clusters: float) -> list[Drop]:
    """The swap test, from each row's real score minus its score on exchanged inputs."""
    tests = t_tests_against(list(lost.values()), 0.0, clusters)
    names = np.array(list(lost), dtype=object)[tests.a].tolist()
    numbers = (tests.value.tolist(), tests.margin.tolist(), tests.p.tolist(), _corrected(names, tests.p, controls))
    return [
        Drop(name, metric, value, value - margin, value + margin, p, p_holm)
        for name, value, margin, p, p_holm in zip(names, *numbers, strict=True)
    ]


def _corrected(names: Sequence[str], p: Array, controls: Collection[str]) -> list[float]:
    """The ranked systems are one family, and each control stands alone."""
    ranked, corrected = np.array([name not in controls for name in names], dtype=bool), p.copy()
    corrected[ranked] = holm(p[ranked])
    return corrected.tolist()
