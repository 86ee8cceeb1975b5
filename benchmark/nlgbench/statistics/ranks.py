"""One metric's pairs, and the marks and rank ranges that follow from them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import repeat

import numpy as np
from numpy.typing import NDArray

from nlgbench.api.board import LEVEL, Cell, MetricColumn, Pair
from nlgbench.statistics.significance import Tests, holm


def pair_up(column: MetricColumn, names: Sequence[str], is_control: NDArray[np.bool_], tests: Tests) -> list[Pair]:
    """The tested pairs, corrected. Each control's pairs are a family apart, so that adding one changes no rank."""
    families = [~is_control[tests.a] & ~is_control[tests.b]]
    families += [(tests.a == control) | (tests.b == control) for control in np.flatnonzero(is_control)]
    p_holm = tests.p.copy()
    for family in families:
        p_holm[family] = np.maximum(p_holm[family], holm(tests.p[family]))

    lowest, highest = column.limits
    low = np.maximum(tests.value - tests.margin, lowest - highest)
    high = np.minimum(tests.value + tests.margin, highest - lowest)
    won = tests.above if column.sign > 0 else 1 - tests.above
    a, b = ([names[row] for row in rows.tolist()] for rows in (tests.a, tests.b))
    numbers = (values.tolist() for values in (tests.value, tests.p, p_holm, won, low, high))
    return list(map(Pair, a, b, repeat(column.name), *numbers))


def rank(
    column: MetricColumn, cells: Mapping[str, Cell], pairs: Sequence[Pair], baseline: str | None
) -> dict[str, Cell]:
    """The ranked systems' `cells`, with the marks and rank ranges that follow from the significant `pairs`."""
    decided = [column.order(pair) for pair in pairs if pair.p_holm < LEVEL]
    above_baseline = {better for better, worse in decided if worse == baseline}
    wins = Counter(better for better, worse in decided if worse in cells)
    losses = Counter(worse for better, worse in decided if better in cells)
    return {
        name: replace(
            cell,
            rank=(1 + losses[name], len(cells) - wins[name]),
            beats_baseline=name in above_baseline,
            beats_all=len(cells) > 1 and wins[name] == len(cells) - 1,
        )
        for name, cell in cells.items()
    }
