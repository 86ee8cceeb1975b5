"""Human results on a board: which ratings still count, and how each metric correlates with them."""

from __future__ import annotations

from collections.abc import Sequence, Set
from contextlib import suppress
from hashlib import sha256
from typing import TYPE_CHECKING

import msgspec

from nlgbench import Table, fingerprint
from nlgbench.files import write_whole
from nlgbench_leaderboard.human.ratings import Rating, as_read
from nlgbench_leaderboard.human.store import Store
from nlgbench_leaderboard.own_code import code_digest

if TYPE_CHECKING:
    from nlgbench import Board, Items, Results


class _Cached(msgspec.Struct):
    key: str
    tables: list[Table]
    notes: list[str]


def human_tables(board: Board, results: Results) -> tuple[list[Table], list[str]]:
    """A board's human tables, and notes on ratings left out. Kept until the ratings, outputs or this code change."""
    store = Store(results.folder)
    if not (results.items and store.path.exists()):
        return [], []
    basis = sha256(store.path.read_bytes()).hexdigest(), code_digest()
    shown = [[entrant.name for entrant in board.entrants], [column.name for column in board.columns]]
    key = fingerprint(basis, results.revision, shown, sorted(store.excluded()))
    path = store.path.with_name(f"board-{board.test_set}.json")
    with suppress(OSError, msgspec.DecodeError):
        if (cached := msgspec.json.decode(path.read_bytes(), type=_Cached)).key == key:
            return cached.tables, cached.notes
    if not (ratings := store.ratings(board.test_set)):
        return [], []
    tables, notes = summarise(ratings, store.excluded(), results.items(board.test_set), board)
    with suppress(OSError):  # a workspace that cannot be written to can still be shown
        write_whole(path, msgspec.json.encode(_Cached(key, tables, notes)))
    return tables, notes


def current(ratings: Sequence[Rating], items: Items) -> tuple[list[Rating], list[str]]:
    """The ratings that describe the board's outputs, and sentences about the rest.

    Where a system has changed, all its ratings from that batch go: the outputs that happen to be the same are no fair
    sample of the new ones.
    """
    ids = {rating.item for rating in ratings}
    rated = {example.input.id: at for at, example in enumerate(items.examples) if example.input.id in ids}
    absent = {rating.system for rating in ratings} - set(items.outputs)
    now = {(name, id): as_read(outputs[at]) for name, outputs in items.outputs.items() for id, at in rated.items()}
    changed = {(r.system, r.batch) for r in ratings if r.system not in absent and now.get((r.system, r.item)) != r.text}
    reasons = {"are not on this board": absent, "now have other outputs than were rated": {name for name, _ in changed}}
    notes = [
        f"Human ratings are left out for systems that {why}: {', '.join(sorted(who))}."
        for why, who in reasons.items()
        if who
    ]
    return [r for r in ratings if r.system not in absent and (r.system, r.batch) not in changed], notes


def summarise(
    ratings: Sequence[Rating], excluded: Set[str], items: Items, board: Board | None = None
) -> tuple[list[Table], list[str]]:
    """A table for each criterion and, given the board, one of its metrics' correlations with them. Then the notes."""
    from nlgbench_leaderboard.human.correlation import correlations
    from nlgbench_leaderboard.human.ranking import by_criterion, rank_systems

    counted, notes = current([rating for rating in ratings if rating.rater not in excluded], items)
    if absent := excluded & {rating.rater for rating in ratings}:
        notes.append(f"Raters whose ratings were excluded: {len(absent)}.")
    judged = [(group, rank_systems(group)) for group in by_criterion(counted)]
    tables = [ranking.table() for _, ranking in judged]
    return [*tables, correlations(judged, board, items)] if judged and board else tables, notes
