"""One dataset's boards. Each is compared once, and stored until something behind it changes."""

import logging
from collections.abc import Callable, Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path

import msgspec

from nlgbench.api.board import Board
from nlgbench.api.errors import BenchError
from nlgbench.api.hashing import fingerprint
from nlgbench.api.system import HUMAN
from nlgbench.boards.records import entrant_of
from nlgbench.boards.row_builder import RowBuilder
from nlgbench.boards.rows import RowCounts, Selection, board_of
from nlgbench.discovery.fingerprints import code_of_class
from nlgbench.files import to_json, write_whole
from nlgbench.statistics import compare
from nlgbench.workspace.dataset import group_of
from nlgbench.workspace.entries import Entry

log = logging.getLogger("nlgbench")


class _StoredBoard(msgspec.Struct):
    #: Decoded only where the rest still holds: a board of 200 rows has 200,000 pairs.
    board: msgspec.Raw
    basis: str
    #: The version of each metric, of the task and of the statistics.
    codes: dict[str, str | None]


class BoardBuilder(RowBuilder):
    """Without the task's code, it can still give the boards that are stored."""

    @cached_property
    def bases(self) -> list[str]:
        """For each board given out, a fingerprint of all that it rests on."""
        return []

    def board(self, split: str, entries: Sequence[Entry], selection: Selection, store: str | None = None) -> Board:
        """`store` names the file to keep it in. A sweep's board, whose name has a folder, has no `human` row."""
        group = group_of(split)
        records = [self.dataset.outputs_record(key) for entry in entries for key in self._keys_of(entry, group)]
        scores = self.dataset.text_scores
        basis = fingerprint(
            to_json([self.dataset.fingerprint, self.dataset.choices, selection, self.added]).decode(),
            to_json([(entrant_of(entry, self.dataset, group), entry.notes) for entry in entries]).decode(),
            [record and record.digest for record in records],
            scores.exists() and scores.stat().st_mtime_ns,
        )
        path = self.dataset.folder / "boards" / f"{store}.json" if store else None
        if not (board := self._stored(path, basis) if path else None):
            rows = self.rows(split, entries, selection.metrics, with_human=self._shows_human(selection, store))
            board = self._compare(split, rows, selection)
            if path and self.versions.writable and not self.failures:
                shown = {column.name for column in board.columns}
                codes = {
                    name: code for name, code in self._codes().items() if name in shown or name not in self.passive
                }
                write_whole(path, to_json(_StoredBoard(msgspec.Raw(to_json(board)), basis, codes)))
        self.bases.append(fingerprint(basis, self._codes()))
        return board

    def _compare(self, split: str, rows: Mapping[str, RowCounts], selection: Selection) -> Board:
        test_data, counts = self.test_data(split), self.counts(split)
        if selection.metrics and rows and not self.failures and not any(row.scorers for row in rows.values()):
            raise BenchError(f"no row of {self.dataset.name} has {', '.join(selection.metrics)} on {split}.")
        if not any(row.scorers for row in rows.values()):  # a board that only names failures still has its column
            metrics = self.metrics(split)[:1]
            clusters = [counts.task.cluster(example.input) for example in counts.examples]
            board = compare(
                metrics,
                [],
                clusters,
                primary=test_data.primary,
                dataset=self.dataset.name,
                test_set=split,
                cluster_name=test_data.cluster_name,
            )
        else:
            board = board_of(self.dataset.name, split, test_data, rows.values(), self.task, selection)
        board.synthetic = self.dataset.demo is not None
        board.notes += [str(why) for name, why in counts.left_out.items() if name in counts.task.metrics]
        board.absent = list(self.failures.values())
        return board

    def _stored(self, path: Path, basis: str) -> Board | None:
        try:
            stored = msgspec.json.decode(path.read_bytes(), type=_StoredBoard)
            holds = stored.basis == basis and self._has_codes(stored)
            return msgspec.json.decode(stored.board, type=Board) if holds else None
        except FileNotFoundError:
            return None
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            log.warning("warning: %s is damaged (%s). It is made again.", path, error)
            return None

    def _has_codes(self, stored: _StoredBoard) -> bool:
        # A metric whose file is not named this time keeps its column while nothing else changes.
        codes = {name: code for name, code in self._codes().items() if name in stored.codes or name not in self.passive}
        return codes.items() <= stored.codes.items()

    def _codes(self) -> dict[str, str | None]:
        if not self.task:
            return {}
        metrics = {name: self.versions.of(self.available[name]) for name in self.names if name in self.available}
        return {**metrics, "(task)": _code_of(type(self.task)), "(boards)": _code_of(BoardBuilder)}

    def _keys_of(self, entry: Entry, group: str) -> list[str]:
        return [key for keys in self._seeds(entry, group) for key in keys]

    def _shows_human(self, selection: Selection, store: str | None) -> bool:
        return HUMAN in selection.systems if selection.systems else "/" not in (store or "")


_code_of: Callable[[type], str | None] = cache(code_of_class)
