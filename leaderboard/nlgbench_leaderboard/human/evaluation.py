"""The Python calls behind `bench human`."""

from __future__ import annotations

import logging
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import nlgbench
from nlgbench import BenchError, Items, Results, Table, unknown
from nlgbench_leaderboard.human import sheets
from nlgbench_leaderboard.human.board_tables import current, human_tables, summarise
from nlgbench_leaderboard.human.ranking import Ranking, by_criterion, rank_systems
from nlgbench_leaderboard.human.rating_files import (
    Reading,
    one_spelling,
    read_files,
    require_some,
    with_raters,
    with_texts,
)
from nlgbench_leaderboard.human.ratings import LIKERT_POINTS, Rating, rater_name
from nlgbench_leaderboard.human.selection import Selection
from nlgbench_leaderboard.human.server import RatingServer
from nlgbench_leaderboard.human.store import Store
from nlgbench_leaderboard.human.study import Design, Study, plan

log = logging.getLogger("nlgbench")

#: A file that is ranked alone is pooled with no study here, so its Likert scale may be longer.
MOST_POINTS = 10


def rank_files(
    files: Sequence[Path | str],
    reading: Reading | None = None,
    *,
    study: str | None = None,
    without: Sequence[str] = (),
    without_raters: Sequence[str] = (),
    seed: int = 0,
) -> list[Ranking]:
    """Rank the systems in these files, with no workspace. Screens that show a system in `without` are left out."""
    reading, read = reading or Reading(), []
    for path, found in read_files(files, reading, MOST_POINTS):
        if found is None:
            raise BenchError(f"{path} has no system column. If it is a sheet from export, use: bench human import")
        read += found
    ratings = with_raters(one_spelling(require_some(read, files[0])), reading.rater)
    selection = Selection(study, without, without_raters)
    selection.check(ratings)
    return [rank_systems(group, seed) for group in by_criterion(selection.apply(ratings))]


