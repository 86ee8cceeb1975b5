"""The trials that `bench tune` has made on a dataset. They outlive their models, so that a search resumes."""

from collections.abc import Sequence
from typing import Any

import msgspec

from nlgbench.discovery.opened_files import FileDigests
from nlgbench.files import write_json
from nlgbench.workspace.dataset import Dataset, file_name
from nlgbench.workspace.entries import Entry
from nlgbench.workspace.locks import locked
from nlgbench.workspace.stored import read_record


class Trial(msgspec.Struct):
    #: A fingerprint of all but the searched values: the data, the code, the other settings and the metric.
    search: str
    values: dict[str, Any]
    #: None where it failed, or the metric is undefined.
    score: float | None
    margin: float | None = None
    #: What the system read.
    files: FileDigests = {}


def load_trials(dataset: Dataset, plugin: str) -> list[Trial]:
    path = dataset.folder / "trials" / f"{file_name(plugin)}.json"
    return list(read_record(path, list[Trial], "Its trials are made again.") or [])


def add_trials(dataset: Dataset, plugin: str, trials: Sequence[Trial]) -> None:
    with locked(dataset.workspace / "locks" / f"trials-{dataset.name}"):
        kept = [old for old in load_trials(dataset, plugin) if not any(_same(old, new) for new in trials)]
        write_json(dataset.folder / "trials" / f"{file_name(plugin)}.json", [*kept, *trials])


def tuning_note(dataset: Dataset, entry: Entry) -> str:
    """For a row whose settings were among a search's trials: a note that says how many trials there were."""
    trials = load_trials(dataset, entry.plugin or "")
    if len(trials) > 1 and any(all(entry.settings.get(k) == v for k, v in trial.values.items()) for trial in trials):
        return f"tuned on dev in {len(trials)} trials"
    return ""


def _same(one: Trial, other: Trial) -> bool:
    return (one.search, one.values) == (other.search, other.values)
