"""Every plot that a dataset's results have the data for."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import matplotlib

from nlgbench import Results
from nlgbench.formats import wording
from nlgbench_leaderboard.plots import scores, trends
from nlgbench_leaderboard.plots.canvas import STYLE, Chart
from nlgbench_leaderboard.plots.svg import Panel, sheet


@dataclass(frozen=True)
class Plot:
    """`test_set` names the board that it shows, and is None for a plot about the whole dataset."""

    name: str
    title: str
    subtitle: str
    caption: str
    key: Sequence[tuple[str, str]]
    panels: Sequence[Panel]
    test_set: str | None

    @property
    def svg(self) -> str:
        return sheet(self.title, self.subtitle, self.key, self.panels)


def draw(results: Results, sentiment: Mapping[str, trends.Boxes] | None = None) -> list[Plot]:
    """`sentiment` stands in for the items of results that have none."""
    # The user's own matplotlib settings must not reach the bytes.
    defaults = {key: value for key, value in matplotlib.rcParamsDefault.items() if key != "backend"}
    style: dict[Any, Any] = defaults | STYLE
    with matplotlib.rc_context(style), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the reader's fonts draw the text
        return list(_plots(results, sentiment or {}))


def _plots(results: Results, sentiment: Mapping[str, trends.Boxes]) -> Iterator[Plot]:
    for board in results.boards:
        charts = [*scores.intervals(board), *scores.specificity(board), *scores.cost(board)]
        if board is results.boards[0]:
            charts[1:1] = scores.wins(board)
            charts += trends.sentiment(
                board, trends.sentiment_boxes(board, results.items) if results.items else sentiment
            )
        yield from _rendered(charts, wording.title(board), board.test_set)
    dataset = wording.labelled(results.dataset, results.synthetic)
    yield from _rendered([*trends.difficulty(results.boards), *trends.curves(results.runs)], dataset)
    for sweep in results.sweeps:
        yield from _rendered(trends.sweep(sweep), wording.labelled(f"{results.dataset} / dev", results.synthetic))


def _rendered(charts: Iterable[Chart], subtitle: str, test_set: str | None = None) -> Iterator[Plot]:
    for chart in charts:
        panels = [Panel.of(axes) for axes in chart.panels]
        yield Plot(chart.name, chart.title, subtitle, chart.caption, chart.key, panels, test_set)