class Evaluation:
    """The human evaluation of one dataset in a workspace. `dataset` may be left out where there is only one."""

    def __init__(
        self, *, workspace: Path | str | None = None, dataset: str | None = None, plugins: Sequence[Path | str] = ()
    ) -> None:
        self._outputs = nlgbench.stored_outputs(dataset, workspace=workspace, plugins=plugins)
        self.dataset: str = self._outputs.dataset
        self.store = Store(self._outputs.folder)

    def study(self, name: str | None = None, design: Design | None = None) -> Study:
        """The study that `choose` gives, begun now if it is new."""
        return self.store.begin(self.choose(name, design))

    def choose(self, name: str | None = None, design: Design | None = None) -> Study:
        """The study of that name, or a plan for it that is not yet kept. With no name, the one that fits the design."""
        design, studies = design or Design(), self.store.studies()
        name = name or _implied_name(design, list(studies.values()))
        if name not in studies:
            return plan(name, design, self._items(design.test_set or "test"), self._outputs.ranked)
        study = studies[name]
        if difference := study.difference(design):
            raise BenchError(
                f'the study "{name}" began with a different {difference}.\n'
                "Leave that option out to go on with it, or start another with --study NAME."
            )
        shown = [r for screen in study.screens for r in study.ratings("", screen, "", [1] * len(screen.texts))]
        for note in current(shown, self._items(study.test_set))[1]:
            log.warning("warning: %s To rate today's outputs, start another study with --study NAME.", note)
        return study

    def introduce(self, study: Study) -> str:
        """Say whether a chosen study is new or goes on, and which others there are."""
        studies = self.store.studies()
        opening = "Going on with the study" if study.name in studies else "This is a NEW study,"
        others = ", ".join(f'"{name}"' for name in studies if name != study.name)
        advice = f"\nIts address and sheet are its own. To go on with another, name it with --study: {others}."
        return f'{opening} "{study.name}", which {study.summary}.{advice if others else ""}'

    def studies(self) -> Table:
        """Each study and imported file, with each rater's number of ratings."""
        studies, excluded = self.store.studies(), self.store.excluded()
        raters = {(name, study.test_set, study.scale): Counter[str]() for name, study in studies.items()}
        for test_set in self.store.test_sets():
            for rating in self.store.ratings(test_set):
                raters.setdefault((rating.batch, test_set, rating.scale), Counter())[rating.rater] += 1
        screens = {name: len(study.screens) for name, study in studies.items()}
        rows = [
            (name, test_set, scale, screens.get(name), rater, count, "excluded" if rater in excluded else "")
            for (name, test_set, scale), counts in raters.items()
            for rater, count in sorted(counts.items()) or [("", 0)]
        ]
        header = ["Study", "Test set", "Scale", "Screens", "Rater", "Ratings", "Note"]
        note = "An imported file is listed as a study with no screens." if rows else "Begin one with: bench human serve"
        return Table(f"Studies of {self.dataset}", header, rows, note)

    def exclude(self, raters: Sequence[str], *, undo: bool = False) -> None:
        """Leave these raters out of every table, or count them again. Their ratings are kept."""
        Selection(without_raters=raters).check_names(self._all_ratings())
        names, excluded = set(map(rater_name, raters)), self.store.excluded()
        self.store.set_excluded(excluded - names if undo else excluded | names)

    def server(self, study: Study, port: int = 0) -> RatingServer:
        return RatingServer(study, self.store, port)

    def export(self, study: Study) -> str:
        """The study as blind CSV, for a crowd platform or a spreadsheet."""
        return sheets.blind_sheet(study)

    def export_ratings(self, test_set: str | None = None, *, study: str | None = None) -> str:
        """The ratings so far as CSV, with the names of systems and raters: those of one study, or of all."""
        begun = self.store.studies().get(study or "")
        test_set = self._test_set(test_set or (begun.test_set if begun else "test"))
        ratings, excluded = self.store.ratings(test_set), self.store.excluded()
        if not begun:
            Selection(study).check_names(ratings)
        if excluded:
            log.warning("note: the excluded raters are left out: %s.", ", ".join(sorted(excluded)))
        return sheets.named_sheet(Selection(study, without_raters=list(excluded)).apply(ratings))

    def import_files(
        self,
        files: Sequence[Path | str],
        reading: Reading | None = None,
        *,
        test_set: str = "test",
        without: Sequence[str] = (),
    ) -> tuple[int, int]:
        """Store the ratings in these files, or none if one is faulty. Gives the numbers read and new."""
        reading, selection = reading or Reading(), Selection(without=without)
        found = dict(read_files(files, reading, LIKERT_POINTS))
        selection.check([rating for ratings in found.values() for rating in ratings or ()])
        items, by_test_set = cache(self._items), defaultdict(list)
        for path, ratings in found.items():
            if ratings is None:
                answers = sheets.read_blind(path, self.store.studies().values(), reading.rater, reading.encoding)
                for study, rating in require_some(list(answers), path):
                    by_test_set[study.test_set].append(rating)
            else:
                kept = selection.apply(ratings)
                by_test_set[test_set] += with_texts(
                    kept, items(test_set), path, dataset=self.dataset, test_set=test_set
                )
        rows = [
            (name, rating)
            for name, ratings in by_test_set.items()
            for rating in with_raters(ratings, reading.rater, self.store.ratings(name))
        ]
        return len(rows), self.store.add(require_some(rows, files[0]))

    def rank(self, selection: Selection | None = None, results: Results | None = None) -> list[Table]:
        """The human tables of each rated test set. Given the dataset's `results`, the metrics' correlations too."""
        selection, excluded = selection or Selection(), self.store.excluded()
        selection.check(self._all_ratings())
        boards = {board.test_set: board for board in results.boards} if results else {}
        titled = []
        for test_set in (name for name in self.store.test_sets() if name in self._outputs.splits):
            board = boards.get(test_set)
            if results and board and selection == Selection():
                tables, notes = human_tables(board, results)
            else:
                items = results.items(test_set) if results and results.items and board else self._items(test_set)
                tables, notes = summarise(selection.apply(self.store.ratings(test_set)), excluded, items, board)
            titled += [replace(table, title=f"{self.dataset}/{test_set}: {table.title}") for table in tables]
            for note in notes:
                log.warning("warning: %s", note)
        if not titled:
            raise BenchError(
                f"{self.dataset} has no ratings of its outputs.\n"
                "Collect some with `bench human serve` or `bench human import`."
            )
        return titled

    def _all_ratings(self) -> list[Rating]:
        return [rating for test_set in self.store.test_sets() for rating in self.store.ratings(test_set)]

    def _test_set(self, name: str) -> str:
        if not self._outputs.splits:
            raise BenchError(f"{self.dataset} has no outputs to rate.\nMake some with `bench run` or `bench submit`.")
        if name not in self._outputs.splits:
            raise unknown("board for --test-set", name, self._outputs.splits)
        return name

    def _items(self, test_set: str) -> Items:
        return self._outputs.items(self._test_set(test_set))


def _implied_name(design: Design, studies: Sequence[Study]) -> str:
    """With no name, a study is begun only where none has the scale that is asked for."""
    default = design.scale or "likert"
    on_scale = [study for study in studies if design.scale in (None, study.scale)]
    names = [study.name for study in on_scale if not study.difference(design)] or [study.name for study in on_scale]
    if len(names) > 1 and default not in names:
        raise BenchError(f"say which study with --study: {', '.join(names)}. Any other name begins a new one.")
    return names[0] if len(names) == 1 else default
