"""Panels as SVG: each alone for the web page, or together under their title for a file."""

from __future__ import annotations

import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from nlgbench.formats.document import one_line
from nlgbench_leaderboard.plots.canvas import DARK, FONT, INK, MUTED, PAPER, WIDTH, width_of

_FONTS = "Helvetica, Arial, sans-serif"
_MARGIN = 10
#: How much wider the title's bold type is.
_TITLE_SCALE = 1.5


@dataclass(frozen=True)
class Panel:
    """`shapes` are SVG elements in the light theme's colours. Lengths are in points."""

    title: str
    shapes: str
    width: float
    height: float

    @classmethod
    def of(cls, axes: Axes) -> Panel:
        figure, buffer = axes.figure, io.StringIO()
        assert isinstance(figure, Figure)
        figure.savefig(buffer, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
        svg = buffer.getvalue()
        shapes = re.sub(r"\n *", "\n", svg[svg.index("</defs>") + len("</defs>") : svg.rindex("</svg>")])
        # The layout is measured in matplotlib's own font, the same on every machine. Readers' fonts are narrower.
        shapes = re.sub(r"'DejaVu Sans'[^\";]*sans-serif", _FONTS, shapes)
        return cls(axes.get_title(), shapes, round(figure.bbox.width, 1), round(figure.bbox.height, 1))

    @property
    def svg(self) -> str:
        return _document(self.shapes, self.width, self.height)


def sheet(title: str, subtitle: str, key: Sequence[tuple[str, str]], panels: Sequence[Panel]) -> str:
    """The panels in rows of two full widths, under their title and key."""
    spans = "".join(f'<tspan style="fill: {colour}">{escape(words)}\u2003</tspan>' for words, colour in key)
    lines = [
        (escape(one_line(title)), f"fill: {INK}; font: bold {FONT + 3}px {_FONTS}"),
        (escape(one_line(subtitle)), f"fill: {MUTED}; font: {FONT}px {_FONTS}"),
        *([(spans, f"font: {FONT}px {_FONTS}")] if key else []),
    ]
    parts = [f'<text x="{_MARGIN}" y="{21 + 15 * n}" style="{style}">{t}</text>' for n, (t, style) in enumerate(lines)]
    key_width = sum(width_of(words) + FONT for words, _ in key)
    width = 2 * _MARGIN + max(_TITLE_SCALE * width_of(one_line(title)), width_of(one_line(subtitle)), key_width)
    x, y = 0.0, 12.0 + 15 * len(lines)
    bottom = y
    for panel in panels:
        if x and x + panel.width > 2 * WIDTH:
            x, y = 0, bottom
        parts.append(f'<g transform="translate({x:g} {y:g})">{panel.shapes}</g>')
        x += panel.width
        width, bottom = max(width, x), max(bottom, y + panel.height)
    return _document("\n".join(parts), width, bottom)


def _document(shapes: str, width: float, height: float) -> str:
    """An SVG with its own background, which turns dark where the reader's theme is."""
    shapes = f'<rect width="100%" height="100%" style="fill: {PAPER}"/>\n{shapes}'
    dark = "".join(
        f'[style*="{part}: {light}"]{{{part}:{colour}!important}}'
        for light, colour in DARK.items()
        for part in ("fill", "stroke")
        if f"{part}: {light}" in shapes
    )
    return (
        '<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" '
        f'width="{width:g}pt" height="{height:g}pt" viewBox="0 0 {width:g} {height:g}">\n'
        f"<style>*{{stroke-linejoin:round}}@media (prefers-color-scheme: dark){{{dark}}}</style>\n{shapes}\n</svg>\n"
    )
