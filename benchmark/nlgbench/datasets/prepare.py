"""From a task's sources to a dataset in the workspace."""

import shlex
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from nlgbench.api.errors import BenchError, require_known
from nlgbench.api.hashing import fingerprint
from nlgbench.api.options import as_flags, build_options
from nlgbench.api.progress import Progress
from nlgbench.api.task import Prepared, Task
from nlgbench.datasets.writer import make_dataset
from nlgbench.discovery.config import plugin_files
from nlgbench.discovery.fingerprints import code_of_class
from nlgbench.discovery.registry import load_metrics, load_task
from nlgbench.formats.display import Display
from nlgbench.workspace.dataset import Dataset
from nlgbench.workspace.folder import Workspace


def prepare(
    task: str,
    *,
    name: str | None = None,
    workspace: Path | str | None = None,
    plugins: Sequence[Path | str] = (),
    quiet: bool = False,
    **options: Any,
) -> Dataset:
    """Prepare a dataset, as `bench prepare` does. `options` are the fields of the task's `options`."""
    chosen = load_task(task, plugin_files(plugins))
    values = build_options(chosen.options, options)
    named, name = name is not None, name or chosen.default_name(values)
    if name == "demo" or name.startswith("demo-"):
        raise BenchError(f'"{name}" is reserved for the synthetic demos. Choose another --name.')
    words = ["bench", "prepare", task, *as_flags(values), "--name", name]
    words += [word for plugin in plugins for word in ("--plugin", Path(plugin).name)]

    def make(files: Path, progress: Progress) -> Prepared:
        prepared = chosen.prepare(values, files, progress)
        if prepared.choices:
            _check_metrics(chosen.configured(prepared.choices), plugin_files(plugins))
        return prepared

    dataset = make_dataset(
        Workspace(workspace), name, chosen, make, Display(quiet), shlex.join(words), may_replace=named
    )
    assert dataset is not None
    return dataset


def prepare_demo(space: Workspace, task: Task, display: Display, *, tiny: bool = False) -> Dataset | None:
    """The task's demo, made if it is missing or the task's code has changed. None where the task has none."""
    name, code = f"demo-{task.name}", fingerprint(code_of_class(type(task)), tiny)
    if (dataset := Dataset.open(space.folder_of(name))) and dataset.demo == code:
        with suppress(BenchError):  # a damaged one is made again
            dataset.check_files()
            return dataset
    return make_dataset(
        space, name, task, lambda files, progress: task.demo(files, progress, tiny=tiny), display, demo=code
    )


def _check_metrics(task: Task, files: Sequence[Path]) -> None:
    available = load_metrics(files)
    require_known("metric", [task.primary, *task.metrics], available)
    if available[task.primary].direction == "descriptive":
        raise BenchError(f"{task.primary} only describes outputs, so it cannot rank them. Put another metric first.")
