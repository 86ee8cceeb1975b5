"""Plots of a dataset's main board."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from math import ceil

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from nlgbench import Board, Cell
from nlgbench.formats import wording
from nlgbench.formats.layout import shown_columns
from nlgbench_leaderboard.plots import canvas
from nlgbench_leaderboard.plots.canvas import BLUE, FAINT, INK, MUTED, ORANGE, PAPER, Chart, short

_ROW = 14.5
#: More rows than this cannot be read in a square of names, or as labels of points.
_MOST_NAMES = 40


def intervals(board: Board) -> Iterator[Chart]:
    columns = [column for column in shown_columns(board) if any(_cells(board, column.name).values())]
    columns = [column for column in columns if column.direction != "descriptive"]
    if not columns:
        return
    controls = {entrant.name for entrant in board.controls}
    rows = {e.name: index + 0.6 * (e.name in controls) for index, e in enumerate(board.entrants)}
    bottom = max(rows.values()) + 0.7
    left = canvas.width_of(*map(short, rows)) + 6
    figure, panels = canvas.panels(len(columns), 4, _ROW * (bottom + 0.7), left=left, gap=20, below=24)
    across = ceil(len(columns) / ceil(len(columns) / 4))
    for index, (axes, column) in enumerate(zip(panels, columns, strict=True)):
        axes.set(title=short(wording.heading(column)), ylim=(bottom, -0.7), yticks=[])
        axes.spines.left.set_visible(False)
        stripes = list(rows.values())[::2]
        axes.hlines(stripes, 0, 1, FAINT, linewidth=_ROW, transform=axes.get_yaxis_transform(), zorder=0)
        cells = _cells(board, column.name)
        colours = {n: ORANGE if n in controls else BLUE if board.leads(n, column.name) else MUTED for n in cells}
        places = [rows[name] for name in cells]
        score, low, high = spread(list(cells.values()))
        axes.hlines(places, low, high, list(colours.values()), linewidth=1.6)
        axes.scatter(score, places, 20, list(colours.values()), linewidths=0, zorder=3)
        axes.margins(x=0.06)
        for name, y in rows.items() if index % across == 0 else ():
            colour = ORANGE if name in controls else INK
            axes.text(
                -0.03, y, short(name), color=colour, ha="right", va="center", transform=axes.get_yaxis_transform()
            )
    canvas.key(figure, ("● no system is significantly better", BLUE), *[("● control", ORANGE)] * bool(controls))
    caption = (
        "Intervals are for one system at a time. Two that overlap can still differ significantly, "
        "because the tests compare systems on the same items."
    )
    yield Chart("scores", "Scores with 95% intervals", caption, figure)


def wins(board: Board) -> Iterator[Chart]:
    column = board.column(board.primary)
    names = [e.name for e in board.ranked if board.systems[e.name][column.name].rank][:_MOST_NAMES]
    place, count = {name: index for index, name in enumerate(names)}, len(names)
    if count < 2:
        return
    left = canvas.width_of(*map(short, names)) + 6
    room = canvas.WIDTH - 2 * canvas.MARGIN - left
    slanted = count * left > room
    width = min(130, (room - 0.6 * left * slanted) / count)
    height = min(26, max(14, 0.8 * width))
    layout = {"left": left, "right": room - width * count, "above": 14 + (0.75 * left if slanted else 14), "below": 10}
    figure, (axes,) = canvas.panels(1, 1, height * count, **layout)
    axes.set(xlim=(0, count), ylim=(count, 0))
    axes.set_axis_off()

    fills = np.full((count, count), PAPER)
    pairs = [pair for pair in board.pairs if pair.metric == column.name and {pair.a, pair.b} <= place.keys()]
    # As many decimals as fit in a square.
    widest = max((abs(pair.difference) for pair in pairs), default=0)
    fitting = [d for d in range(column.decimals + 1) if 4.4 * len(f"{widest:+.{d}f}") <= width - 3]
    size = 9 if width > 40 else 7.5
    for pair in pairs:
        better, worse = column.order(pair)
        real = board.significant(pair)
        fills[place[better], place[worse]] = canvas.PALE_BLUE if real else FAINT
        fills[place[worse], place[better]] = canvas.PALE_ORANGE if real else FAINT
        for row, other, gap in [(pair.a, pair.b, pair.difference), (pair.b, pair.a, -pair.difference)] * bool(fitting):
            text = f"{gap:+.{fitting[-1]}f}".replace("-", "−")
            style = {"size": size, "color": INK if real else MUTED, "ha": "center", "va": "center_baseline"}
            axes.text(place[other] + 0.5, place[row] + 0.5, text, style)
    axes.pcolormesh(np.zeros((count, count)), edgecolors=PAPER, linewidth=1.5).set(array=None, facecolor=fills.ravel())
    for name, index in place.items():
        axes.text(-5 / width, index + 0.5, short(name), ha="right", va="center")
        style = {"rotation": 45, "rotation_mode": "anchor"} if slanted else {"ha": "center"}
        axes.text(index + 0.5, -5 / height, short(name), style)
    canvas.key(figure, ("■ row is better", BLUE), ("■ row is worse", ORANGE), ("■ not significant", MUTED))
    caption = f"The row's {column.label} minus the column's, coloured where p < 0.05 after Holm's correction."
    caption += f" Only the first {count} systems are shown." if count == _MOST_NAMES < len(board.ranked) else ""
    yield Chart("wins", f"Who beats whom on {column.label}", caption, figure)


def specificity(board: Board) -> Iterator[Chart]:
    across, up = _cells(board, "bleu"), _cells(board, "specificity")
    if not (names := [name for name in across if name in up]):
        return
    x, y = board.column("bleu"), board.column("specificity")
    figure, (axes,) = canvas.panels(1, 1, 300, above=10)
    axes.set(xlabel=x.label, ylabel=f"{y.label} (%)")
    if y.chance is not None:
        axes.axhline(y.chance, color=MUTED, linewidth=0.8, linestyle=(0, (4, 3)))
    _scatter(axes, board, {name: (across[name], up[name]) for name in names})
    caption = (
        f"A text that suits any input can score well on {x.label}. Specificity asks whether it fits its own input. "
        f"Bars are 95% intervals{'' if y.chance is None else ', and the dashed line is chance'}."
    )
    yield Chart("specificity", f"Specificity against {x.label}", caption, figure)


def cost(board: Board) -> Iterator[Chart]:
    column, cells = board.column(board.primary), _cells(board, board.primary)
    trained = [entrant for entrant in board.ranked if entrant.train_seconds and entrant.name in cells]
    if len(trained) < 2:
        return
    figure, (axes,) = canvas.panels(1, 1, 280, above=10)
    seconds = [entrant.train_seconds or 0 for entrant in trained]
    unit, size = ("hours", 3600) if max(seconds) > 10_000 else ("minutes", 60) if max(seconds) > 300 else ("seconds", 1)
    axes.set(xlabel=f"Training time in {unit}", ylabel=column.label + ", lower is better" * (column.sign < 0))
    if max(seconds) > 10 * min(seconds):
        axes.set(xscale="log", xlabel=f"Training time in {unit}, on a logarithmic scale")
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 3) if max(seconds) < 1000 * min(seconds) else (1,)))
        axes.xaxis.set_minor_locator(NullLocator())
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,g}" if value >= 0 else ""))
    _scatter(
        axes, board, {e.name: (Cell(time / size), cells[e.name]) for e, time in zip(trained, seconds, strict=True)}
    )
    caption = "Time is for one seed, on the hardware of that run. Bars are 95% intervals."
    yield Chart("cost", "Quality against training cost", caption, figure)


def spread(cells: Sequence[Cell]) -> np.ndarray:
    """Scores, lows and highs (3, cells). An undefined score is NaN, and one with no interval has one of no width."""
    rows = [(cell.score,) * 3 if cell.low is None else (cell.score, cell.low, cell.high) for cell in cells]
    return np.array(rows, dtype=float).T


def _cells(board: Board, metric: str) -> dict[str, Cell]:
    cells = {entrant.name: board.systems[entrant.name].get(metric) for entrant in board.entrants}
    return {name: cell for name, cell in cells.items() if cell and cell.score is not None}


def _scatter(axes: Axes, board: Board, points: Mapping[str, tuple[Cell, Cell]]) -> None:
    controls = {entrant.name for entrant in board.controls}
    colours = [ORANGE if name in controls else BLUE for name in points]
    (x, left, right), (y, low, high) = (spread(cells) for cells in zip(*points.values(), strict=True))
    axes.hlines(y, left, right, colours, linewidth=1, alpha=0.4)
    axes.vlines(x, low, high, colours, linewidth=1, alpha=0.4)
    axes.scatter(x, y, 34, colours, edgecolors=PAPER, linewidths=0.6, zorder=3)
    axes.margins(0.1)
    axes.grid()
    inks = [ORANGE if name in controls else INK for name in points]
    canvas.label_points(axes, list(zip(points, x, y, inks, strict=True))[:_MOST_NAMES])
    if controls & points.keys():
        canvas.key(axes.figure, ("● system", BLUE), ("● control", ORANGE))
