"""Reading and changing the files that hold each row's history, and each sweep."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec

from nlgbench.files import write_json
from nlgbench.workspace import format1
from nlgbench.workspace.dataset import Dataset, file_name
from nlgbench.workspace.entries import Entry, History, SweepEntries
from nlgbench.workspace.locks import locked
from nlgbench.workspace.stored import log, read_record

_WAY_OUT = "Run or submit it again: its models and outputs are reused."


def history_path(dataset: Dataset, name: str) -> Path:
    return dataset.folder / "rows" / f"{file_name(name)}.json"


def sweep_path(dataset: Dataset, system: str, key: str) -> Path:
    return dataset.folder / "sweeps" / f"{file_name(f'{system}-{key}')}.json"


def load_histories(dataset: Dataset) -> dict[str, History]:
    found = (_read(dataset, path, History) for path in sorted(dataset.folder.glob("rows/[!.]*.json")))
    return {history.name: history for history in found if history}


def load_history(dataset: Dataset, name: str) -> History:
    return _read(dataset, history_path(dataset, name), History) or History(name, [])


def shown_entries(dataset: Dataset) -> list[Entry]:
    """The rows on a dataset's boards, and the trials beside them."""
    return [entry for history in load_histories(dataset).values() for entry in history.shown(dataset)]


def load_sweeps(dataset: Dataset) -> list[SweepEntries]:
    found = (_read(dataset, path, SweepEntries) for path in sorted(dataset.folder.glob("sweeps/[!.]*.json")))
    return [sweep for sweep in found if sweep]


@contextmanager
def changing(dataset: Dataset, name: str) -> Iterator[History]:
    """A name's history, saved when the block ends. No other command changes it meanwhile."""
    with locked(dataset.workspace / "locks" / f"rows-{dataset.name}"):
        history = load_history(dataset, name)
        yield history
        if history.entries or history.failure:
            history.entries = [entry.located(dataset) for entry in history.entries]
            write_json(history_path(dataset, name), history)
        else:
            history_path(dataset, name).unlink(missing_ok=True)


def save_sweep(dataset: Dataset, sweep: SweepEntries) -> None:
    write_json(sweep_path(dataset, sweep.system, sweep.key), sweep)


def _read(dataset: Dataset, path: Path, kind: Any) -> Any:
    if (record := read_record(path, dict, _WAY_OUT)) is None:
        return None
    try:
        found = msgspec.convert(format1.upgraded(record, dataset), kind)
    except (msgspec.ValidationError, KeyError, TypeError) as error:
        log.warning("warning: %s is damaged (%s). %s", path, error, _WAY_OUT)
        return None
    for history in found.rows if kind is SweepEntries else [found]:
        history.entries = [entry.located(dataset) for entry in history.entries]
    return found
