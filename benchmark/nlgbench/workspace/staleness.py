"""How an entry differs from what a run would give now. That decides what is reused, and never what is shown."""

from collections.abc import Iterator

from msgspec.structs import replace

from nlgbench.api.secrets import HIDDEN, hidden_table
from nlgbench.api.settings import shown
from nlgbench.api.task import Task
from nlgbench.discovery.config import Config
from nlgbench.discovery.fingerprints import code_seen_by_system, home_of, system_code
from nlgbench.discovery.opened_files import FileDigests, changed_files
from nlgbench.workspace.dataset import Dataset
from nlgbench.workspace.entries import Entry


def changes(earlier: Entry, now: Entry, dataset: Dataset) -> Iterator[str]:
    """Each difference that can alter a text, in words."""
    if (earlier.data, earlier.choices) != (now.data, now.choices):
        yield "the dataset changed"
    if now.code and (
        not earlier.code or (earlier.code.train, earlier.code.generate) != (now.code.train, now.code.generate)
    ):
        yield "its code changed"
    elif now.code and earlier.code and earlier.code.task != now.code.task:
        yield "the task's code changed"
    for flag in ("limit", "samples"):
        if getattr(earlier, flag) != getattr(now, flag):
            yield f"--{flag} changed"
    for key, value in now.settings.items():
        if earlier.settings.get(key, value) != value:
            yield f"{key} changed from {shown(earlier.settings[key])} to {shown(value)}"
    if files := _changed_files(earlier, dataset):
        yield f"{', '.join(files[:3])} changed"


def changes_since(entry: Entry, dataset: Dataset, task: Task | None, config: Config) -> list[str]:
    """What has changed since an entry was made. Code that is not on this machine cannot have been edited here."""
    now = replace(entry, data=dataset.fingerprint)
    if entry.source:
        known = entry.code.task if entry.code else None
        now.code = system_code(entry.source, code_seen_by_system(task, entry.takes_task) if task else known)
    found = [
        "the training data changed" if change == "the dataset changed" else change
        for change in changes(entry, now, dataset)
    ]
    if entry.variant is not None and (table := config.systems.get(entry.name)) is not None:
        secret = [key for key, value in entry.variant.items() if value == HIDDEN]
        if hidden_table(table, secret) != entry.variant:
            found.append("its settings in bench.toml changed")
    return found


def files_read(entry: Entry, dataset: Dataset) -> FileDigests:
    records = [dataset.model_record(run.model or "") for run in entry.runs]
    outputs = [dataset.outputs_record(run.outputs.get(group, "")) for run in entry.runs for group in ("dev", "test")]
    return {path: digest for record in (*records, *outputs) if record for path, digest in record.files.items()}


def _changed_files(entry: Entry, dataset: Dataset) -> list[str]:
    read = files_read(entry, dataset)
    return [shown(path) for path in changed_files(read, home_of(entry.source))] if read and entry.source else []
