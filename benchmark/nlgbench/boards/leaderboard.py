"""A workspace's results, and its pages."""

import logging
from collections.abc import Sequence
from pathlib import Path

from nlgbench.api.board import Absent, Board
from nlgbench.api.errors import BenchError
from nlgbench.api.hashing import fingerprint
from nlgbench.api.progress import Progress
from nlgbench.api.results import Results, RunRecord, Sweep
from nlgbench.boards.builder import BoardMaker
from nlgbench.discovery.config import load_config, plugin_files
from nlgbench.discovery.registry import leaderboard_hooks, load_metrics, load_tasks
from nlgbench.files import read_json
from nlgbench.formats.display import Display
from nlgbench.workspace.dataset import Dataset, group_of
from nlgbench.workspace.entries import Row, Run, load_rows, load_sweeps
from nlgbench.workspace.folder import Workspace
from nlgbench.workspace.records import locked
from nlgbench.workspace.staleness import absence, has_outputs

log = logging.getLogger("nlgbench")


def leaderboard(
    *,
    workspace: Path | str | None = None,
    dataset: str | None = None,
    plugins: Sequence[Path | str] = (),
    resamples: int = 1000,
    quiet: bool = False,
) -> list[Results]:
    """Each dataset's boards, as `bench leaderboard` shows them. Outputs not yet scored are scored; nothing is run."""
    space = Workspace(workspace)
    return Assembler(space, plugin_files(plugins), Display(quiet), resamples).results(chosen(space, dataset))


def write_pages(
    workspace: Path | str | None = None,
    *,
    dataset: str | None = None,
    plugins: Sequence[Path | str] = (),
    resamples: int = 1000,
) -> list[Results]:
    """As `leaderboard`, and bring LEADERBOARD.md and the workspace's other pages up to date."""
    space = Workspace(workspace)
    return Assembler(space, plugin_files(plugins), Display(), resamples).finish(chosen(space, dataset))


def chosen(space: Workspace, name: str | None) -> list[Dataset]:
    if datasets := space.chosen(name):
        return datasets
    raise BenchError(f"there is no dataset in {space.shown} yet. Try the demo with: bench run --all")


class Assembler:
    def __init__(self, space: Workspace, files: Sequence[Path | str], display: Display, resamples: int = 1000) -> None:
        self.space, self.display, self.resamples = space, display, resamples
        self.tasks, self.metrics, self.config = load_tasks(files), load_metrics(files), load_config()
        #: Metrics that raised an error.
        self.failures: list[Absent] = []

    def results(self, datasets: Sequence[Dataset]) -> list[Results]:
        results = []
        with self.space.in_use():
            for dataset in datasets:
                with self.display.bar(f"scoring {dataset.name}") as progress:
                    results.append(self._results(dataset, progress))
        for each in results:
            leaderboard_hooks().extend_results(results=each)
        return results

    def finish(self, datasets: Sequence[Dataset]) -> list[Results]:
        """Give these datasets' results, and write the pages, which have the workspace's other datasets too."""
        # Under the lock, the last command to write the pages is also the last to have read the rows.
        with self.space.in_use(), locked(self.space.lock("pages")):
            results = self.results([self.space.dataset(dataset.name) for dataset in datasets])
            others: list[Results] = []
            for other in self.space.chosen(None):
                try:
                    others += [] if any(other.name == each.dataset for each in results) else self.results([other])
                except BenchError as error:
                    log.warning("warning: left off the pages: %s", error)
            shown = sorted([*results, *others], key=lambda each: each.dataset)
            leaderboard_hooks().write_pages(results=shown, folder=self.space.root)
        return results

    def _results(self, dataset: Dataset, progress: Progress) -> Results:
        task = self.tasks.get(dataset.task)
        maker = BoardMaker(dataset, task, self.metrics, self.resamples, progress)
        standing = [(row, absence(dataset, row, task, self.config)) for row in load_rows(dataset).values()]
        rows = [row for row, why in standing if not why]
        absent = [why for _, why in standing if why]

        boards: dict[str, Board] = {}
        for split in [*dataset.test_sets, *(["dev"] if dataset.sizes["dev"] else [])]:
            present = [row for row in rows if has_outputs(dataset, row, group_of(split))]
            if present or (absent and split in ("test", "dev")):
                boards[split] = board = maker.board(split, present)
                reason = f"it has no outputs for {split}. Run it without --dev-only"
                board.absent += absent + [
                    Absent(r.name, "stale", reason) for r in rows if r.source and r not in present
                ]

        sweeps = []
        for sweep in load_sweeps(dataset):
            whys = [absence(dataset, row, task, self.config) for row in sweep.rows]
            if not any(why and why.status == "stale" for why in whys):
                done = [row for row, why in zip(sweep.rows, whys, strict=True) if not why]
                board = maker.board("dev", done, sweep.name)
                board.absent += [why for why in whys if why]
                sweeps.append(Sweep(sweep.system, sweep.key, [row.settings[sweep.key] for row in done], board))

        self.failures += maker.failures.values()
        return Results(
            dataset=dataset.name,
            task=dataset.task,
            fingerprint=dataset.fingerprint,
            revision=fingerprint(maker.bases),
            synthetic=dataset.demo is not None,
            card=dataset.card,
            notes=dataset.notes,
            credit=f"{dataset.credit} {self.config.credits.get(dataset.name.lower(), '')}".strip(),
            boards=list(boards.values()),
            runs=[
                run_record(dataset, row, run)
                for row in rows
                for run in row.runs
                if run.model and dataset.model_record(run.model)
            ],
            sweeps=sweeps,
            commands=list(filter(None, [dataset.command, *(_command(dataset, row) for row in rows)])),
            items=lambda split: maker.items(boards[split], rows),
            folder=dataset.folder / "extras",
            description=task.description if task else "",
            test_sets=task.test_sets if task else {},
        )


def _command(dataset: Dataset, row: Row) -> str:
    """What gives all of a row's outputs, however many commands made them."""
    if row.source is None:
        return row.command
    group = "test" if has_outputs(dataset, row, "test") else "dev"
    return row.command + " --dev-only" * (group == "dev") + " --swap" * has_outputs(dataset, row, f"{group}-swap")


def run_record(dataset: Dataset, row: Row, run: Run) -> RunRecord:
    assert run.model and row.plugin
    model = dataset.model_record(run.model)
    generated = [record for group in ("dev", "test") if (record := read_json(dataset.outputs(run.outputs[group])))]
    return RunRecord(
        name=row.name,
        plugin=row.plugin,
        seed=run.seed,
        settings=row.settings,
        versions=model["versions"],
        hardware=model["hardware"],
        train_seconds=model["seconds"],
        generate_seconds=sum(record["seconds"] for record in generated),
        peak_memory_mb=max(record["peak_memory_mb"] for record in (model, *generated)),
        facts={key: value for record in (*generated, model) for key, value in record["facts"].items()},
        curves=model["curves"],
    )
