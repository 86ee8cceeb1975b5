"""The sentences under every board, whatever its task."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from nlgbench.api.board import FEWEST_CLUSTERS, Board
from nlgbench.formats.wording import who
from nlgbench.statistics.measured import Measured

_GAIN = "input_gain"


def notes(board: Board, ranked: Sequence[Measured]) -> Iterator[str]:
    yield from dict.fromkeys(column.note for column in board.columns if column.note)
    if board.clusters < FEWEST_CLUSTERS:
        yield (
            f"No marks are given and no ranks are separated: a test needs at least {FEWEST_CLUSTERS} "
            f"{board.cluster_name} to be trusted, and this set has {board.clusters}."
        )
    single = [row.entrant.name for row in ranked if max(map(len, row.counts.values()), default=1) == 1]
    if len(single) == len(ranked) > 1:
        yield (
            "With one seed for each system, this compares these outputs, not the architectures: "
            "training again could change the order."
        )
    elif single and len(ranked) > 1:
        yield f"One seed only: {', '.join(single)}. For these the board compares the outputs, not the architectures."
    if gains := board.beat_chance(_GAIN):
        subject = who([name for name, real in gains.items() if real], "gains", "gain")
        unmeasured = " Systems that give no probabilities are not tested." * (len(gains) < len(ranked))
        yield f"{subject} significantly from the input: a reference is likelier with its own input.{unmeasured}"
