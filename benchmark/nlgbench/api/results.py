"""Everything that a leaderboard shows about one dataset."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from math import isfinite
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nlgbench.api.board import Board
from nlgbench.api.data import Example, Table
from nlgbench.api.task import Task

if TYPE_CHECKING:
    from nlgbench.api.metric import Array


@dataclass(frozen=True)
class RunRecord:
    """One seed's settings, costs and curves. Settings may hold a local path or a URL: publish them with care."""

    name: str
    plugin: str
    seed: int
    settings: Mapping[str, Any]
    versions: Mapping[str, str]
    hardware: str
    train_seconds: float
    generate_seconds: float
    peak_memory_mb: float
    #: From `Progress.note`: `parameters`, `precision`, …
    facts: Mapping[str, Any]
    #: From `Progress.record`: `loss` (epoch, train, dev), `topic search` (topics, smallest_singular_value), …
    curves: Mapping[str, Sequence[Mapping[str, float]]]


@dataclass(frozen=True)
class Sweep:
    """A board on `dev` whose rows, named `KEY=VALUE` in the order of `values`, are one system at several values."""

    system: str
    key: str
    values: Sequence[Any]
    board: Board


@dataclass(frozen=True)
class Items:
    """One board's items, with the outputs of each row's first seed. `human` has None where it held nothing out."""

    examples: Sequence[Example]
    outputs: Mapping[str, Sequence[str | None]]
    #: By system and then by metric: each item's own score, NaN where undefined. Corpus metrics have none.
    scores: Mapping[str, Mapping[str, Array]]
    #: The task, which says how to display them. It is a plain `Task` where the dataset's own is not installed.
    task: Task = field(default_factory=Task)

    def records(self) -> list[dict[str, Any]]:
        """A flat record for each system and item, as `pandas.DataFrame` takes them. An undefined score is None."""
        return [
            {
                "system": system,
                "id": example.input.id,
                "input": example.input.text,
                "references": list(example.references),
                "output": output,
                **{
                    metric: float(scores[index]) if isfinite(scores[index]) else None
                    for metric, scores in self.scores.get(system, {}).items()
                },
            }
            for system, outputs in self.outputs.items()
            for index, (example, output) in enumerate(zip(self.examples, outputs, strict=True))
            if output is not None
        ]


@dataclass(frozen=True)
class Results:
    """A dataset's boards (`test`, the other test sets, then `dev`) and the data and runs behind them."""

    dataset: str
    task: str
    fingerprint: str
    synthetic: bool
    card: Sequence[Table]
    notes: Sequence[str]
    credit: str
    boards: Sequence[Board]
    runs: Sequence[RunRecord]
    sweeps: Sequence[Sweep]
    #: Shell commands that reproduce the dataset and its rows, with file names in place of local paths.
    commands: Sequence[str]
    #: Loads the items of the board on the named test set. A published leaderboard has no dataset to load them from.
    items: Callable[[str], Items] | None
    #: Where plugins keep their own files about this dataset, such as human ratings. It may not exist yet.
    folder: Path
    #: Changes whenever the boards' outputs, or the code that scored them, do.
    revision: str = ""
    #: The task's description of itself, and of each test set.
    description: str = ""
    test_sets: Mapping[str, str] = field(default_factory=dict)
