"""Plots of a score or a loss along something: perplexity, epochs, a setting, the rating."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from nlgbench import Board, Cell, Items, RunRecord, Sweep, shown
from nlgbench.formats import wording
from nlgbench.formats.layout import shown_columns
from nlgbench_leaderboard.plots import canvas
from nlgbench_leaderboard.plots.canvas import BLUE, HALF_WIDTH, INK, MUTED, ORANGE, Chart, short
from nlgbench_leaderboard.plots.labels import label_ends
from nlgbench_leaderboard.plots.scores import spread

#: For each rating: itself, and the 5th, 25th, 50th, 75th and 95th percentiles of its texts' sentiment.
Boxes = list[tuple[float, float, float, float, float, float]]

#: In a plot that has one for each system.
_MOST_PANELS = 24
_THIRDS = ("test-low", "test-medium", "test-high")
_CURVES = {
    "loss": (
        "Learning curves",
        "A line for each seed. Losses can be compared only between systems that have the same tokens.",
    ),
    "topic search": (
        "The search for the number of topics",
        "Where the smallest singular value of the topics falls to nothing, further topics only repeat earlier ones.",
    ),
}


def difficulty(boards: Sequence[Board]) -> Iterator[Chart]:
    thirds = [board for name in _THIRDS for board in boards if board.test_set == name]
    if len(thirds) < 2 or not thirds[0].ranked:
        return
    column = thirds[0].column(thirds[0].primary)
    # Each line has a colour of its own, and there are only so many that can be told apart.
    colours = dict(zip((entrant.name for entrant in boards[0].ranked), canvas.SERIES, strict=False))
    lines = {
        name: [board.systems.get(name, {}).get(column.name, Cell(None)) for board in thirds]
        for name in [*colours, "constant"]
    }
    lines = {name: cells for name, cells in lines.items() if all(cell.score is not None for cell in cells)}
    if not lines:
        return
    parts = [(wording.heading(column), lines)]
    if "constant" in lines:
        leads = {name: [_minus(board, column.name, name, "constant") for board in thirds] for name in lines}
        parts.append((f"{column.label} minus constant's", leads))

    panels = [canvas.panel(240, left=36, right=canvas.width_of(*map(short, lines)) + 12) for _ in parts]
    for axes, (title, cells_of) in zip(panels, parts, strict=True):
        ends = []
        for index, (name, cells) in enumerate(cells_of.items()):
            score, low, high = spread(cells)
            x = np.arange(len(thirds)) + 0.22 * ((index + 0.5) / len(cells_of) - 0.5)
            colour = colours.get(name, INK)
            axes.plot(x, score, "o-" if name in colours else "s--", color=colour, markersize=3.5)
            axes.vlines(x, low, high, colour, linewidth=1, alpha=0.5)
            ends.append((name, score[-1], colour))
        axes.set(title=title, xlabel="Perplexity of the references")
        axes.set_xticks(range(len(thirds)), [board.test_set.removeprefix("test-") for board in thirds])
        axes.grid(axis="y")
        label_ends(axes, ends)
    caption = (
        "The sets differ in more than difficulty, so even the fixed text of the constant control scores differently "
        "on them. Compare systems within a set. Bars are 95% intervals."
    )
    caption += f" Only the first {len(colours)} systems are shown." if len(colours) < len(boards[0].ranked) else ""
    yield Chart("difficulty", f"{column.label} from predictable references to surprising ones", caption, panels)


def curves(runs: Sequence[RunRecord]) -> Iterator[Chart]:
    """A chart for each kind of curve that runs recorded, with a panel for each system and a line for each seed."""
    kinds: dict[str, dict[tuple[str, str], list[RunRecord]]] = {}
    for run in sorted(runs, key=lambda run: (run.name, run.seed)):
        for kind, points in run.curves.items():
            values = list(points[0])[1:] if points else []
            # The training and development values of one thing share a panel, which is named after the curve.
            for label in [kind] if {"train", "dev"} & set(values) else values:
                kinds.setdefault(kind, {}).setdefault((run.name, label), []).append(run)
    for kind, every in sorted(kinds.items()):
        parts = dict(list(every.items())[:_MOST_PANELS])
        panels = [canvas.panel(110 if len(parts) > 2 else 200) for _ in parts]
        for axes, ((name, label), seeds) in zip(panels, parts.items(), strict=True):
            x = next(iter(seeds[0].curves[kind][0]))
            axes.set(title=short(name), xlabel=_words(x), ylabel=_words(label))
            for run in seeds:
                for value in dict.fromkeys([label, "train", "dev"]):
                    _curve(
                        axes, [(p[x], p[value]) for p in run.curves[kind] if x in p and value in p], value == "train"
                    )
                if kind == "topic search" and isinstance(chosen := run.facts.get("topics"), int):
                    axes.axvline(chosen, color=ORANGE, linewidth=1)
        key = []
        if kind == "topic search":
            key = [("| the number chosen", ORANGE)]
        elif any(label == kind for _, label in parts):
            key = [("– – training", MUTED), ("— development", BLUE)]
        title, caption = _CURVES.get(kind, (_words(kind), "As recorded while training, with a line for each seed."))
        caption += f" Only the first {len(parts)} are shown." * (len(parts) < len(every))
        yield Chart(kind, title, caption, panels, key)


def sweep(found: Sweep) -> Iterator[Chart]:
    board = found.board
    values = [value for value in found.values if f"{found.key}={shown(value)}" in board.systems]
    numeric = all(isinstance(value, int | float) and not isinstance(value, bool) for value in values)
    values = sorted(values) if numeric else values
    rows = [board.systems[f"{found.key}={shown(value)}"] for value in values]
    columns = [column for column in shown_columns(board) if any(row[column.name].score is not None for row in rows)]
    if not columns:
        return
    x = values if numeric else range(len(values))
    panels = [canvas.panel(90, width=HALF_WIDTH, left=40) for _ in columns]
    for axes, column in zip(panels, columns, strict=True):
        score, low, high = spread([row[column.name] for row in rows])
        colour = MUTED if column.direction == "descriptive" else BLUE
        axes.vlines(x, low, high, colour, linewidth=1, alpha=0.6)
        axes.plot(x, score, "o-" if numeric else "o", color=colour, markersize=3.5)
        axes.set(title=short(wording.heading(column)), xlabel=short(found.key))
        axes.margins(x=0.1)
        axes.grid(axis="y")
        if not numeric:
            axes.set_xticks(x, [short(shown(value)) for value in values], size=8)
    title = f"{found.system} as {found.key} varies"
    yield Chart(f"sweep {found.system} {found.key}", title, "On the development set, with 95% intervals.", panels)


def sentiment_boxes(board: Board, load: Callable[[str], Items]) -> dict[str, Boxes]:
    if not board.ranked or all(column.name != "sentiment" for column in board.columns):
        return {}
    items = load(board.test_set)
    ratings = [example.input.fields.get("rating") for example in items.examples]
    if not all(isinstance(rating, int | float) for rating in ratings) or len(set(ratings)) > 11:
        return {}
    given, found = np.array(ratings, dtype=float), {}
    for name in ("human", *(entrant.name for entrant in board.ranked)):
        if (scores := items.scores.get(name, {}).get("sentiment")) is not None:
            known = ~np.isnan(scores)
            found[name] = [
                (level, *np.percentile(scores[known & (given == level)], [5, 25, 50, 75, 95]).round(4).tolist())
                for level in np.unique(given[known]).tolist()
            ]
    return found


def sentiment(board: Board, boxes: Mapping[str, Boxes]) -> Iterator[Chart]:
    names = [name for name in ("human", *(entrant.name for entrant in board.ranked)) if boxes.get(name)][:_MOST_PANELS]
    if not names:
        return
    given = np.array([box[0] for name in names for box in boxes[name]])
    panels = [canvas.panel(110, width=HALF_WIDTH, left=40) for _ in names]
    for axes, name, colour in zip(panels, names, (ORANGE if name == "human" else BLUE for name in names), strict=True):
        levels, least, lower, median, upper, most = np.array(boxes[name]).T
        axes.vlines(levels, least, most, colour, linewidth=1)
        axes.vlines(levels, lower, upper, colour, linewidth=11)
        axes.scatter(levels, median, 190, INK, marker="_", linewidths=1.8, zorder=3)
        axes.set(title=short(name), xlabel="Rating", ylabel="Sentiment", xticks=np.unique(given))
        axes.set(ylim=(-1.08, 1.08), yticks=[-1, 0, 1])
        axes.set_xlim(given.min() - 0.6, given.max() + 0.6)
        axes.grid(axis="y")
    caption = (
        "VADER's sentiment of each text, by the rating that was asked for: the median, the middle half, and the 5th "
        "to the 95th percentile. The panel named human shows reviews that people wrote."
    )
    caption += f" Only the first {len(names)} are shown." * (len(names) == _MOST_PANELS < len(boxes))
    yield Chart("sentiment", "Sentiment by rating", caption, panels)


def _minus(board: Board, metric: str, name: str, other: str) -> Cell:
    if not (pair := board.pair(metric, name, other)):
        return Cell((board.systems[name][metric].score or 0) - (board.systems[other][metric].score or 0))
    return (
        Cell(pair.difference, pair.low, pair.high) if pair.a == name else Cell(-pair.difference, -pair.high, -pair.low)
    )


def _curve(axes: Axes, points: Sequence[tuple[float, float]], training: bool) -> None:
    x, y = np.array(sorted(points)).reshape(-1, 2).T
    style = ("o" if len(points) <= 20 else "") + ("--" if training else "-")
    axes.plot(x, y, style, color=MUTED if training else BLUE, markersize=3)
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1, steps=[1, 2, 5, 10]))
    axes.grid(axis="y", visible=True)


def _words(name: str) -> str:
    return short(name).replace("_", " ").capitalize()
