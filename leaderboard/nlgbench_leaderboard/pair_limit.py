"""Which comparisons a large board's files keep. Their number grows with the square of the rows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from nlgbench import Board

#: For all of a dataset's boards. A pair takes about 250 bytes in boards.json.
MOST_PAIRS = 30_000
#: The page's table of who beats whom has so many systems.
_IN_TABLE_OF_WINS = 60


def with_fewer_pairs(boards: Sequence[Board], most: int = MOST_PAIRS) -> list[Board]:
    """The pairs that the pages cite, and then those of rows that stand ever further apart, while they fit."""
    if sum(len(board.pairs) for board in boards) <= most:
        return list(boards)
    distances = list(map(_distances, boards))
    reach = max(int(np.searchsorted(np.bincount(np.concatenate(distances)).cumsum(), most, "right")) - 1, 1)
    note = (
        "Marks and ranks come from all the pairs of rows. To stay small, these files compare each row only with the "
        f"leader and with those within {reach} {'place' if reach == 1 else 'places'} of it; on the primary metric, "
        f"also with the baseline and the controls, and the first {_IN_TABLE_OF_WINS} with each other."
    )
    return [
        replace(board, pairs=[board.pairs[at] for at in np.flatnonzero(own <= reach)], notes=[*board.notes, note])
        if own.max(initial=0) > reach
        else board
        for board, own in zip(boards, distances, strict=True)
    ]


def _distances(board: Board) -> NDArray[np.intp]:
    """How many places apart each pair's rows stand; 0 for a pair that is always kept."""
    place = {entrant.name: index for index, entrant in enumerate(board.entrants)}
    a = np.array([place[pair.a] for pair in board.pairs], dtype=np.intp)
    b = np.array([place[pair.b] for pair in board.pairs], dtype=np.intp)
    primary = np.array([pair.metric == board.primary for pair in board.pairs], dtype=bool)
    first, last, baseline = np.minimum(a, b), np.maximum(a, b), place.get(board.baseline or "", 0)
    cited = (last < _IN_TABLE_OF_WINS) | (last >= len(board.ranked)) | (a == baseline) | (b == baseline)
    return np.where((first == 0) | (primary & cited), 0, last - first)
