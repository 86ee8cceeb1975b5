"""What all plots share: colours, text, and panels narrow enough for a phone."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path
from matplotlib.ticker import MaxNLocator

from nlgbench.formats.document import one_line

PAPER, INK, MUTED, RULE, FAINT = "#ffffff", "#1f2328", "#59636e", "#c8d1da", "#eef1f4"
BLUE, ORANGE, PALE_BLUE, PALE_ORANGE = "#0969da", "#bc4c00", "#8fc3fb", "#ffd2a8"
SERIES = (BLUE, "#1a7f37", "#8250df", "#cf222e", "#0b8a96", "#9a6700", "#bf3989", "#57606a")
DARK = dict(
    zip(
        (PAPER, INK, MUTED, RULE, FAINT, ORANGE, PALE_BLUE, PALE_ORANGE, *SERIES),
        ("#0d1117", "#e6edf3", "#9ba5b0", "#3d444d", "#1c222b", "#f0883e", "#1f5aa8", "#6b3a12",
         "#58a6ff", "#3fb950", "#bc8cff", "#ff7b72", "#39c5cf", "#d9b12c", "#f778ba", "#adb7c2"),
        strict=True,
    )
)  # fmt: skip

#: Lengths are in points. A panel of this width can be read on a phone, so the web page only has to let panels flow.
WIDTH = 330
HALF_WIDTH = WIDTH // 2
FONT = 10
STYLE = {
    "axes.axisbelow": True,
    "axes.edgecolor": RULE,
    "axes.facecolor": "none",
    "axes.formatter.useoffset": False,
    "axes.labelcolor": MUTED,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": FONT + 0.5,
    "axes.titleweight": "bold",
    "axes.titley": 1.0,
    "font.size": FONT,
    "grid.color": FAINT,
    "lines.linewidth": 1.5,
    "lines.markersize": 4.5,
    "svg.fonttype": "none",
    "svg.hashsalt": "nlgbench",
    "text.color": INK,
    "text.parse_math": False,
    "xtick.color": RULE,
    "xtick.labelcolor": MUTED,
    "ytick.color": RULE,
    "ytick.labelcolor": MUTED,
}
_LONGEST_NAME = 28


@dataclass(frozen=True)
class Chart:
    """Drawn panels. `name` names their file, and each entry of `key` is words in the colour that they explain."""

    name: str
    title: str
    caption: str
    panels: Sequence[Axes]
    key: Sequence[tuple[str, str]] = ()


def short(name: str) -> str:
    """A name that fits a plot. Variants tend to differ at the end, so the middle goes."""
    name, half = one_line(name), _LONGEST_NAME // 2
    return name if len(name) <= _LONGEST_NAME else f"{name[: half - 1]}…{name[-half:]}"


def width_of(*texts: str) -> float:
    return max(map(_width, texts))


@cache
def _width(text: str) -> float:
    return text_to_path.get_text_width_height_descent(text, FontProperties(size=FONT), ismath=False)[0]


def panel(
    height: float, *, width: float = WIDTH, left: float = 50, right: float = 14, above: float = 26, below: float = 40
) -> Axes:
    """Axes in a figure of their own, with fixed margins. Matplotlib's layout engines would triple the time to draw."""
    inner, total = width - left - right, above + height + below
    figure = Figure(figsize=(width / 72, total / 72), dpi=72, facecolor=PAPER)
    axes = figure.add_axes((left / width, below / total, inner / width, height / total))
    axes.xaxis.set_major_locator(MaxNLocator(max(3, min(7, int(inner / 45))), steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_locator(MaxNLocator(max(3, min(6, int(height / 28))), steps=[1, 2, 5, 10]))
    return axes
