"""Folders that nlgbench 0.1 published. They hold scores and no counts, so no new row can be compared with theirs."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from math import isclose
from pathlib import Path

import msgspec

from nlgbench import BenchError, Board, Results
from nlgbench.boards.published import checking


class _Boards(msgspec.Struct):
    boards: list[Board]


def old_boards(folder: Path, with_records: Collection[Path]) -> dict[Path, list[Board]]:
    found = {}
    for path in sorted(folder.glob("*/boards.json")):
        if path.parent not in with_records and (path.parent / "scores.csv").exists():
            with checking(path):
                found[path.parent] = msgspec.json.decode(path.read_bytes(), type=_Boards).boards
    return found


def refuse_to_drop(old: dict[Path, list[Board]], results: Sequence[Results]) -> None:
    """Refuse to write over old pages, unless the new results have their tables, and each row with the same score."""
    new = {(board.dataset, board.test_set): board for each in results for board in each.boards}
    lost = {
        path: names
        for path, boards in old.items()
        if (names := {name for board in boards for name in _lost(board, new.get((board.dataset, board.test_set)))})
    }
    if lost:
        listed = "; ".join(
            f"{path.name}: {', '.join(sorted(names)[:4])}{', …' * (len(names) > 4)}" for path, names in lost.items()
        )
        raise BenchError(
            f"{next(iter(lost)).parent} has pages without the counts behind them, as nlgbench 0.1 wrote them. "
            f"Publishing would drop or change rows ({listed}). Nothing was changed.\n"
            "Its owner can run bench publish on it once, from the workspace that made it and for all its datasets; "
            "after that, anyone can add rows. To give up a dataset's old rows, delete its folder. "
            "Or publish into a new folder."
        )


def _lost(old: Board, new: Board | None) -> list[str]:
    def score(board: Board, name: str) -> float:
        cell = board.systems[name].get(old.primary)
        return cell.score or 0 if cell else 0

    kept = {
        name
        for name in old.systems
        if new and name in new.systems and isclose(score(old, name), score(new, name), rel_tol=1e-4)
    }
    lost = list(old.systems.keys() - kept)
    return [*lost, "its tables"] if old.tables and not (new and new.tables) else lost
