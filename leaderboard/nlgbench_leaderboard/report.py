"""A dataset's results, with the plots and the examples that its pages show."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from nlgbench import Board, Items, Results, item_seed
from nlgbench.formats import wording
from nlgbench_leaderboard.plots import Plot, draw
from nlgbench_leaderboard.plots.trends import Boxes


@dataclass(frozen=True)
class Report:
    results: Results
    #: Those of every board, and of the whole dataset.
    all_plots: Sequence[Plot]
    #: By test set. No page takes dataset text from anywhere else.
    items: Mapping[str, Items]
    #: Where the web page may keep the prose that it makes of tokens.
    prose_folder: Path | None = None

    @classmethod
    def of(cls, results: Results, items: Mapping[str, Items], sentiment: Mapping[str, Boxes] | None = None) -> Report:
        """With the given examples, such as those that were published earlier."""
        return cls(results, draw(results, sentiment), items)

    @classmethod
    def complete(cls, results: Results) -> Report:
        """With every item of every board, where the dataset is at hand."""
        if results.items is None:
            return cls.of(results, {})
        items = {board.test_set: results.items(board.test_set) for board in results.boards}
        return cls(results, draw(replace(results, items=items.__getitem__)), items, results.folder / "prose")

    @property
    def plots(self) -> list[Plot]:
        """The plots that get a file: the first board's, and the whole dataset's."""
        return [plot for plot in self.all_plots if plot.test_set in (None, self.results.boards[0].test_set)]

    def examples_note(self, board: Board) -> str:
        """Says which of the board's items are here, unless all are."""
        if not (items := self.items.get(board.test_set)):
            others = f" There are some for {wording.listing(list(self.items))}." if self.items else ""
            return f"No examples were published for {board.test_set}.{others}"
        if len(items.examples) >= board.items:
            return ""
        return (
            f"The examples are a random sample: {len(items.examples):,} of the {board.items:,} items of "
            f"{board.test_set}. The scores are from all the items."
        )


def sample(items: Items, count: int) -> Items:
    """`count` items, in the test set's order. They are chosen by id, so publishing again gives away no others."""
    shuffled = sorted(range(len(items.examples)), key=lambda index: item_seed(0, items.examples[index].input.id))
    chosen = sorted(shuffled[:count])
    return replace(
        items,
        examples=[items.examples[index] for index in chosen],
        outputs={name: [outputs[index] for index in chosen] for name, outputs in items.outputs.items()},
        scores={name: {metric: scores[chosen] for metric, scores in row.items()} for name, row in items.scores.items()},
    )
