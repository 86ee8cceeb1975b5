"""A workspace's rows, as records that can leave it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from nlgbench.api.hashing import fingerprint
from nlgbench.api.results import Results
from nlgbench.api.system import HUMAN
from nlgbench.boards.records import command_of, run_records
from nlgbench.boards.results import WorkspaceResults, entries_on
from nlgbench.boards.rows import Row, RowCounts, RowOutputs, TestData
from nlgbench.discovery.config import plugin_files
from nlgbench.discovery.registry import leaderboard_hooks
from nlgbench.formats.display import Display
from nlgbench.workspace.dataset import Dataset
from nlgbench.workspace.entries import Entry
from nlgbench.workspace.folder import Workspace
from nlgbench.workspace.histories import load_histories


@dataclass(frozen=True)
class DatasetRows:
    """A dataset's rows, with the `human` control and without trials."""

    dataset: Dataset
    results: Results
    test_data: Mapping[str, TestData]
    rows: Sequence[Row]
    #: By test set: why some of the task's metrics do not apply.
    left_out: Mapping[str, Sequence[str]]
    #: By test set: the notes that leaderboards' hooks added, as they did all of `Board.tables`.
    added_notes: Mapping[str, Sequence[str]]
    entries: Mapping[str, Entry]

    def outputs(self, name: str) -> RowOutputs:
        found: RowOutputs = {}
        for split in ("dev", "test"):
            ids = sorted(input.id for input in self.dataset.inputs(split))
            for group in (split, f"{split}-swap"):
                for run in self.entries[name].runs_with(self.dataset, group):
                    stored = self.dataset.outputs(run.outputs[group])
                    found.setdefault(group, []).append([[t[id] for id in ids] for t in (stored.texts, *stored.more)])
        return found


def dataset_names(workspace: Path | str | None = None, *, demos: bool = True) -> list[str]:
    """The datasets that a workspace has prepared; none where there is no workspace."""
    return [dataset.name for dataset in Workspace(workspace).datasets() if demos or not dataset.demo]


def workspace_rows(
    dataset: str, *, workspace: Path | str | None = None, plugins: Sequence[Path | str] = (), resamples: int = 1000
) -> DatasetRows:
    space = Workspace(workspace)
    reader = WorkspaceResults(space, plugin_files(plugins), Display(), resamples)
    with space.reading(), reader.display.bar(f"scoring {dataset}") as progress:
        chosen = space.dataset(dataset)
        entries = [entry for history in load_histories(chosen).values() if (entry := history.standing(chosen))]
        builder = reader.builder(chosen, progress)
        counts = {split: builder.rows(split, entries_on(split, entries, chosen)) for split in chosen.scored_splits}
        results = reader.of(builder, reader.whole)
    before = [len(board.notes) for board in results.boards]
    leaderboard_hooks().extend_results(results=results)

    def counts_of(name: str) -> dict[str, RowCounts]:
        return {split: rows[name] for split, rows in counts.items() if name in rows and rows[name].scorers}

    def row(entry: Entry) -> Row:
        code = fingerprint(entry.code.train, entry.code.generate) if entry.code else ""
        runs, command = run_records(entry, chosen), command_of(entry, chosen)
        return Row(entry.name, counts_of(entry.name), runs, command, entry.data, code, entry.limit)

    splits = {split: builder.counts(split) for split in counts}
    return DatasetRows(
        chosen,
        results,
        {split: builder.test_data(split) for split in splits},
        [each for each in (*map(row, entries), Row(HUMAN, counts_of(HUMAN))) if each.counts],
        {s: [str(why) for name, why in c.left_out.items() if name in c.task.metrics] for s, c in splits.items()},
        {board.test_set: board.notes[count:] for board, count in zip(results.boards, before, strict=True)},
        {entry.name: entry for entry in entries},
    )
