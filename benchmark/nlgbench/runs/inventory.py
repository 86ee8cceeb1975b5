"""`bench list`: the systems on offer, and the datasets and runs in a workspace."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from nlgbench.api.data import Table
from nlgbench.api.settings import shown
from nlgbench.api.task import Task
from nlgbench.boards.leaderboard import run_record
from nlgbench.discovery.catalogue import Catalogue
from nlgbench.discovery.config import Config, load_config
from nlgbench.discovery.registry import load_tasks
from nlgbench.formats.wording import duration, magnitude
from nlgbench.workspace.dataset import Dataset
from nlgbench.workspace.entries import load_rows, load_sweeps
from nlgbench.workspace.folder import Workspace
from nlgbench.workspace.staleness import absence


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
    runs = [line for each in datasets for line in _runs(each, tasks.get(each.task), config)]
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
        elif variant := catalogue.variants.get(name):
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
            "(needed)"
            if setting.required
            else shown(system.presets.get("small", {}).get(setting.name, setting.default)),
            *(shown(values[setting.name]) if setting.name in values else "" for values in presets.values()),
            setting.help + " Decoding only." * setting.decoding,
        ]
        for setting in system.settings
    ]
    return Table(f"Settings of {system.name}", ["Setting", "Default", *presets, "About"], rows, system.description)


def _runs(dataset: Dataset, task: Task | None, config: Config) -> Iterator[tuple[str | int | None, ...]]:
    rows = load_rows(dataset).values()
    for row in rows:
        why = absence(dataset, row, task, config)
        if why or row.source is None:
            yield dataset.name, row.name, None, why.status if why else "submitted", None, None, None
            continue
        for record in (run_record(dataset, row, run) for run in row.runs if dataset.model_record(run.model or "")):
            parameters = magnitude(record.facts["parameters"]) if "parameters" in record.facts else None
            costs = duration(record.train_seconds), f"{record.peak_memory_mb:,.0f} MB"
            yield dataset.name, row.name, record.seed, "current", parameters, *costs
    used = {run.model for row in [*rows, *(r for s in load_sweeps(dataset) for r in s.rows)] for run in row.runs}
    for folder in sorted(dataset.folder.glob("models/*")):
        if folder.name not in used:
            kept = dataset.model_record(folder.name) or {}
            state = "superseded" if kept else "unfinished"
            training = duration(kept["seconds"]) if kept else None
            yield dataset.name, kept.get("system"), kept.get("seed"), state, None, training, None
