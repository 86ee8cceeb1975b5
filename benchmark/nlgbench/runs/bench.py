"""What every command that runs a system needs: the workspace, the plugins, and somewhere to do the work."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from nlgbench.api.board import Absent
from nlgbench.api.errors import BenchError, unknown
from nlgbench.api.results import Results
from nlgbench.api.settings import check_range
from nlgbench.boards.leaderboard import Assembler
from nlgbench.datasets.prepare import prepare_demo
from nlgbench.discovery.catalogue import Catalogue, Choice
from nlgbench.discovery.config import load_config
from nlgbench.discovery.registry import load_metrics, load_tasks
from nlgbench.files import write_whole
from nlgbench.formats.display import Display
from nlgbench.runs.local import Executor, run_here
from nlgbench.runs.plan import Job, explain, job_of, log_of
from nlgbench.workspace.dataset import Dataset
from nlgbench.workspace.entries import Row
from nlgbench.workspace.folder import Workspace


@dataclass(frozen=True)
class Planned:
    """A row to be, the row that it takes over from, and the groups of inputs that it needs outputs for."""

    dataset: Dataset
    row: Row
    earlier: Row | None
    groups: Sequence[str]
    #: Why its plugin does not load.
    error: str | None = None


class Bench:
    def __init__(
        self,
        names: Sequence[str] | None,
        *,
        workspace: Path | str | None = None,
        plugins: Sequence[Path | str] = (),
        device: str = "auto",
        jobs: int = 1,
        timeout: float | None = None,
        on: str = "local",
        quiet: bool = False,
    ) -> None:
        check_range("--jobs", jobs, above=0)
        check_range("--timeout", timeout, above=0)
        if not re.fullmatch(r"auto|cpu|(cuda|mps|xpu)(:\d+)?", device):
            raise unknown("device", device, ["auto", "cpu", "cuda", "cuda:0", "mps", "xpu"])
        config = load_config()
        self.space, self.display = Workspace(workspace), Display(quiet)
        self.executor: Executor = partial(run_here, at_once=jobs)
        if on == "slurm":
            from nlgbench.runs.slurm import Slurm

            self.executor = Slurm(config.slurm)
        elif on != "local":
            raise unknown("place to run called", on, ["local", "slurm"])
        self.catalogue = Catalogue(config, plugins, names, timeout)
        self.tasks = load_tasks(self.catalogue.files)
        load_metrics(self.catalogue.files)  # so that a clash of names is reported before hours of training
        self.job = partial(
            job_of, files=self.catalogue.files, wrappers=self.catalogue.wrappers, device=device, timeout=timeout
        )

    def datasets(self, name: str | None, choices: Sequence[Choice], named: Sequence[Choice]) -> list[Dataset]:
        """The datasets to work on, with demos made as needed. Every `named` system must serve one of them."""
        served = [task for task in self.tasks.values() if any(c.declaration.serves(task.name) for c in choices)]
        if name is None:
            demos = [] if any(not dataset.demo for dataset in self.space.datasets()) else served
        else:
            demos = [task for task in served if name in ("demo", f"demo-{task.name}")]
        made = [dataset for task in demos if (dataset := prepare_demo(self.space, task, self.display))]
        datasets = []
        for dataset in made or self.space.chosen(name):
            if not any(choice.declaration.serves(dataset.task) for choice in choices):
                continue
            if dataset.task in self.tasks:
                datasets.append(dataset)
            elif name:
                raise BenchError(f"{name} needs the task {dataset.task}. Install it, or name its file with --plugin.")
            else:
                self.display.say(f"{dataset.name} is left out: its task, {dataset.task}, is not installed")
        for choice in named if named or datasets else choices[:1]:
            if not any(choice.declaration.serves(dataset.task) for dataset in datasets):
                raise self._unserved(choice, name)
        return datasets

    def execute(self, planned: Sequence[Planned]) -> Iterator[Planned]:
        """Do what is missing, and give back each row as soon as all its seeds have ended, failed or not."""
        jobs: list[tuple[Job, str]] = []
        owner: dict[str, int] = {}
        reused: dict[str, list[str]] = {}
        for index, plan in enumerate(planned):
            dataset, row = plan.dataset, plan.row
            if plan.error:
                log = log_of(dataset.name, row.name, 1)
                write_whole(self.space.root / log, f"{row.source and row.source.target}\n{plan.error}\n")
                yield self._failed(plan, f"it does not load: {plan.error}", log)
                continue
            for run in row.runs:
                assert run.model
                missing = {g: run.outputs[g] for g in plan.groups if not dataset.outputs(run.outputs[g]).exists()}
                job = self.job(dataset, row, run, missing)
                if missing or not dataset.model_record(run.model):
                    owner[job.key] = index
                    trained_first = any(other.model == job.model for other, _ in jobs)
                    jobs.append((job, explain(dataset, row, plan.earlier, job, trained_first)))
                else:
                    seed = f" (seed {run.seed})" if len(row.runs) > 1 else ""
                    reused.setdefault(dataset.name, []).append(row.name + seed)
            if index not in owner.values():
                yield plan
        for name, rows in reused.items():
            self.display.say(f"{name}: reused {', '.join(rows)}")

        ended = list(planned)
        for job, failure in self.executor(jobs, self.display) if jobs else ():
            index = owner.pop(job.key)
            if failure:
                ended[index] = self._failed(ended[index], failure, job.log)
            if index not in owner.values():
                yield ended[index]

    def finish(self, datasets: Sequence[Dataset]) -> tuple[list[Results], list[Absent]]:
        """The datasets' results, and the metrics that failed. Writes the pages."""
        assembler = Assembler(self.space, self.catalogue.files, self.display)
        return assembler.finish(datasets), assembler.failures

    def _failed(self, plan: Planned, reason: str, log: str) -> Planned:
        self.display.say(f"{plan.row.name} on {plan.dataset.name} failed: {reason}\n  log: {self.space.shown / log}")
        return replace(plan, row=replace(plan.row, failure=" ".join(reason.split())[:400], log=log))

    def _unserved(self, choice: Choice, name: str | None) -> BenchError:
        tasks = choice.declaration.tasks or list(self.tasks)
        if not any(task in self.tasks for task in tasks):
            return unknown(f"task, for {choice.name} to serve, called", ", ".join(tasks), self.tasks)
        where = f"{name} is not such a dataset" if name else f"{self.space.shown} has no such dataset"
        return BenchError(
            f"{choice.name} serves {' and '.join(tasks)}, and {where}. "
            f"Make one with `bench prepare {tasks[0]}`, or try --dataset demo."
        )
