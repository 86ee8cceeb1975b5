"""`bench generate`: a trained model on the user's own input."""

from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from pathlib import Path
from secrets import token_hex
from shutil import rmtree
from typing import Any

from nlgbench.api.data import Input
from nlgbench.api.errors import BenchError, RunFailed
from nlgbench.api.options import build_options
from nlgbench.api.progress import Progress
from nlgbench.discovery.config import load_config
from nlgbench.files import read_json
from nlgbench.runs.bench import Bench
from nlgbench.runs.local import supervise
from nlgbench.runs.plan import Job
from nlgbench.workspace.dataset import Dataset
from nlgbench.workspace.entries import load_rows
from nlgbench.workspace.folder import Workspace
from nlgbench.workspace.staleness import absence


def generate(
    system: str,
    *,
    dataset: str | None = None,
    settings: Mapping[str, Any] | None = None,
    workspace: Path | str | None = None,
    plugins: Sequence[Path | str] = (),
    device: str = "auto",
    quiet: bool = False,
    **values: Any,
) -> str:
    """What the model behind a row writes for one input. `values` are the fields of the task's `input_options`."""
    bench = Bench([system], workspace=workspace, plugins=plugins, device=device, quiet=quiet)
    declaration = bench.catalogue.working(system)
    trained = [each for each in trained_on(bench.space, system, dataset) if each.task in bench.tasks]
    fitting = [
        each for each in trained if values.keys() <= {f.name for f in fields(bench.tasks[each.task].input_options)}
    ]
    if len(fitting) > 1:
        raise BenchError(f"{system} has a model for {' and '.join(each.name for each in fitting)}. Add --dataset NAME.")
    if not trained:
        raise BenchError(f"the task of {system}'s dataset is not installed. Name its file with --plugin.")
    chosen = (fitting or trained)[0]
    task = bench.tasks[chosen.task]
    input = task.make_input(build_options(task.input_options, values))

    # The code that runs is the code that the user named, never a file that the workspace names.
    row = load_rows(chosen)[system]
    why = absence(chosen, replace(row, source=declaration.source), task, load_config())
    if why or not chosen.model_record(row.runs[0].model or ""):
        raise BenchError(f"{system} has no current model for {chosen.name}: {why.reason if why else 'run it again'}.")
    decoding = {s.name: s for s in declaration.settings if s.decoding or not s.affects_result}
    changed = {}
    for key, value in (settings or {}).items():
        if (name := declaration.setting_called(key)) not in decoding:
            raise BenchError(
                f"{key} is not a decoding setting of {system}. Those are: {', '.join(decoding) or 'none'}."
            )
        changed[name] = decoding[name].parse(value)
    row = replace(row, source=declaration.source, settings={**row.settings, **changed})
    with bench.display.bar(system) as progress:
        return texts_for(chosen, bench.job(chosen, row, row.runs[0], {}), {"your input": [input]}, progress)[0][0]


def trained_on(space: Workspace, system: str, dataset: str | None) -> list[Dataset]:
    """The datasets on which the system has run: the real ones if there are any, else the demos."""
    candidates = space.chosen(dataset) if dataset else space.datasets()
    found = [each for each in candidates if (row := load_rows(each).get(system)) and row.source]
    if not found:
        raise BenchError(f"{system} has not run on {dataset or 'any dataset'} yet. First: bench run {system}")
    return [each for each in found if not each.demo] or found


def texts_for(dataset: Dataset, job: Job, groups: Mapping[str, Sequence[Input]], progress: Progress) -> list[list[str]]:
    """Have a job call `generate` once for each group of inputs, and keep none of the outputs."""
    keys = {group: token_hex(8) for group in groups}
    try:
        if failure := supervise(replace(job, outputs=keys, inputs=groups), progress):
            raise RunFailed(failure, Path(job.workspace, job.log))
        return [list(read_json(dataset.outputs(key))["texts"].values()) for key in keys.values()]
    finally:
        for key in keys.values():
            dataset.outputs(key).unlink(missing_ok=True)
            rmtree(dataset.unfinished(key), ignore_errors=True)
