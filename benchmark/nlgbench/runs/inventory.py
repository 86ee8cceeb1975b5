"""`bench list`: the systems on offer, and the datasets and runs in a workspace."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from nlgbench.api.data import Table
from nlgbench.api.settings import Setting, shown
from nlgbench.api.task import Task
from nlgbench.boards.records import run_records
from nlgbench.discovery.catalogue import Catalogue
from nlgbench.discovery.config import Config, load_config
from nlgbench.discovery.registry import load_tasks
from nlgbench.formats.wording import duration, magnitude
from nlgbench.workspace.dataset import Dataset
from nlgbench.workspace.folder import Workspace
from nlgbench.workspace.histories import load_histories, load_sweeps
from nlgbench.workspace.staleness import changes_since


def inventory(
    system: str | None = None, *, workspace: Path | str | None = None, plugins: Sequence[Path | str] = ()
) -> list[Table]:
    """Tables of systems, datasets and runs; or of one system's settings."""
    config, space = load_config(), Workspace(workspace)
    catalogue = Catalogue(config, plugins, [system] if system else None)
    if system:
        return [_settings(catalogue, system)]
    tasks, datasets = load_tasks(catalogue.files), space.datasets()
    sizes = [
        (each.name, each.task, "synthetic" if each.demo else "real", *(each.sizes[s] for s in ("train", "dev", "test")))
        for each in datasets
    ]
    runs = [
        line
        for each in datasets
        for line in _runs(each, each.task_among(tasks) if each.task in tasks else None, config)
    ]
    tables = [
        Table("Systems", ["System", "Tasks", "About"], list(_systems(catalogue)), "Settings: bench list SYSTEM"),
        Table("Datasets", ["Dataset", "Task", "Data", "Train", "Dev", "Test"], sizes, "Sizes are numbers of inputs."),
        Table(
            "Runs",
            ["Dataset", "System", "Seed", "State", "Parameters", "Training", "Peak memory"],
            runs,
            "Superseded and unfinished runs are kept until: bench clean",
        ),
    ]
    return [table for table in tables if table.rows]


def _systems(catalogue: Catalogue) -> Iterator[tuple[str, str, str]]:
    for name in sorted({*catalogue.systems, *catalogue.variants}):
        system = catalogue.declaration(name)
        required = [setting.name for setting in system.settings if setting.required]
        if system.error:
            about = f"Does not load: {system.error}"
        elif variant := catalogue.variant(name):
            about = "In bench.toml: " + ", ".join(f"{key}={value}" for key, value in variant.items())
        else:
            about = ("Control. " if system.role == "control" else "") + system.description
            about += f" Needs {', '.join(required)}." if required else ""
        yield name, "any" if system.tasks is None else ", ".join(system.tasks), about


def _settings(catalogue: Catalogue, name: str) -> Table:
    system = catalogue.working(name)
    presets = {preset: values for preset, values in system.presets.items() if preset != "small"}
    rows = [
        [
            setting.name,
            _default(setting, system.presets.get("small", {})),
            *(shown(values[setting.name]) if setting.name in values else "" for values in presets.values()),
            f"{setting.help} Decoding only." if setting.decoding else setting.help,
        ]
        for setting in system.settings
    ]
    return Table(f"Settings of {system.name}", ["Setting", "Default", *presets, "About"], rows, system.description)


def _default(setting: Setting, preset: Mapping[str, Any]) -> str:
    if setting.required:
        return "(needed)"
    return "(secret)" if setting.secret else shown(preset.get(setting.name, setting.default))


def _runs(dataset: Dataset, task: Task | None, config: Config) -> Iterator[tuple[str | int | None, ...]]:
    histories, shown_entries = load_histories(dataset).values(), []
    for history in histories:
        shown_entries += (entries := list(history.shown(dataset)))
        if history.failure or not entries:
            yield dataset.name, history.name, None, "failed" if history.failure else "stale", None, None, None
        for entry in entries:
            state = "changed since" if changes_since(entry, dataset, task, config) else "current"
            if entry.source is None:
                yield dataset.name, entry.name, None, "submitted", None, None, None
            for record in run_records(entry, dataset):
                parameters = magnitude(record.facts["parameters"]) if "parameters" in record.facts else None
                costs = duration(record.train_seconds), f"{record.peak_memory_mb:,.0f} MB"
                yield dataset.name, entry.name, record.seed, state, parameters, *costs
    swept = [entry for sweep in load_sweeps(dataset) for history in sweep.rows for entry in history.entries]
    used = {key for entry in (*shown_entries, *swept) for key in entry.stored_keys}
    for folder in sorted(dataset.folder.glob("models/*")):
        if folder.name not in used and (model := dataset.model_record(folder.name)):
            yield dataset.name, model.system, model.seed, "superseded", None, duration(model.seconds), None
        elif folder.name not in used:
            yield dataset.name, None, None, "unfinished", None, None, None
