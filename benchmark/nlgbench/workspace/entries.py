"""The history of each row: its entries, which hold the keys of models and outputs that are never overwritten."""

import os
from collections.abc import Iterator, Sequence
from math import inf
from pathlib import Path
from typing import Any, Literal

import msgspec

from nlgbench.discovery.fingerprints import Code
from nlgbench.discovery.sources import PluginSource
from nlgbench.workspace.dataset import Dataset


class Run(msgspec.Struct):
    """One seed's keys, stored yet or not. `outputs` has `dev` and `test`, each also with `-swap` and `-likelihood`."""

    seed: int
    model: str | None
    outputs: dict[str, str]


class Entry(msgspec.Struct, kw_only=True):
    """One system in one configuration, with a run for each seed; or submitted outputs."""

    name: str
    #: The dataset's fingerprint, and its `test_data`, at the time.
    data: str
    test_data: dict[str, str]
    runs: list[Run]
    #: The system's name and code. Submitted outputs have neither.
    plugin: str | None = None
    source: PluginSource | None = None
    #: The path from the dataset's folder to a plugin file, which finds it again where the two have moved together.
    nearby: str | None = None
    #: None where the code that ran is not known.
    code: Code | None = None
    takes_task: bool = False
    #: The dataset's choices that a system can see.
    choices: dict[str, Any] = {}
    settings: dict[str, Any] = {}
    limit: int | None = None
    #: What --samples asked for.
    samples: int | None = None
    #: This name's table in bench.toml.
    variant: dict[str, Any] | None = None
    role: Literal["system", "control"] = "system"
    pretrained: bool = False
    description: str = ""
    note: str = ""
    #: Sentences for its boards.
    notes: list[str] = []
    #: The command that reproduces it, less --seeds, --dev-only and --swap.
    command: str = ""
    #: Some of the seeds that were asked for failed, or have not ended.
    partial: bool = False

    @property
    def stored_keys(self) -> set[str]:
        return {key for run in self.runs for key in (run.model, *run.outputs.values()) if key}

    def runs_with(self, dataset: Dataset, group: str) -> list[Run]:
        """The runs that have a group's outputs, for the dataset's test data as it is now."""
        split = group.partition("-")[0]
        if self.data != dataset.fingerprint and self.test_data.get(split) != dataset.test_data[split]:
            return []
        return [run for run in self.runs if group in run.outputs and dataset.outputs_record(run.outputs[group])]

    def completeness(self, dataset: Dataset) -> tuple[bool, bool, float, float]:
        """What decides which entry is the row: a newer one takes over only if this is at least as great.

        In order: whether it has test outputs, whether it has any outputs, its number of training texts, and its
        number of seeds where some failed.
        """
        tested = bool(self.runs_with(dataset, "test"))
        return (
            tested,
            tested or bool(self.runs_with(dataset, "dev")),
            self.limit or inf,
            len(self.runs) if self.partial else inf,
        )

    def located(self, dataset: Dataset) -> "Entry":
        """This entry with its plugin file's present path, in case the project has been moved."""
        if not (self.source and self.source.is_file):
            return self
        moved = Path(dataset.folder, self.nearby).resolve() if self.nearby else None
        target = str(moved) if moved and moved.is_file() else self.source.target
        source = PluginSource(self.source.name, target, is_file=True)
        return msgspec.structs.replace(self, source=source, nearby=os.path.relpath(target, dataset.folder))


class Failure(msgspec.Struct):
    reason: str
    #: Relative to the workspace.
    log: str | None
    source: PluginSource | None = None


class History(msgspec.Struct):
    """All the entries under one name, the newest first, and how its last run failed."""

    name: str
    entries: list[Entry]
    failure: Failure | None = None

    def standing(self, dataset: Dataset) -> Entry | None:
        """The row on the boards: the newest of the most complete entries."""
        best = max(self.entries, key=lambda entry: entry.completeness(dataset), default=None)
        return best if best and best.completeness(dataset)[1] else None

    def trial(self, dataset: Dataset) -> Entry | None:
        """The newest entry, if it is shown beside the row because it has no test outputs or less training data."""
        standing, newest = self.standing(dataset), next(iter(self.entries), None)
        if standing and newest and newest.completeness(dataset)[1]:
            return newest if newest.completeness(dataset)[:3] < standing.completeness(dataset)[:3] else None
        return None

    def shown(self, dataset: Dataset) -> Iterator[Entry]:
        """The row, and any trial. A trial gets the role of a control, so that it changes no rank."""
        if standing := self.standing(dataset):
            yield standing
        if trial := self.trial(dataset):
            yield msgspec.structs.replace(trial, name=f"{self.name} (trial)", role="control")

    def add(self, entry: Entry, dataset: Dataset) -> None:
        """Put an entry first. An earlier one with the same models and outputs is merged into it, so seeds add up."""
        others = []
        for earlier in self.entries:
            if same_runs(entry.runs, earlier.runs, dataset):
                runs = {run.seed: run for run in (*earlier.runs, *entry.runs)}
                partial = entry.partial and earlier.partial
                entry = msgspec.structs.replace(entry, runs=[runs[seed] for seed in sorted(runs)], partial=partial)
            else:
                others.append(earlier)
        self.entries = [entry, *others]


class SweepEntries(msgspec.Struct):
    """One system at several values of a setting."""

    system: str
    key: str
    #: One for each value, named `KEY=VALUE`.
    rows: list[History]


def same_runs(new: Sequence[Run], old: Sequence[Run], dataset: Dataset) -> bool:
    """Whether they share a seed, and the new runs keep every model and text that the old have for those seeds."""
    shared = [(one, other) for one in new for other in old if one.seed == other.seed]
    return bool(shared) and all(
        one.model == other.model
        and all(
            one.outputs.get(group) == key or not dataset.outputs_record(key)
            for group, key in other.outputs.items()
            if group in ("dev", "test")
        )
        for one, other in shared
    )
