"""Every plot that a dataset's results have the data for."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import matplotlib

from nlgbench import Results
from nlgbench.formats import wording
from nlgbench_leaderboard.plots import scores, trends
from nlgbench_leaderboard.plots.canvas import STYLE, Chart, to_svg


@dataclass(frozen=True)
class Plot:
    name: str
    title: str
    caption: str
    svg: str


def draw(results: Results) -> list[Plot]:
    # The user's own matplotlib settings must not reach the bytes.
    defaults = {key: value for key, value in matplotlib.rcParamsDefault.items() if key != "backend"}
    style: dict[Any, Any] = defaults | STYLE
    with matplotlib.rc_context(style), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the reader's fonts draw the text
        return [Plot(chart.name, chart.title, chart.caption, to_svg(chart, about)) for chart, about in _charts(results)]


def _charts(results: Results) -> Iterator[tuple[Chart, str]]:
    """Each chart, with the data that it is about."""
    dataset = wording.labelled(results.dataset, results.synthetic)
    for board in results.boards[:1]:
        for plot in (scores.intervals, scores.wins, scores.specificity, scores.cost):
            yield from ((chart, wording.title(board)) for chart in plot(board))
        yield from ((chart, dataset) for chart in trends.difficulty(results.boards))
        yield from ((chart, wording.title(board)) for chart in trends.sentiment(board, results.items))
    yield from ((chart, dataset) for chart in trends.curves(results.runs))
    for sweep in results.sweeps:
        about = wording.labelled(f"{results.dataset} / dev", results.synthetic)
        yield from ((chart, about) for chart in trends.sweep(sweep))
