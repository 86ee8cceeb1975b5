"""One metric's pairs, and the marks and rank ranges that follow from them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import combinations

from nlgbench.api.board import LEVEL, Cell, MetricColumn, Pair
from nlgbench.statistics.bootstrap import Estimate
from nlgbench.statistics.significance import holm, t_test


def pair_up(
    column: MetricColumn, estimates: Mapping[str, Estimate], controls: Collection[str], clusters: float
) -> list[Pair]:
    """Every two rows, in the order given. Controls are corrected apart, so that adding one changes no rank."""
    pairs = []
    for a, b in combinations(estimates, 2):
        if test := t_test(estimates[a], estimates[b], clusters):
            won = test.above if column.sign > 0 else 1 - test.above
            pairs.append(Pair(a, b, column.name, test.value, test.p, test.p, won, test.low, test.high))

    families: dict[str | None, list[int]] = {}
    for index, pair in enumerate(pairs):
        owners: list[str | None] = [name for name in (pair.a, pair.b) if name in controls]
        for owner in owners or [None]:
            families.setdefault(owner, []).append(index)
    for family in families.values():
        for index, p in zip(family, holm([pairs[index].p for index in family]), strict=True):
            pairs[index] = replace(pairs[index], p_holm=max(p, pairs[index].p_holm))
    return pairs


def rank(
    column: MetricColumn, cells: Mapping[str, Cell], pairs: Sequence[Pair], baseline: str | None
) -> dict[str, Cell]:
    """The ranked systems' `cells`, with the marks and rank ranges that `pairs` support."""
    decided = [column.order(pair) for pair in pairs if pair.a in cells and pair.b in cells and pair.p_holm < LEVEL]
    wins = Counter(better for better, _ in decided)
    losses = Counter(worse for _, worse in decided)

    challenges = [pair for pair in pairs if {pair.a, pair.b} - cells.keys() <= {baseline} <= {pair.a, pair.b}]
    corrected = holm([pair.p for pair in challenges])
    winners = {column.order(pair)[0] for pair, p in zip(challenges, corrected, strict=True) if p < LEVEL}
    return {
        name: replace(
            cell,
            rank=(1 + losses[name], len(cells) - wins[name]),
            beats_baseline=name in winners and name != baseline,
            beats_all=0 < wins[name] == len(cells) - 1,
        )
        for name, cell in cells.items()
    }
