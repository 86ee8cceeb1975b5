"""How well each automatic metric agrees with people."""

from collections.abc import Sequence

import numpy as np
from scipy.stats import spearmanr

from nlgbench import Array, Board, Items, Table
from nlgbench_leaderboard.human.ranking import Ranking, comparable, group_means, numbered
from nlgbench_leaderboard.human.ratings import Rating

#: With fewer points than this, even a perfect rank correlation comes by chance more than one time in twenty.
FEWEST_POINTS = 5


def correlations(judged: Sequence[tuple[Sequence[Rating], Ranking]], board: Board, items: Items) -> Table:
    position = {example.input.id: at for at, example in enumerate(items.examples)}
    header = ["Metric"]
    rows: list[list[str | float | None]] = [[column.label] for column in board.columns]
    for ratings, ranking in judged:
        twice = sum(other.criterion == ranking.criterion for _, other in judged) > 1
        name = f"{ranking.criterion} ({ranking.scale})" if twice else ranking.criterion
        header += [f"{name}: systems", f"{name}: outputs"]
        systems = [s for s in ranking.systems if s.strength is not None] or ranking.systems
        by_system = np.array([s.mean if s.strength is None else s.strength for s in systems])
        keys = [(rating.system, position[rating.item]) for rating in ratings]
        by_output = group_means(comparable(ratings), numbered(keys))
        for row, column in zip(rows, board.columns, strict=True):
            scores = [board.systems[s.system][column.name].score for s in systems]
            own = {system: metrics[column.name] for system, metrics in items.scores.items() if column.name in metrics}
            each = [own[system][at] if system in own else None for system, at in dict.fromkeys(keys)]
            row += [spearman(np.array(scores, float), by_system), spearman(np.array(each, float), by_output)]
    note = (
        "Spearman's ρ. Over systems, the board's score against TrueSkill or z; over outputs, each one's own score "
        f"against its mean rating. A metric where lower is better should be negative. "
        f"It needs {FEWEST_POINTS} points."
    )
    return Table("Metrics against human ratings", header, rows, note)


def spearman(scores: Array, human: Array) -> float | None:
    known = ~np.isnan(scores)
    if known.sum() < FEWEST_POINTS or not (np.ptp(scores[known]) and np.ptp(human[known])):
        return None
    return round(float(spearmanr(scores[known], human[known]).statistic), 2)
