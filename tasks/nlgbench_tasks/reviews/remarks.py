"""The sentences under a review board that say what the controls show."""

from collections.abc import Iterator, Sequence

from nlgbench import FEWEST_CLUSTERS, LEVEL, Board
from nlgbench.formats.wording import listing
from nlgbench.statistics import holm


def remarks(board: Board) -> list[str]:
    """Which ranked systems are more specific than chance, and which beat `constant`. A small board gets neither."""
    if board.clusters < FEWEST_CLUSTERS:
        return []
    return [*_specific(board), *_beat_constant(board)]


def _specific(board: Board) -> Iterator[str]:
    cells = {entrant.name: board.systems[entrant.name].get("specificity") for entrant in board.ranked}
    tested = {
        name: (cell.score, cell.p_chance)
        for name, cell in cells.items()
        if cell and cell.score is not None and cell.p_chance is not None
    }
    if not tested:
        return
    chance = board.column("specificity").chance or 0.0
    corrected = holm([p for _, p in tested.values()])
    above = [
        name for (name, (score, _)), p in zip(tested.items(), corrected, strict=True) if score > chance and p < LEVEL
    ]
    yield f"{_subject(above)} significantly more specific than chance ({chance:g})."


def _beat_constant(board: Board) -> Iterator[str]:
    pairs = {e.name: pair for e in board.ranked if (pair := board.pair(board.primary, e.name, "constant"))}
    if not pairs or all(control.name != "constant" for control in board.controls):
        return
    column = board.column(board.primary)
    better = [name for name, pair in pairs.items() if board.significant(pair) and column.order(pair)[0] == name]
    yield f"{_subject(better)} significantly better on {column.label} than constant, one fixed text for every product."


def _subject(names: Sequence[str]) -> str:
    if not names:
        return "No system is"
    if len(names) == 1:
        return f"Only {names[0]} is"
    return f"The systems {listing(names, most=len(names))} are"
