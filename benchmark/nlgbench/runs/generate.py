"""`bench generate`: a trained model on the user's own input."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from secrets import token_hex
from shutil import rmtree
from typing import Any

import msgspec

from nlgbench.api.data import Input
from nlgbench.api.errors import BenchError, RunFailed
from nlgbench.api.options import build_options
from nlgbench.api.progress import Progress
from nlgbench.api.secrets import HIDDEN
from nlgbench.api.settings import resolve_settings
from nlgbench.discovery.catalogue import Choice
from nlgbench.runs.bench import Bench, Where
from nlgbench.runs.job import SystemJob
from nlgbench.runs.local import supervise
from nlgbench.runs.plan import Plan
from nlgbench.workspace.dataset import Dataset
from nlgbench.workspace.entries import Entry
from nlgbench.workspace.folder import Workspace
from nlgbench.workspace.histories import load_history
from nlgbench.workspace.staleness import changes_since
from nlgbench.workspace.stored import Outputs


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
    trained = _trained_on(Workspace(workspace), system, dataset)
    plugin_names = [str(entry.plugin) for _, entry in trained]
    bench = Bench(plugin_names, Where(workspace=workspace, plugins=plugins, device=device, quiet=quiet))
    if not (trained := [pair for pair in trained if pair[0].task in bench.tasks]):
        raise BenchError(f"the task of {system}'s dataset is not installed. Name its file with --plugin.")
    fitting = [p for p in trained if values.keys() <= {f.name for f in fields(bench.tasks[p[0].task].input_options)}]
    if len(fitting) > 1:
        raise BenchError(f"{system} has a model for {' and '.join(p[0].name for p in fitting)}. Add --dataset NAME.")
    chosen, entry = (fitting or trained)[0]
    task = chosen.task_among(bench.tasks)
    input = task.make_input(build_options(task.input_options, values))

    # The code that runs is the code that the user named, never a file that the workspace names.
    declaration = bench.catalogue.working(str(entry.plugin))
    entry = msgspec.structs.replace(entry, source=declaration.source)
    if not chosen.model_is_whole(entry.runs[0].model or ""):
        raise BenchError(f"{system} has no model for {chosen.name} any more. Run it again.")
    if changed := changes_since(entry, chosen, task, bench.catalogue.config):
        bench.display.say(f"Since {system} was trained, {' and '.join(changed)}. This is the model from then.")
    decoding = [s.name for s in declaration.settings if s.decoding or not s.affects_result]
    for key in settings or {}:
        if declaration.setting_called(key) not in decoding:
            raise BenchError(
                f"{key} is not a decoding setting of {system}. Those are: {', '.join(decoding) or 'none'}."
            )
    stored = {k: v for k, v in entry.settings.items() if declaration.setting_called(k) and HIDDEN not in str(v)}
    table = bench.catalogue.variants.get(system, {})
    unstored = {k: v for k, v in table.items() if (name := declaration.setting_called(k)) and name not in stored}
    public, secrets = resolve_settings(system, declaration.settings, {**stored, **unstored, **(settings or {})})
    entry = msgspec.structs.replace(entry, settings=public, code=None)
    plan = Plan(chosen, Choice(system, declaration, public, secrets), entry, None, (), samples=1)
    with bench.display.bar(system) as progress:
        return texts_for(bench.job(plan, entry.runs[0], {}), {"your input": [input]}, progress)[0][0]


def texts_for(job: SystemJob, groups: Mapping[str, Sequence[Input]], progress: Progress) -> list[list[str]]:
    """Have a job call `generate` once for each group of inputs, and keep none of the outputs."""
    inputs = {group: list(each) for group, each in groups.items()}
    return [list(each.texts.values()) for each in outputs_of(msgspec.structs.replace(job, inputs=inputs), progress)]


def outputs_of(job: SystemJob, progress: Progress) -> list[Outputs]:
    """The results for the job's own `inputs`, with one sample. None is kept."""
    dataset, keys = job.open_dataset(), {group: token_hex(8) for group in job.inputs}
    try:
        if failure := supervise(msgspec.structs.replace(job, outputs=keys, samples=1), progress):
            raise RunFailed(failure, Path(job.workspace, job.log))
        return [dataset.outputs(key) for key in keys.values()]
    finally:
        for key in keys.values():
            dataset.outputs_path(key).unlink(missing_ok=True)
            rmtree(dataset.unfinished(key), ignore_errors=True)


def _trained_on(space: Workspace, system: str, dataset: str | None) -> list[tuple[Dataset, Entry]]:
    """The datasets on which the system has run, each with its row: the real ones if there are any, else the demos."""
    candidates = space.chosen(dataset) if dataset else space.datasets()
    found = [(each, e) for each in candidates if (e := load_history(each, system).standing(each)) and e.source]
    if not found:
        raise BenchError(f"{system} has not run on {dataset or 'any dataset'} yet. First: bench run {system}")
    return [pair for pair in found if not pair[0].demo] or found
