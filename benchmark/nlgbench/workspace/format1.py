"""Workspaces of format 1, where a name pointed to one row. They are read as they are, and upgraded file by file."""

import json
import re
import shlex
import shutil
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from nlgbench.api.errors import BenchError
from nlgbench.api.secrets import HIDDEN, hidden, hidden_table, redacted
from nlgbench.api.settings import shown
from nlgbench.discovery.config import plugin_files
from nlgbench.discovery.fingerprints import Code, bytes_of, code_seen_by_system, home_of, system_code
from nlgbench.discovery.opened_files import digests_of, stamp
from nlgbench.discovery.registry import load_tasks
from nlgbench.discovery.sources import PluginSource, source_of
from nlgbench.files import write_json, write_whole
from nlgbench.workspace.dataset import Dataset
from nlgbench.workspace.entries import Entry, Failure, History, Run
from nlgbench.workspace.stored import log

Record = Mapping[str, Any]

_KEPT = ("name", "data", "plugin", "nearby", "limit", "role", "pretrained")
#: A damaged file raises one of these. The upgrade leaves it as it is, and its reader names it.
_DAMAGED = (ValueError, KeyError, TypeError, AttributeError, msgspec.ValidationError)


def upgraded(record: Record, dataset: Dataset) -> Any:
    """A row's or a sweep's file as format 2 has it. One of that format comes back as it is."""
    if "rows" in record:
        return {**record, "rows": [upgraded(row, dataset) for row in record["rows"]]}
    return record if "entries" in record else msgspec.to_builtins(_history(record, dataset))


def upgrade(dataset: Dataset) -> None:
    """Rewrite a dataset's files. Each is whole at any moment, and doing this twice changes nothing."""
    models = dict(_records(dataset, "models/*/record.json"))
    rows = dict(_records(dataset, "rows/[!.]*.json", "sweeps/[!.]*.json"))
    # First, since after a kill only the records that are not yet rewritten say what the secrets are.
    holders = [*models.values(), *(row for record in rows.values() for row in record.get("rows", [record]))]
    if secrets := [secret for record in holders for secret in _secrets(record)]:
        _remove_secrets(dataset, secrets)
    for path, record in _records(dataset, "outputs/[!.]*.json"):
        if record.get("facts") or record.get("curves"):  # which may hold NaN
            write_json(path, record)
    for path, record in models.items():
        with suppress(*_DAMAGED):
            if (
                record["system"] in ("nearest", "random")
                and (file := path.with_name("files") / "reviews.json").exists()
            ):
                file.rename(file.with_name("texts.json"))  # these controls now serve any task
            device = record.get("device", _device(record))
            write_json(path, {**record, "settings": hidden_table(record["settings"]), "device": device})
    for path, record in rows.items():
        with suppress(*_DAMAGED):
            for row in record.get("rows", [record]):
                _track_named_files(row, dataset)
            write_json(path, upgraded(record, dataset))


def _records(dataset: Dataset, *patterns: str) -> Iterator[tuple[Path, Record]]:
    for path in sorted(path for pattern in patterns for path in dataset.folder.glob(pattern)):
        with suppress(*_DAMAGED):
            yield path, {**json.loads(path.read_bytes())}  # format 1 could write NaN, which msgspec does not read


def _secrets(record: Record) -> list[str]:
    """The values that format 1 stored as they were, and format 2 hides."""
    tables = [record.get("settings") or {}, record.get("variant") or {}]
    values = [table[key] for table in tables for key, public in hidden_table(table).items() if public != table[key]]
    in_lists = [part for value in values if isinstance(value, list) for part in value if hidden(part) != part]
    return [value for value in values if isinstance(value, str)] + in_lists


def _remove_secrets(dataset: Dataset, secrets: list[str]) -> None:
    """Pages and boards are made again. A plugin's own files are its model, so they are named and left as they are."""
    shutil.rmtree(dataset.folder / "boards", ignore_errors=True)
    for page in ("LEADERBOARD.md", "leaderboard.html"):
        (dataset.workspace / page).unlink(missing_ok=True)
    for path in [*dataset.folder.glob("logs/*"), *dataset.workspace.glob("slurm/*")]:
        text = path.read_bytes().decode(errors="surrogateescape")
        if (clean := redacted(text, secrets)) != text:
            write_whole(path, clean.encode(errors="surrogateescape"))
    for path in [*dataset.folder.glob("models/*/files/**/*"), *dataset.folder.glob("unfinished/**/*")]:
        small = path.is_file() and path.stat().st_size < 1 << 20
        if small and any(secret.encode() in path.read_bytes() for secret in secrets):
            log.warning("warning: a plugin wrote a secret setting into %s, where it still is.", path)


