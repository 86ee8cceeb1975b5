"""A dataset's results, with the plots and the examples that its pages show."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache

from nlgbench import Items, Results, item_seed
from nlgbench_leaderboard.plots import Plot, draw


@dataclass(frozen=True)
class Report:
    results: Results
    plots: Sequence[Plot]
    #: By test set. No page takes dataset text from anywhere else.
    items: Mapping[str, Items]

    @classmethod
    def complete(cls, results: Results) -> Report:
        """With every item of every board."""
        items = {board.test_set: results.items(board.test_set) for board in results.boards}
        return cls(results, draw(replace(results, items=items.__getitem__)), items)

    @classmethod
    def sampled(cls, results: Results, count: int) -> Report:
        """With `count` items of the first board. They are chosen by id, so publishing again gives away no others."""
        results, first = replace(results, items=cache(results.items)), results.boards[0].test_set
        return cls(results, draw(results), {first: _sample(results.items(first), count)} if count else {})


def file_names(names: Iterable[str]) -> list[str]:
    """For each name, a different one that is safe in a path or a link on any system."""
    made: list[str] = []
    for name in names:
        made.append(re.sub(r"[^a-z0-9_]+", "-", name.lower())[:80].strip("-_") or "unnamed")
        while made[-1] in made[:-1]:
            made[-1] += "-2"
    return made


def _sample(items: Items, count: int) -> Items:
    order = sorted(range(len(items.examples)), key=lambda index: item_seed(0, items.examples[index].input.id))
    chosen = order[:count]
    return Items(
        [items.examples[index] for index in chosen],
        {name: [outputs[index] for index in chosen] for name, outputs in items.outputs.items()},
        {name: {metric: scores[chosen] for metric, scores in row.items()} for name, row in items.scores.items()},
    )
