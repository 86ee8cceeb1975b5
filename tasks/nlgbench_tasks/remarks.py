"""The sentences under a board that say what its baselines and controls show."""

from collections.abc import Iterator

from nlgbench import Board
from nlgbench.formats.wording import fixed, listing, who

#: Rows that do not see the input, and what a reader is told about each.
_BLIND = {
    "rating-only": "the same decoder with no product at all",
    "constant": "one fixed text for every input",
}
#: Per cent of repeated words from which outputs are called degenerate. People's reviews have under 1, and small
#: models that sample at a low temperature have about 10.
_DEGENERATE = 25


def remarks(board: Board) -> list[str]:
    """Who is more specific than chance, who beats the rows that ignore the input, and who repeats itself."""
    return [*_specific(board), *_beat_blind(board), *_degenerate(board)]


def _specific(board: Board) -> Iterator[str]:
    if verdicts := board.beat_chance("specificity"):
        yield f"{_winners(verdicts)} significantly more specific than chance ({board.column('specificity').chance:g})."


def _beat_blind(board: Board) -> Iterator[str]:
    label = board.column(board.primary).label
    for rival, about in _BLIND.items():
        if verdicts := board.beat(board.primary, rival):
            yield f"{_winners(verdicts)} significantly better on {label} than {rival}, {about}."


def _degenerate(board: Board) -> Iterator[str]:
    scores = {name: row["repetition"].score for name, row in board.systems.items() if "repetition" in row}
    if flagged := [f"{name} ({fixed(score, 0)}%)" for name, score in scores.items() if (score or 0) >= _DEGENERATE]:
        yield (
            f"Degenerate outputs, in which at least {_DEGENERATE}% of the words repeat the text's own: "
            f"{listing(flagged, most=len(flagged))}. Repeating a fitting word can raise a score, specificity above all."
        )


def _winners(verdicts: dict[str, bool]) -> str:
    return who([name for name, won in verdicts.items() if won])
