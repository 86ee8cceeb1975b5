"""A row: what a name on a board points to now. Results themselves are stored by fingerprint, and never replaced."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from nlgbench.discovery.sources import PluginSource
from nlgbench.files import read_json, write_json
from nlgbench.workspace.dataset import Dataset
from nlgbench.workspace.records import file_name


@dataclass(frozen=True)
class Run:
    """One seed's fingerprints. `outputs` has `dev`, `test`, `dev-swap` and `test-swap`, made yet or not."""

    seed: int
    model: str | None
    outputs: Mapping[str, str]


@dataclass(frozen=True)
class Row:
    name: str
    #: The dataset's fingerprint.
    data: str
    runs: Sequence[Run]
    #: The system's name and code. Submitted outputs have neither.
    plugin: str | None = None
    source: PluginSource | None = None
    code: str | None = None
    #: The task's code, where it masks what systems see.
    task_code: str | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    #: For each setting that names a file or a folder, the state that this was in.
    stamps: Mapping[str, str] = field(default_factory=dict)
    limit: int | None = None
    #: This name's table in bench.toml.
    variant: Mapping[str, Any] | None = None
    role: Literal["system", "control"] = "system"
    pretrained: bool = False
    note: str = ""
    command: str = ""
    failure: str | None = None
    #: The failed run's log, relative to the workspace.
    log: str | None = None


@dataclass(frozen=True)
class SweepRows:
    """One system at several values of a setting: a row for each."""

    system: str
    key: str
    rows: Sequence[Row]

    @property
    def name(self) -> str:
        return file_name(f"{self.system}-{self.key}")


def row_path(dataset: Dataset, name: str) -> Path:
    return dataset.folder / "rows" / f"{file_name(name)}.json"


def save_row(dataset: Dataset, row: Row) -> None:
    write_json(row_path(dataset, row.name), _to_record(dataset, row))


def load_rows(dataset: Dataset) -> dict[str, Row]:
    rows = (_from_record(dataset, read_json(path)) for path in sorted(dataset.folder.glob("rows/[!.]*.json")))
    return {row.name: row for row in rows}


def save_sweep(dataset: Dataset, sweep: SweepRows) -> None:
    record = {**vars(sweep), "rows": [_to_record(dataset, row) for row in sweep.rows]}
    write_json(dataset.folder / "sweeps" / f"{sweep.name}.json", record)


def load_sweeps(dataset: Dataset) -> list[SweepRows]:
    records = map(read_json, sorted(dataset.folder.glob("sweeps/[!.]*.json")))
    return [SweepRows(**{**each, "rows": [_from_record(dataset, row) for row in each["rows"]]}) for each in records]


def _to_record(dataset: Dataset, row: Row) -> dict[str, Any]:
    # A plugin file is found again whether the workspace moves with it or without it.
    nearby = os.path.relpath(row.source.target, dataset.folder) if row.source and row.source.is_file else None
    return {**vars(row), "nearby": nearby}


def _from_record(dataset: Dataset, record: dict[str, Any]) -> Row:
    source = PluginSource(**record["source"]) if record["source"] else None
    nearby = record.pop("nearby")
    if source and nearby and Path(dataset.folder, nearby).is_file():
        source = replace(source, target=str(Path(dataset.folder, nearby).resolve()))
    return Row(**{**record, "source": source, "runs": [Run(**run) for run in record["runs"]]})
