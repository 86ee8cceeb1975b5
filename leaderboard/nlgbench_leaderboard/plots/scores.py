"""Plots of one board's scores."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from nlgbench import Board, Cell, MetricColumn
from nlgbench.formats import wording
from nlgbench.formats.layout import shown_columns
from nlgbench_leaderboard.plots import canvas
from nlgbench_leaderboard.plots.canvas import BLUE, FAINT, INK, MUTED, ORANGE, PAPER, Chart, short
from nlgbench_leaderboard.plots.labels import label_points

WINS_KEY = [("■ row is better", BLUE), ("■ row is worse", ORANGE), ("■ not significant", MUTED)]
_ROW = 14.5
#: More systems than this cannot be read in a square of differences, or as labels of points.
_MOST_NAMES = 20
_MOST_INTERVALS = 40
_DIFFERENCE_FONT = 8.5


def intervals(board: Board) -> Iterator[Chart]:
    columns = [c for c in shown_columns(board) if c.direction != "descriptive" and _cells(board, c.name)]
    if not columns:
        return
    key = [("● the best score", BLUE)] + ([("● control", ORANGE)] if board.controls else [])
    caption = (
        "Intervals are for one system at a time. Two that overlap can still differ significantly, "
        "because the tests compare systems on the same items."
    )
    caption += _cut(_MOST_INTERVALS, len(board.ranked), "are shown")
    shown = replace(board, entrants=[*board.ranked[:_MOST_INTERVALS], *board.controls[:_MOST_INTERVALS]])
    panels = [_intervals(shown, column) for column in columns if _cells(shown, column.name)]
    if panels:
        yield Chart("scores", "Scores with 95% intervals", caption, panels, key)


def _intervals(board: Board, column: MetricColumn) -> Axes:
    controls = {entrant.name for entrant in board.controls}
    rows = {e.name: index + 0.6 * (e.name in controls) for index, e in enumerate(board.entrants)}
    bottom = max(rows.values()) + 0.7
    axes = canvas.panel(_ROW * (bottom + 0.7), left=canvas.width_of(*map(short, rows)) + 12, below=24)
    axes.set(title=short(wording.heading(column)), ylim=(bottom, -0.7), yticks=[])
    axes.spines.left.set_visible(False)
    by_row = axes.get_yaxis_transform()
    axes.hlines(list(rows.values())[::2], 0, 1, FAINT, linewidth=_ROW, transform=by_row, zorder=0)
    cells = _cells(board, column.name)
    best = board.best(column.name)
    colours = [ORANGE if name in controls else BLUE if name in best else MUTED for name in cells]
    heights = [rows[name] for name in cells]
    score, low, high = spread(list(cells.values()))
    axes.hlines(heights, low, high, colours, linewidth=1.6)
    axes.scatter(score, heights, 20, colours, linewidths=0, zorder=3)
    axes.margins(x=0.06)
    for name, y in rows.items():
        colour = ORANGE if name in controls else INK
        axes.text(-0.025, y, short(name), color=colour, ha="right", va="center", transform=by_row)
    return axes


def wins(board: Board) -> Iterator[Chart]:
    column = board.column(board.primary)
    names = [e.name for e in board.ranked if board.systems[e.name][column.name].rank][:_MOST_NAMES]
    index_of, count = {name: index for index, name in enumerate(names)}, len(names)
    pairs = [pair for pair in board.pairs if pair.metric == column.name and {pair.a, pair.b} <= index_of.keys()]
    if not pairs:
        return
    name_width = canvas.width_of(*map(short, names)) + 12
    slanted = count > 4
    widest = canvas.width_of(f"{max(abs(pair.difference) for pair in pairs):+.{column.decimals}f}")
    width = max(widest * _DIFFERENCE_FONT / canvas.FONT + 5, 28 if slanted else name_width)
    height, overhang = 20, 0.7 * name_width if slanted else 14
    total = name_width + width * count + overhang
    axes = canvas.panel(height * count, width=total, left=name_width, right=overhang, above=12 + overhang, below=10)
    axes.set(xlim=(0, count), ylim=(count, 0))
    axes.set_axis_off()

    fills = np.full((count, count), PAPER)
    for pair in pairs:
        better, worse = (index_of[name] for name in column.order(pair))
        real = board.significant(pair)
        fills[better, worse], fills[worse, better] = (canvas.PALE_BLUE, canvas.PALE_ORANGE) if real else (FAINT, FAINT)
        style = {"size": _DIFFERENCE_FONT, "color": INK if real else MUTED, "ha": "center", "va": "center_baseline"}
        for row, other, difference in [(pair.a, pair.b, pair.difference), (pair.b, pair.a, -pair.difference)]:
            text = f"{difference:+z.{column.decimals}f}".replace("-", "−")
            axes.text(index_of[other] + 0.5, index_of[row] + 0.5, text, style)
    axes.pcolormesh(np.zeros((count, count)), edgecolors=PAPER, linewidth=1.5).set(array=None, facecolor=fills.ravel())
    for name, index in index_of.items():
        axes.text(-5 / width, index + 0.5, short(name), ha="right", va="center")
        style = {"rotation": 45, "rotation_mode": "anchor"} if slanted else {"ha": "center"}
        axes.text(index + 0.5, -5 / height, short(name), style)
    caption = wins_caption(column) + _cut(count, len(board.ranked), "are shown")
    yield Chart("wins", f"Who beats whom on {column.label}", caption, [axes], WINS_KEY)


def wins_caption(column: MetricColumn) -> str:
    return f"The row's {column.label} minus the column's, coloured where the corrected p is under 0.05."


def specificity(board: Board) -> Iterator[Chart]:
    across, up = _cells(board, "bleu"), _cells(board, "specificity")
    if not (names := [name for name in across if name in up]):
        return
    x, y = board.column("bleu"), board.column("specificity")
    axes = canvas.panel(300, above=10)
    axes.set(xlabel=x.label, ylabel=f"{y.label} (%)")
    if y.chance is not None:
        axes.axhline(y.chance, color=MUTED, linewidth=0.8, linestyle=(0, (4, 3)), zorder=1)
    _scatter(axes, board, {name: (across[name], up[name]) for name in names})
    caption = (
        f"A text that suits any input can score well on {x.label}. Specificity asks whether it fits its own input. "
        f"Bars are 95% intervals{'' if y.chance is None else ', and the dashed line is chance'}."
    )
    caption += _cut(_MOST_NAMES, len(names), "are named")
    key = [("● system", MUTED), ("■ control", ORANGE)] if board.controls else []
    yield Chart("specificity", f"Specificity against {x.label}", caption, [axes], key)


def cost(board: Board) -> Iterator[Chart]:
    column, cells = board.column(board.primary), _cells(board, board.primary)
    seconds = {e.name: e.train_seconds for e in board.ranked if e.train_seconds and e.name in cells}
    if len(seconds) < 2:
        return
    axes = canvas.panel(300, above=10)
    least, most = min(seconds.values()), max(seconds.values())
    unit, size = ("hours", 3600) if most > 10_000 else ("minutes", 60) if most > 300 else ("seconds", 1)
    axes.set(xlabel=f"Training time in {unit}", ylabel=column.label + ", lower is better" * (column.sign < 0))
    if most > 10 * least:
        axes.set(xscale="log", xlabel=f"Training time in {unit}, on a log scale")
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 3) if most < 300 * least else (1,), numticks=6))
        axes.xaxis.set_minor_locator(NullLocator())
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,g}" if value >= 0 else ""))
    _scatter(axes, board, {name: (Cell(time / size), cells[name]) for name, time in seconds.items()})
    caption = "Time is for one seed, on the hardware of that run. Bars are 95% intervals."
    yield Chart("cost", "Quality against training cost", caption + _cut(_MOST_NAMES, len(seconds), "are named"), [axes])


def spread(cells: Sequence[Cell]) -> np.ndarray:
    """Scores, lows and highs (3, cells). An undefined score is NaN, and one with no interval has one of no width."""
    rows = [(cell.score,) * 3 if cell.low is None else (cell.score, cell.low, cell.high) for cell in cells]
    return np.array(rows, dtype=float).T


def _cells(board: Board, metric: str) -> dict[str, Cell]:
    cells = {entrant.name: board.systems[entrant.name].get(metric) for entrant in board.entrants}
    return {name: cell for name, cell in cells.items() if cell and cell.score is not None}


def _cut(shown: int, total: int, outcome: str) -> str:
    return f" Only the first {shown} systems {outcome}." if shown < total else ""


def _scatter(axes: Axes, board: Board, points: Mapping[str, tuple[Cell, Cell]]) -> None:
    """A system's point, bars and label share a colour. Controls are orange squares."""
    colour_of = dict(zip((entrant.name for entrant in board.ranked), cycle(canvas.SERIES)))
    colours = np.array([colour_of.get(name, ORANGE) for name in points])
    (x, left, right), (y, low, high) = (spread(cells) for cells in zip(*points.values(), strict=True))
    axes.hlines(y, left, right, colours.tolist(), linewidth=1, alpha=0.3)
    axes.vlines(x, low, high, colours.tolist(), linewidth=1, alpha=0.3)
    for marker, some in (("o", colours != ORANGE), ("s", colours == ORANGE)):
        axes.scatter(x[some], y[some], 36, colours[some].tolist(), marker=marker, edgecolors=PAPER, lw=0.6, zorder=3)
    axes.margins(0.14)
    bars = np.concatenate([np.array([[left, y], [right, y]]), np.array([[x, low], [x, high]])], axis=2)
    label_points(axes, list(zip(points, x, y, colours, strict=True)), bars.transpose(2, 0, 1), _MOST_NAMES)
