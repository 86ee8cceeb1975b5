"""What a choice of system amounts to on a dataset: fingerprints, the jobs that are still to do, and why."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from nlgbench.api.data import Input
from nlgbench.api.hashing import fingerprint
from nlgbench.api.settings import shown
from nlgbench.api.task import Task
from nlgbench.discovery.catalogue import Choice
from nlgbench.discovery.fingerprints import code_of_class, masking_code, stamp_of
from nlgbench.discovery.sources import PluginSource
from nlgbench.workspace.dataset import Dataset
from nlgbench.workspace.entries import Row, Run
from nlgbench.workspace.records import file_name

GROUPS = ("dev", "test", "dev-swap", "test-swap")


@dataclass(frozen=True)
class Job:
    """One run's work: train, if the model is not there, then generate what is not there."""

    workspace: str
    dataset: str
    data: str
    name: str
    source: PluginSource
    code: str | None
    #: Plugin files that may hold the task.
    files: Sequence[str]
    settings: Mapping[str, Any]
    limit: int | None
    seed: int
    model: str
    #: For each group of inputs, the fingerprint to store its outputs under.
    outputs: Mapping[str, str]
    wrappers: Sequence[PluginSource] = ()
    #: Groups of inputs that are not the dataset's.
    inputs: Mapping[str, Sequence[Input]] = field(default_factory=dict)
    device: str = "auto"
    timeout: float | None = None

    @property
    def label(self) -> str:
        return f"{self.name} on {self.dataset}" + (f", seed {self.seed}" if self.seed != 1 else "")

    @property
    def key(self) -> str:
        return fingerprint(self.dataset, self.name, self.model, self.outputs)

    @property
    def log(self) -> str:
        return log_of(self.dataset, self.name, self.seed)


def log_of(dataset: str, name: str, seed: int) -> str:
    """A run's log, relative to the workspace."""
    return f"datasets/{dataset}/logs/{file_name(name)}-{seed}.log"


def plan_row(choice: Choice, dataset: Dataset, task: Task, seeds: int = 1, limit: int | None = None) -> Row:
    declaration = choice.declaration
    seeds = 1 if declaration.role == "control" else seeds
    limit = limit if choice.asked and "train" in declaration.hooks else None
    task_code = masking_code(task)
    counted = [setting for setting in declaration.settings if setting.affects_result]
    stamps = {s.name: stamp for s in counted if (stamp := stamp_of(choice.settings[s.name], dataset.workspace))}
    training = {s.name: (choice.settings[s.name], stamps.get(s.name)) for s in counted if not s.decoding}
    decoding = {s.name: (choice.settings[s.name], stamps.get(s.name)) for s in counted if s.decoding}
    runs = []
    for seed in [] if declaration.error else range(1, seeds + 1):
        model = fingerprint(dataset.fingerprint, declaration.name, declaration.code, task_code, training, limit, seed)
        outputs = {
            group: fingerprint(model, decoding, group, code_of_class(type(task)) if "swap" in group else None)
            for group in GROUPS
        }
        runs.append(Run(seed, model, outputs))
    changes = [f"{key}={shown(value)}" for key, value in choice.changed.items()]
    words = ["bench", "run", choice.name, "--dataset", dataset.name]
    words += ["--plugin", Path(declaration.source.target).name] if declaration.source.is_file else []
    words += ["--preset", choice.preset] if choice.preset else []
    words += [word for change in changes for word in ("--set", change)]
    words += ["--seeds", str(seeds)] if seeds > 1 else []
    words += ["--limit", str(limit)] if limit else []
    notes = [choice.preset and f"preset {choice.preset}", *changes, limit and f"training cut to {limit:,} texts"]
    return Row(
        name=choice.name,
        data=dataset.fingerprint,
        runs=runs,
        plugin=declaration.name,
        source=declaration.source,
        code=declaration.code,
        task_code=task_code,
        settings=choice.settings,
        stamps=stamps,
        limit=limit,
        variant=choice.variant,
        role=declaration.role,
        pretrained=declaration.pretrained,
        note=", ".join(str(note) for note in notes if note),
        command=shlex.join(words),
    )


def job_of(dataset: Dataset, row: Row, run: Run, outputs: Mapping[str, str], **how: Any) -> Job:
    """`how` holds the job's `files`, and perhaps its `inputs`, `device` and `timeout`."""
    assert row.source and run.model
    return Job(
        workspace=str(dataset.workspace),
        dataset=dataset.name,
        data=dataset.fingerprint,
        name=row.name,
        source=row.source,
        code=row.code,
        settings=row.settings,
        limit=row.limit,
        seed=run.seed,
        model=run.model,
        outputs=outputs,
        **how,
    )


def explain(dataset: Dataset, row: Row, earlier: Row | None, job: Job, trained_first: bool) -> str:
    """What a job does, and why the earlier result does not serve."""
    if trained_first or dataset.model_record(job.model):
        action = f"reusing its model, generating {' and '.join(job.outputs)}"
    else:
        action = "resuming" if dataset.unfinished(job.model).exists() else "starting"
    if earlier is None:
        return action
    reasons = list(_changes(row, earlier))
    if not reasons and job.seed > len(earlier.runs):
        reasons = ["this seed is new"]
    if not reasons and earlier.failure:
        reasons = ["it failed last time"]
    return f"{action}, because {' and '.join(reasons)}" if reasons else action


def _changes(row: Row, earlier: Row) -> Iterator[str]:
    if row.data != earlier.data:
        yield "the dataset changed"
    if row.code != earlier.code:
        yield "its code changed"
    if row.task_code != earlier.task_code:
        yield "the task's code changed"
    if row.limit != earlier.limit:
        yield "--limit changed"
    for key, value in row.settings.items():
        if earlier.settings.get(key, value) != value:
            yield f"{key} changed from {shown(earlier.settings[key])} to {shown(value)}"
        elif earlier.stamps.get(key) != row.stamps.get(key):
            yield f"the files of {key} changed"
