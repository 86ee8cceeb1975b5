"""Workspaces of format 1, where a name pointed to one row. They are read as they are, and upgraded file by file."""

import re
import shlex
import shutil
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from nlgbench.api.errors import BenchError
from nlgbench.api.secrets import hidden_table, redacted
from nlgbench.discovery.fingerprints import Code, bytes_of, home_of, system_code
from nlgbench.discovery.opened_files import digests_of, stamp
from nlgbench.discovery.sources import PluginSource
from nlgbench.files import write_json
from nlgbench.workspace.dataset import Dataset
from nlgbench.workspace.entries import Entry, Failure, History, Run
from nlgbench.workspace.stored import ModelRecord, read_record

_KEPT = ("name", "data", "plugin", "nearby", "limit", "role", "pretrained")


def upgraded(record: Mapping[str, Any], dataset: Dataset) -> Any:
    """A row's or a sweep's file as format 2 has it. One of that format comes back as it is."""
    if "rows" in record:
        return {**record, "rows": [upgraded(row, dataset) for row in record["rows"]]}
    return record if "entries" in record else msgspec.to_builtins(_history(record, dataset))


def upgrade(dataset: Dataset) -> None:
    """Rewrite a dataset's files. Each is whole at any moment, and doing this twice changes nothing."""
    paths = [*dataset.folder.glob("rows/[!.]*.json"), *dataset.folder.glob("sweeps/[!.]*.json")]
    records = {path: record for path in paths if (record := read_record(path, dict, "It is left as it is."))}
    for path in dataset.folder.glob("models/*/record.json"):
        if model := read_record(path, ModelRecord, "It is left as it is."):
            device = model.device or ("cpu" if re.search(r" threads?$", model.hardware) else "cuda")
            write_json(path, msgspec.structs.replace(model, settings=hidden_table(model.settings), device=device))
    shutil.rmtree(dataset.folder / "boards", ignore_errors=True)  # they may quote a secret, and are made again
    for path, record in records.items():
        for row in record.get("rows", [record]):
            _track_named_files(row, dataset)
        write_json(path, upgraded(record, dataset))


def _history(row: Mapping[str, Any], dataset: Dataset) -> History:
    settings = hidden_table(row["settings"])
    secrets = [value for key, value in row["settings"].items() if value != settings[key]]
    runs = msgspec.convert(row["runs"], list[Run])
    finished = [run for run in runs if any(dataset.outputs_record(key) for key in run.outputs.values())]
    source = msgspec.convert(row["source"], PluginSource | None)
    entry = Entry(
        **{key: row[key] for key in _KEPT},
        test_data=_test_data(row["data"], dataset),
        runs=finished,
        source=source,
        settings=settings,
        variant=row["variant"] and hidden_table(row["variant"]),
        note=redacted(row["note"], secrets),
        command=_command(row, secrets),
        partial=len(finished) < len(runs),
    ).located(dataset)
    entry.code = _code(row, entry.source) if entry.source else None
    failure = row["failure"] and Failure(redacted(row["failure"], secrets), row["log"], source)
    return History(entry.name, [entry] if finished else [], failure)


def _command(row: Mapping[str, Any], secrets: list[Any]) -> str:
    """Format 1 wrote the seeds into the command, and left out the settings from bench.toml."""
    command = re.sub(r" --seeds \d+(?=( --limit \d+)?$)", "", redacted(row["command"], secrets))
    if not (table := hidden_table(row["variant"] or {})):
        return command
    words = shlex.split(command)
    preset = table.pop("preset", None)
    added = ["--preset", str(preset).lower()] if preset and "--preset" not in words else []
    added += [word for key in table.keys() - {"plugin"} for word in ("--set", f"{key}={table[key]}")]
    return shlex.join(["bench", "run", row["plugin"], "--as", row["name"], *added, *words[3:]])


def _test_data(version: str, dataset: Dataset) -> dict[str, str]:
    if version == dataset.fingerprint:
        return dataset.test_data
    files = (dataset.folder / "versions" / version).glob("*.jsonl")
    sizes = {path.stem: path.read_bytes().count(b"\n") for path in files}
    try:
        return replace(dataset, fingerprint=version, sizes=sizes, _loaded={}).test_data
    except BenchError:  # that version was cleaned away
        return {}


def _code(row: Mapping[str, Any], source: PluginSource) -> Code | None:
    """Today's fingerprints, where format 1's fingerprint of bytes shows that the code is still the code that ran."""
    files_changed = any(stamp(path) != was for path, was in _named_files(row).items())
    return system_code(source) if bytes_of(source) == row["code"] and not (row["task_code"] or files_changed) else None


def _named_files(row: Mapping[str, Any]) -> dict[Path, str]:
    paths = {Path(row["settings"][key]).resolve(): was for key, was in row.get("stamps", {}).items()}
    return {path: was for path, was in paths.items() if path.exists()}


def _track_named_files(row: Mapping[str, Any], dataset: Dataset) -> None:
    """The files that settings name move from the row's record to its models'."""
    for run in row["runs"] if (paths := _named_files(row)) else ():
        if model := dataset.model_record(run["model"]):
            files = digests_of(paths, home_of(PluginSource(**row["source"])))
            write_json(dataset.model(run["model"]) / "record.json", msgspec.structs.replace(model, files=files))
