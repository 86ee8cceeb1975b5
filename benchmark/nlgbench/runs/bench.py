"""What every command that runs a plugin needs: the workspace, the plugins, and somewhere to do the work."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from nlgbench.api.errors import BenchError, unknown
from nlgbench.api.settings import check_range
from nlgbench.boards.results import WorkspaceResults
from nlgbench.datasets.prepare import prepare_demo
from nlgbench.discovery.catalogue import Catalogue, Choice
from nlgbench.discovery.config import load_config
from nlgbench.files import write_whole
from nlgbench.formats.display import Display
from nlgbench.parallel.machine import cores
from nlgbench.runs.job import Job, SystemJob, log_of
from nlgbench.runs.local import Executor, Local, in_terminal
from nlgbench.runs.plan import Plan, explain
from nlgbench.workspace.dataset import Dataset
from nlgbench.workspace.entries import Entry, Failure, Run
from nlgbench.workspace.folder import Workspace


@dataclass(frozen=True, kw_only=True)
class Where:
    """The options that say where and how work is done. None of them changes what is asked for."""

    workspace: Path | str | None = None
    plugins: Sequence[Path | str] = ()
    device: str = "auto"
    jobs: int | None = None
    threads: int | None = None
    timeout: float | None = None
    on: str = "local"
    debug: bool = False
    quiet: bool = False

    def __post_init__(self) -> None:
        for name in ("jobs", "threads", "timeout"):
            check_range(f"--{name}", getattr(self, name), above=0)
        if not re.fullmatch(r"auto|cpu|(cuda|mps|xpu)(:\d+)?", self.device):
            raise unknown("device", self.device, ["auto", "cpu", "cuda", "cuda:0", "mps", "xpu"])
        if self.on not in ("local", "slurm"):
            raise unknown("place to run called", self.on, ["local", "slurm"])
        if self.debug and self.on != "local":
            raise BenchError("--debug runs in this terminal, so it does not go with --on slurm.")

    def executor(self) -> Executor:
        if self.on == "slurm":
            from nlgbench.runs.slurm import Slurm

            return Slurm(load_config().slurm)
        return in_terminal if self.debug else Local(self.jobs, self.threads)


@dataclass
class Progression:
    """How far a plan has come."""

    plan: Plan
    waiting: int = 0
    failure: Failure | None = None
    ended: list[Run] = field(default_factory=list)

    @property
    def entry(self) -> Entry:
        """With the runs that have all their texts so far."""
        plan = self.plan
        groups = [group for group in plan.groups if "-" not in group]
        runs = [run for run in self.ended if all(plan.dataset.outputs_record(run.outputs[group]) for group in groups)]
        return replace(
            plan.entry, runs=sorted(runs, key=lambda run: run.seed), partial=len(runs) < len(plan.entry.runs)
        )


class Bench:
    def __init__(self, names: Sequence[str] | None, where: Where) -> None:
        """`names` are the systems that will be chosen, where that is known."""
        self.where, self.space, self.display = where, Workspace(where.workspace), Display(where.quiet)
        self.executor = where.executor()
        self.catalogue = Catalogue(load_config(), where.plugins, names, where.timeout)
        # Loaded now, so that a clash of names is reported before hours of training.
        self.results = WorkspaceResults(self.space, self.catalogue.files, self.display)
        self.tasks = self.results.tasks
        self._unfinished: dict[str, Job] = {}

    @property
    def has_idle_cores(self) -> bool:
        """Whether all that is left of `execute` is one job, on one thread of this machine."""
        alone = [job.small for job in self._unfinished.values()] == [True]
        return alone and isinstance(self.executor, Local) and cores() > (self.where.threads or 1)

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
            if name or dataset.task in self.tasks:
                dataset.task_among(self.tasks)
                dataset.check_files()
                datasets.append(dataset)
            else:
                self.display.say(f"{dataset.name} is left out: its task, {dataset.task}, is not installed")
        for choice in named if named or datasets else choices[:1]:
            if not any(choice.declaration.serves(dataset.task) for dataset in datasets):
                raise self._unserved(choice, name)
        return datasets

    def job(self, plan: Plan, run: Run, outputs: Mapping[str, str], **fields: Any) -> SystemJob:
        declaration = plan.choice.declaration
        assert run.model
        return SystemJob(
            workspace=str(plan.dataset.workspace),
            dataset=plan.dataset.name,
            data=plan.dataset.fingerprint,
            name=plan.entry.name,
            settings=plan.entry.settings,
            secrets=dict(plan.choice.secrets),
            files=self.catalogue.files,
            device=self.where.device,
            timeout=self.where.timeout,
            small=plan.choice.preset is None and not declaration.costly,
            source=declaration.source,
            code=plan.entry.code,
            wrappers=self.catalogue.wrappers,
            limit=plan.entry.limit,
            samples=plan.samples,
            seed=run.seed,
            model=run.model,
            outputs=dict(outputs),
            **fields,
        )

    def execute(self, plans: Sequence[Plan], **fields: Any) -> Iterator[Progression]:
        """Do what is missing. Each plan comes back as each of its seeds ends, and last with none `waiting`."""
        jobs: list[tuple[Job, str]] = []
        owners: dict[str, tuple[Progression, Run]] = {}
        reused: dict[str, list[str]] = {}
        for state in map(Progression, plans):
            plan, entry = state.plan, state.plan.entry
            if error := plan.choice.declaration.error:
                log = log_of(plan.dataset.name, entry.name, 1)
                write_whole(self.space.root / log, f"{plan.choice.declaration.source.target}\n{error}\n")
                self._fail(state, f"{entry.name} on {plan.dataset.name}", f"it does not load: {error}", log)
            for run in entry.runs:
                job = self.job(plan, run, {group: run.outputs[group] for group in plan.groups}, **fields)
                if job.steps():
                    owners[job.key], state.waiting = (state, run), state.waiting + 1
                    jobs.append((job, explain(plan, job, any(other.lock == job.lock for other, _ in jobs))))
                else:
                    state.ended.append(run)
                    seed = f" (seed {run.seed})" if len(entry.runs) > 1 else ""
                    reused.setdefault(plan.dataset.name, []).append(entry.name + seed)
            if not state.waiting:
                yield state
        for name, rows in reused.items():
            self.display.say(f"{name}: reused {', '.join(rows)}")
        self._unfinished = {job.key: job for job, _ in jobs}
        for ended, reason in self.executor(jobs, self.display) if jobs else ():
            self._unfinished.pop(ended.key, None)
            state, run = owners[ended.key]
            state.ended.append(run)
            state.waiting -= 1
            if reason:
                self._fail(
                    state, ended.label, reason, ended.log, f"seed {run.seed}: " * (len(state.plan.entry.runs) > 1)
                )
            yield state

    def _fail(self, state: Progression, label: str, reason: str, log: str, prefix: str = "") -> None:
        self.display.say(f"{label} failed: {reason}\n  log: {self.space.shown / log}")
        state.failure = Failure(prefix + " ".join(reason.split())[:400], log, state.plan.entry.source)

    def _unserved(self, choice: Choice, name: str | None) -> BenchError:
        tasks = choice.declaration.tasks or list(self.tasks)
        if not any(task in self.tasks for task in tasks):
            return unknown(f"task, for {choice.name} to serve, called", ", ".join(tasks), self.tasks)
        where = f"{name} is not such a dataset" if name else f"{self.space.shown} has no such dataset"
        return BenchError(
            f"{choice.name} serves {' and '.join(tasks)}, and {where}. "
            f"See how to make one with `bench prepare {tasks[0]} --help`, or try --dataset demo."
        )
