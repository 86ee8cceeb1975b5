"""A workspace's results, and its pages."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from nlgbench.api.board import Absent, Board
from nlgbench.api.errors import BenchError, require_known, unknown
from nlgbench.api.hashing import fingerprint
from nlgbench.api.progress import Progress
from nlgbench.api.results import Results, Sweep
from nlgbench.api.system import HUMAN
from nlgbench.boards.builder import BoardBuilder
from nlgbench.boards.records import command_of, run_records
from nlgbench.boards.rows import Selection
from nlgbench.discovery.config import load_config
from nlgbench.discovery.registry import leaderboard_hooks, load_metrics, load_tasks
from nlgbench.formats.display import Display
from nlgbench.workspace.dataset import Dataset, group_of
from nlgbench.workspace.entries import Entry, History
from nlgbench.workspace.folder import Workspace
from nlgbench.workspace.histories import load_histories, load_sweeps, shown_entries, sweep_path
from nlgbench.workspace.locks import locked
from nlgbench.workspace.staleness import changes_since

log = logging.getLogger("nlgbench")


class WorkspaceResults:
    def __init__(self, space: Workspace, files: Sequence[Path | str], display: Display, resamples: int = 1000) -> None:
        self.space, self.display, self.whole = space, display, Selection(resamples=resamples)
        self.tasks, self.metrics, self.config = load_tasks(files), load_metrics(files), load_config()
        #: Metrics that raised an error.
        self.failures: list[Absent] = []

    def builder(self, dataset: Dataset, progress: Progress | None = None, asked: bool = True) -> BoardBuilder:
        return BoardBuilder(
            dataset, self.tasks, self.metrics, progress or Progress(), asked=asked, writable=self.space.writable
        )

    def results(
        self, datasets: Sequence[Dataset], selection: Selection | None = None, asked: bool = True
    ) -> list[Results]:
        results = []
        with self.space.reading():
            for dataset in datasets:
                with self.display.bar(f"scoring {dataset.name}") as progress:
                    results.append(self.of(self.builder(dataset, progress, asked), selection or self.whole))
        for each in results if selection in (None, self.whole) else ():
            leaderboard_hooks().extend_results(results=each)
        return results

    def measure(self, dataset: Dataset) -> None:
        """Store the counts of the rows so far. A metric that fails is left for the boards to try again, and report."""
        builder, entries = self.builder(dataset), shown_entries(dataset)
        for split in dataset.scored_splits:
            if present := entries_on(split, entries, dataset):
                builder.measure(split, present, builder.metrics(split))

    def write_pages(self, datasets: Sequence[Dataset]) -> list[Results]:
        """Give these datasets' results, and write the pages, which have the workspace's other datasets too."""
        if not self.space.writable:
            return self.results(datasets)
        # Under the lock, the last command to write the pages is also the last to have read the rows.
        with self.space.in_use(), locked(self.space.lock("pages")):
            results = self.results([self.space.dataset(dataset.name) for dataset in datasets])
            shown = {each.dataset: each for each in results}
            for other in (other for other in self.space.chosen(None) if other.name not in shown):
                try:
                    [shown[other.name]] = self.results([other], asked=False)
                except BenchError as error:
                    log.warning("warning: left off the pages: %s", error)
            leaderboard_hooks().write_pages(results=[shown[name] for name in sorted(shown)], folder=self.space.root)
        return results

    def of(self, builder: BoardBuilder, selection: Selection) -> Results:
        """One dataset's results, before any leaderboard's hook has added to them."""
        dataset, task, whole = builder.dataset, builder.task, selection == self.whole
        histories = list(load_histories(dataset).values())
        entries = [entry for history in histories for entry in history.shown(dataset)]
        if selection.systems:
            known = {HUMAN, *(entry.name for entry in entries)}
            require_known(f"row of {dataset.name} called", selection.systems, known)
            entries = [entry for entry in entries if entry.name in {*selection.systems, selection.baseline}]
        if selection.baseline and selection.baseline not in (names := [entry.name for entry in entries]):
            raise unknown(f"row of {dataset.name}, for --baseline, called", selection.baseline, names)
        selection = replace(selection, labels=self._labels(builder, entries))

        boards: dict[str, Board] = {}
        for split in (split for split in dataset.scored_splits if selection.test_set in (None, split)):
            present = entries_on(split, entries, dataset)
            absent = [] if selection.systems else [why for h in histories for why in _absences(h, dataset, split)]
            if present or (split in ("test", "dev") and any(why.status == "failed" or not entries for why in absent)):
                boards[split] = board = builder.board(split, present, selection, split if whole else None)
                board.absent += absent
                if selection.systems:
                    board.notes.append("Marks and ranks are corrected over the systems shown, not the whole board.")
        sweeps = []
        for sweep in load_sweeps(dataset) if whole else ():
            if done := [entry for history in sweep.rows if (entry := history.standing(dataset))]:
                store = f"sweeps/{sweep_path(dataset, sweep.system, sweep.key).stem}"
                board = builder.board("dev", done, replace(self.whole, labels=self._labels(builder, done)), store)
                board.absent += [why for history in sweep.rows for why in _absences(history, dataset, "dev")]
                sweeps.append(Sweep(sweep.system, sweep.key, [entry.settings[sweep.key] for entry in done], board))
        self.failures += builder.failures.values()
        return Results(
            dataset=dataset.name,
            task=dataset.task,
            fingerprint=dataset.fingerprint,
            revision=fingerprint(builder.bases),
            synthetic=dataset.demo is not None,
            card=dataset.card,
            notes=dataset.notes,
            credit=f"{dataset.credit} {self.config.credits.get(dataset.name.lower(), '')}".strip(),
            boards=list(boards.values()),
            runs=[record for entry in entries for record in run_records(entry, dataset)],
            sweeps=sweeps,
            commands=list(filter(None, [dataset.command, *(command_of(entry, dataset) for entry in entries)])),
            items=cache(lambda split: builder.items(split, entries, [column.name for column in boards[split].columns])),
            folder=dataset.folder / "extras",
            description=task.description if task else "",
            test_sets=task.test_sets if task else {},
        )

    def _labels(self, builder: BoardBuilder, entries: Sequence[Entry]) -> dict[str, str]:
        changed = {e.name: changes_since(e, builder.dataset, builder.task, self.config) for e in entries}
        return {name: f"since it was made, {' and '.join(what)}" for name, what in changed.items() if what}


def entries_on(split: str, entries: Sequence[Entry], dataset: Dataset) -> list[Entry]:
    return [entry for entry in entries if entry.runs_with(dataset, group_of(split))]


def _absences(history: History, dataset: Dataset, split: str) -> list[Absent]:
    if history.failure:
        return [Absent(history.name, "failed", history.failure.reason, history.failure.log)]
    entry = history.standing(dataset) or history.entries[0]
    group, again = group_of(split), "Run" if entry.source else "Submit"
    if entry.runs_with(dataset, group) or (group not in entry.runs[0].outputs):
        return []
    if entry.data != dataset.fingerprint and entry.test_data.get(group) != dataset.test_data[group]:
        reason = f"it was made for an earlier version of the dataset, with other test data. {again} it again"
    elif any(dataset.outputs_path(run.outputs[group]).exists() for run in entry.runs):
        reason = f"its outputs are damaged. {again} it again"
    else:
        reason = f"it has no outputs for {split}. {again} it again" + " without --dev-only" * (group == "test")
    return [Absent(history.name, "stale", reason)]
