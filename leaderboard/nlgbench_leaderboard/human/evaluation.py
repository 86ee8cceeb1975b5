"""The Python calls behind `bench human`."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import nlgbench
from nlgbench import BenchError, Board, Results, Table, unknown
from nlgbench.files import UTF8
from nlgbench_leaderboard.human import sheets
from nlgbench_leaderboard.human.board_tables import current, human_tables
from nlgbench_leaderboard.human.ranking import Ranking, by_criterion, rank_systems
from nlgbench_leaderboard.human.ratings import LIKERT_POINTS, Rating, as_read
from nlgbench_leaderboard.human.server import RatingServer
from nlgbench_leaderboard.human.store import Store
from nlgbench_leaderboard.human.study import Design, Study, plan

log = logging.getLogger("nlgbench")

#: A file that is ranked alone is pooled with no study here, so its Likert scale may be longer.
MOST_POINTS = 10


@dataclass(frozen=True)
class Reading:
    """How to read files of ratings, where they do not say. `rater` is for rows that name none."""

    scale: str | None = None
    criteria: Sequence[str] = ()
    rater: str | None = None
    encoding: str = UTF8

    def named(self, path: Path, points: int) -> list[Rating]:
        return _some(sheets.read_named(path, **vars(self), points=points), path)


def rank_files(
    files: Sequence[Path | str], reading: Reading | None = None, *, without: Sequence[str] = (), seed: int = 0
) -> list[Ranking]:
    """Rank the systems in these files, with no workspace. Screens that show a system in `without` are left out."""
    # As in a workspace, a rater's second answer replaces the first.
    read = (rating for file in files for rating in (reading or Reading()).named(Path(file), MOST_POINTS))
    ratings = list({rating.question: rating for rating in read}.values())
    systems = {rating.system for rating in ratings}
    for name in set(without) - systems:
        raise unknown("rated system", name, systems)
    dropped = {r.comparison for r in ratings if r.system in without and r.scale == "magnitude"}
    if not (kept := [r for r in ratings if r.system not in without and r.comparison not in dropped]):
        raise BenchError(f"no rating is left without {', '.join(without)}.")
    return [rank_systems(group, seed) for group in by_criterion(kept)]


class Evaluation:
    """The human evaluation of one dataset in a workspace. `dataset` may be left out where there is only one."""

    def __init__(
        self, *, workspace: Path | str | None = None, dataset: str | None = None, plugins: Sequence[Path | str] = ()
    ) -> None:
        found = nlgbench.leaderboard(workspace=workspace, dataset=dataset, plugins=plugins)
        if len(found) > 1:
            raise BenchError(f"say which dataset with --dataset: {', '.join(each.dataset for each in found)}.")
        self.results: Results = found[0]
        self.store = Store(self.results.folder)
        self._workspace, self._plugins = workspace, plugins

    def study(self, name: str | None = None, design: Design | None = None) -> Study:
        """The study of that name, begun now if it is new. With no name: the only one, or that named after the scale."""
        design, studies = design or Design(), self.store.studies()
        name = name or design.scale or (next(iter(studies)) if len(studies) == 1 else "likert")
        if name not in studies:
            board = self._board(design.test_set or "test")
            return self.store.begin(plan(name, design, board, self.results.items(board.test_set)))
        study = studies[name]
        study.check(design)
        shown = [r for screen in study.screens for r in study.ratings("", screen, "", [1] * len(screen.texts))]
        for note in current(shown, self.results.items(self._board(study.test_set).test_set))[1]:
            log.warning("warning: %s To rate today's outputs, start another study with --study NAME.", note)
        return study

    def server(self, study: Study, port: int = 0) -> RatingServer:
        return RatingServer(study, self.store, port)

    def export(self, study: Study) -> str:
        """The study as blind CSV, for a crowd platform or a spreadsheet."""
        return sheets.blind_sheet(study)

    def export_ratings(self, test_set: str = "test") -> str:
        """Every rating so far as CSV, with the names of systems and raters."""
        return sheets.named_sheet(self.store.ratings(self._board(test_set).test_set))

    def import_files(
        self, files: Sequence[Path | str], reading: Reading | None = None, *, test_set: str = "test"
    ) -> tuple[int, int]:
        """Store the ratings in these files, or none if one is faulty. Gives the numbers read and new."""
        reading, studies = reading or Reading(), self.store.studies().values()
        read: list[tuple[str, Rating]] = []
        for path in map(Path, files):
            if sheets.is_blind(path, reading.encoding):
                answers = sheets.read_blind(path, studies, reading.rater, reading.encoding)
                read += _some([(study.test_set, rating) for study, rating in answers], path)
            else:
                read += [(test_set, r) for r in self._placed(reading.named(path, LIKERT_POINTS), test_set, path)]
        new = self.store.add(read)
        self._refresh()
        return len(read), new

    def rank(self) -> list[Table]:
        """The human tables of each rated board. The workspace's pages are brought up to date too."""
        if tables := self._refresh():
            return tables
        raise BenchError(f"{self.results.dataset} has no ratings of its outputs. Next: bench human serve, or import")

    def _refresh(self) -> list[Table]:
        (self.results,) = nlgbench.write_pages(self._workspace, dataset=self.results.dataset, plugins=self._plugins)
        titled = []
        for board in self.results.boards:
            tables, notes = human_tables(board, self.results)
            titled += [replace(table, title=f"{board.dataset}/{board.test_set}: {table.title}") for table in tables]
            for note in notes:
                log.warning("warning: %s", note)
        return titled

    def _board(self, test_set: str) -> Board:
        boards = {board.test_set: board for board in self.results.boards}
        if not boards:
            raise BenchError(f"{self.results.dataset} has no outputs to rate. Next: bench run --all, or bench submit")
        if test_set not in boards:
            raise unknown("board for --test-set", test_set, boards)
        return boards[test_set]

    def _placed(self, ratings: Sequence[Rating], test_set: str, path: Path) -> list[Rating]:
        """Tie each rating to a text: the file's own, or else what the system's output is now."""
        items = self.results.items(self._board(test_set).test_set)
        position = {as_read(example.input.id): at for at, example in enumerate(items.examples)}
        placed = []
        for rating in ratings:
            if rating.item not in position:
                raise BenchError(
                    f'{path} rates the item "{rating.item[:100]}", which is no id in {test_set}.\n'
                    f"List the ids with: bench export {self.results.dataset} {test_set}. Or choose another --test-set."
                )
            if rating.text is None and rating.system not in items.outputs:
                raise BenchError(f"{path}: {unknown('system on the board named', rating.system, items.outputs)}")
            at = position[rating.item]
            text = as_read(items.outputs[rating.system][at]) if rating.text is None else rating.text
            placed.append(rating._replace(item=items.examples[at].input.id, text=text))
        return placed


def _some(ratings: list, path: Path) -> list:
    if not ratings:
        raise BenchError(f"{path} holds no ratings: its answer columns are empty, or not named after the criteria.")
    return ratings
