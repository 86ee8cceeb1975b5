"""Names for a plot's points and lines, placed where none can be read as another's."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from nlgbench import Array
from nlgbench_leaderboard.plots.canvas import FONT, PAPER, short, width_of

#: Where a label may start, as offsets from its point: in rings, of which the first needs no leader line.
_RADII = np.array([7, 18, 28, 40, 55, 75, 100])
_ANGLES = np.radians(np.arange(0, 360, 15))
_OFFSETS = (_RADII[:, None, None] * np.stack([np.cos(_ANGLES), np.sin(_ANGLES)], axis=1)).reshape(-1, 2)
_DISTANCES = np.repeat(_RADII, len(_ANGLES))
_HAS_LEADER = np.repeat(np.arange(len(_RADII)) > 0, len(_ANGLES))
#: A label with no leader line keeps this far from every other point.
_CLEARANCE = 13
#: Widens a box, so that two labels on one line do not read as one.
_SPACING = np.array([-6, 0, 6, 0])


def label_points(axes: Axes, points: Sequence[tuple[str, float, float, str]], bars: Array, most: int) -> None:
    """Name the first `most` of (name, x, y, colour), off the `bars` (bars, 2 ends, 2).

    A dotted leader line joins a label to its point, unless no other point is near.
    """
    axes.autoscale_view()
    to_points, to_data = axes.transData.transform, axes.transData.inverted().transform
    spots = to_points([(x, y) for _, x, y, _ in points])
    sizes = np.array([(width_of(short(name)), FONT + 1) for name, *_ in points[:most]])
    frame = axes.bbox.get_points().ravel()
    places = place_labels(spots, sizes, to_points(bars.reshape(-1, 2)).reshape(-1, 2, 2), frame)
    for (name, x, y, colour), spot, (offset, box) in zip(points, spots, places, strict=False):
        if np.hypot(*offset) > _RADII[0] + 1:
            line = np.array([(x, y), to_data(spot + offset)]).T
            axes.plot(*line, color=colour, linewidth=0.8, linestyle=(0, (1, 1.5)), scalex=False, scaley=False)
        # Readers' fonts are narrower than the measured one, so the text holds to the side nearest its point.
        side = int(np.sign(round(offset[0])))
        across, align = {1: (box[0], "left"), 0: ((box[0] + box[2]) / 2, "center"), -1: (box[2], "right")}[side]
        anchor_x, anchor_y = to_data((across, (box[1] + box[3]) / 2))
        backing = {"facecolor": PAPER, "linewidth": 0, "pad": 0}
        axes.text(anchor_x, anchor_y, short(name), color=colour, ha=align, va="center", bbox=backing, zorder=2.5)


def place_labels(spots: Array, sizes: Array, bars: Array, frame: Array) -> list[tuple[Array, Array]]:
    """For each of `sizes`, the offset at which its label starts, and the label's box (left, bottom, right, top).

    The most crowded spots choose first. Each takes its nearest place, where every fault counts as a long way.
    """
    on_bars = np.concatenate([np.empty((0, 2)), *(_along(*bar) for bar in bars)])
    on_leaders, taken = np.empty((0, 2)), np.empty((0, 4))
    crowding = (1 / (1 + np.linalg.norm(spots[:, None] - spots, axis=2))).sum(axis=1)
    places = {}
    for index in np.argsort(-crowding[: len(sizes)], kind="stable"):
        spot, others = spots[index], np.delete(spots, index, axis=0)
        boxes = _candidate_boxes(spot, sizes[index])  # (places, 4)
        leaders = spot + _OFFSETS[:, None] * np.linspace(0.2, 1, 20)[:, None]  # (places, steps, 2)

        outside = (boxes[:, :2] < frame[:2]).any(axis=1) | (boxes[:, 2:] > frame[2:]).any(axis=1)
        covering = _touch(boxes + _SPACING, taken, 1) | _touch(boxes, spots, 4) | _touch(boxes, on_leaders, 1)
        covering |= _HAS_LEADER & _leader_touches(leaders, taken, 1)
        ambiguous = np.where(_HAS_LEADER, _leader_touches(leaders, others, 4), _touch(boxes, others, _CLEARANCE))
        crossing = _HAS_LEADER & _leader_touches(leaders, on_leaders[::2], 2)
        struck = _touch(boxes, on_bars, 1)
        steepness = abs(_OFFSETS[:, 1]) / _DISTANCES  # within a ring, a label reads best beside its point
        faults = 60 * crossing + 120 * struck + 150 * ambiguous + 1000 * covering + 2000 * outside
        best = np.argmin(_DISTANCES + 3 * steepness + faults)

        places[index] = _OFFSETS[best], boxes[best]
        taken = np.vstack([taken, boxes[best]])
        if _HAS_LEADER[best]:
            on_leaders = np.vstack([on_leaders, _along(spot, spot + _OFFSETS[best])])
    return [places[index] for index in range(len(sizes))]


def _candidate_boxes(spot: Array, size: Array) -> Array:
    """A label runs sideways from its offset, away from the spot. At a steep offset it also stands above or below."""
    across, up = _OFFSETS.T
    away = np.stack([np.sign(across.round()), np.where(abs(across) < abs(up), np.sign(up), 0)], axis=1)
    centres = spot + _OFFSETS + away * size / 2
    return np.hstack([centres - size / 2, centres + size / 2])


def _along(start: Array, end: Array) -> Array:
    """Points on a line, close enough that no label fits between two."""
    return np.linspace(start, end, 2 + int(np.linalg.norm(end - start) / 3))


def _touch(boxes: Array, obstacles: Array, gap: float) -> NDArray[np.bool_]:
    """Whether each box comes within `gap` of any obstacle. Either may be points (n, 2) or boxes (n, 4)."""
    left, bottom, right, top = (boxes[:, [side]] for side in (0, 1, -2, -1))
    across = (left - gap < obstacles[:, -2]) & (obstacles[:, 0] < right + gap)
    return np.count_nonzero(across & (bottom - gap < obstacles[:, -1]) & (obstacles[:, 1] < top + gap), axis=1) > 0


def _leader_touches(leaders: Array, obstacles: Array, gap: float) -> NDArray[np.bool_]:
    return _touch(leaders.reshape(-1, 2), obstacles, gap).reshape(len(leaders), -1).sum(axis=1) > 0


def label_ends(axes: Axes, ends: Sequence[tuple[str, float, str]]) -> None:
    """Name each line (name, its last y, colour) in the right margin, moved apart where they would touch."""
    low, high = axes.get_ylim()
    step = min((FONT + 1.5) / axes.bbox.height, 1 / len(ends))
    ends = sorted(ends, key=lambda end: end[1])
    heights: list[float] = []
    for index, (_, y, _) in enumerate(ends):
        wanted = max((y - low) / (high - low), heights[-1] + step if heights else 0)
        heights.append(min(wanted, 1 - step * (len(ends) - 1 - index)))
    for (name, _, colour), height in zip(ends, heights, strict=True):
        axes.text(1.03, height, short(name), color=colour, va="center", transform=axes.transAxes)