def _device(model: Record) -> str:
    """Empty where the system cannot have used one."""
    if not re.search(r" threads?$", model["hardware"]):
        return "cuda"
    return "cpu" if "torch" in model["versions"] else ""


def _history(row: Record, dataset: Dataset) -> History:
    runs = msgspec.convert(row["runs"], list[Run])
    finished = [run for run in runs if any(dataset.outputs_path(key).exists() for key in run.outputs.values())]
    settings = hidden_table(row["settings"])
    secret = [key for key, value in settings.items() if value == HIDDEN]
    entry = Entry(
        **{key: row[key] for key in _KEPT},
        test_data=_test_data(row["data"], dataset),
        runs=finished,
        source=msgspec.convert(row["source"], PluginSource | None),
        settings=settings,
        variant=row["variant"] and hidden_table(row["variant"]),
        note=_note(row, secret),
        command=_command(row, secret),
        partial=len(finished) < len(runs),
    ).located(dataset)
    entry.code = _code(row, entry.source, dataset) if entry.source else None
    failure = row["failure"] and Failure(redacted(row["failure"], _secrets(row)), row["log"], entry.source)
    return History(entry.name, [entry] if finished else [], failure or None)


def _note(row: Record, secret: list[str]) -> str:
    note = row["note"]
    for key in secret:
        note = note.replace(f"{key}={row['settings'][key]}", "")
    return hidden(", ".join(filter(None, note.split(", "))))


def _command(row: Record, secret: list[str]) -> str:
    """Format 1 wrote the seeds into the command, and left out the settings from bench.toml."""
    if not row["source"]:
        return row["command"]
    _, _, name, *words = shlex.split(row["command"])
    pairs = list(zip(words[::2], words[1::2], strict=True))
    typed = [value.partition("=")[0] for flag, value in pairs if flag == "--set"]
    pairs = [(flag, value) for flag, value in pairs if flag not in ("--seeds", "--set")]
    table = {key.lower().replace("-", "_"): value for key, value in (row["variant"] or {}).items()}
    if name != row["plugin"]:
        pairs.append(("--as", name))
    if table.get("preset") and "--preset" not in dict(pairs):
        pairs.append(("--preset", str(table["preset"]).lower()))
    for key, value in row["settings"].items():
        if (key in typed or key.lower() in table) and key not in secret:
            pairs.append(("--set", f"{key}={shown(value)}"))
    return shlex.join(["bench", "run", row["plugin"], *(word for pair in pairs for word in pair)])


def _test_data(version: str, dataset: Dataset) -> dict[str, str]:
    if version != dataset.fingerprint:
        files = (dataset.folder / "versions" / version).glob("*.jsonl")
        sizes = {path.stem: path.read_bytes().count(b"\n") for path in files}
        dataset = replace(dataset, fingerprint=version, sizes=sizes, _loaded={})
    try:
        return dataset.test_data
    except BenchError:  # that version is damaged, or was cleaned away
        return {}


def _code(row: Record, source: PluginSource, dataset: Dataset) -> Code | None:
    """Today's fingerprints, where format 1's show that the code, and the files that settings name, are as they were."""
    if bytes_of(source) != row["code"] or None in _named_files(row, dataset):
        return None
    if row["task_code"]:
        with suppress(BenchError, KeyError):
            task = load_tasks(plugin_files(()))[dataset.task]
            if bytes_of(source_of(type(task))) == row["task_code"]:
                return system_code(source, code_seen_by_system(task, takes_task=False))
    return system_code(source, row["task_code"])


def _named_files(row: Record, dataset: Dataset) -> Iterator[Path | None]:
    """Each file that a setting names, or None where it is not to be found as it was."""
    for key, was in row["stamps"].items():
        places = (Path(folder, row["settings"][key]).resolve() for folder in (".", dataset.workspace.parent))
        yield next((path for path in places if path.exists() and stamp(path) == was), None)


def _track_named_files(row: Record, dataset: Dataset) -> None:
    """The files that settings name move from the row's record to its models'."""
    for entry in _history(row, dataset).entries if row.get("stamps") else ():
        for key in (run.model or "" for run in entry.runs):
            if entry.source and entry.code and (model := dataset.model_record(key)):
                files = digests_of(filter(None, _named_files(row, dataset)), home_of(entry.source))
                record = msgspec.structs.replace(model, files=model.files | files)
                write_json(dataset.model(key) / "record.json", record)
