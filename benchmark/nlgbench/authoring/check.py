"""`bench check`: train a system on a tiny dataset, and try each promise that a benchmark relies on."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from shutil import rmtree
from tempfile import TemporaryDirectory
from typing import Any

import msgspec

from nlgbench.api.data import Input
from nlgbench.api.errors import BenchError, RunFailed
from nlgbench.api.progress import Progress
from nlgbench.api.task import Task
from nlgbench.authoring.findings import Finding, with_trace
from nlgbench.authoring.likelihood_checks import likelihood_findings
from nlgbench.datasets.prepare import prepare_demo
from nlgbench.discovery.catalogue import Choice
from nlgbench.discovery.validation import verify
from nlgbench.runs.bench import Bench, Where
from nlgbench.runs.generate import texts_for
from nlgbench.runs.job import SystemJob
from nlgbench.runs.plan import Request, plan
from nlgbench.workspace.entries import History
from nlgbench.workspace.folder import Workspace

MOST_INPUTS = 20
#: Up to this share of the texts may differ, because floating-point sums depend on the batch and can tip a near tie.
ROUNDING = 0.1


def check(
    system: str,
    *,
    settings: Mapping[str, Any] | None = None,
    plugins: Sequence[Path | str] = (),
    device: str = "auto",
    timeout: float | None = None,
    quiet: bool = False,
) -> list[Finding]:
    """Each check's result, for each task that the system serves. It touches no workspace."""
    with TemporaryDirectory(prefix="bench-check-") as folder:
        bench = Bench([system], Where(workspace=folder, plugins=plugins, device=device, timeout=timeout, quiet=quiet))
        [choice] = bench.catalogue.choose([system], None, settings or {})
        verify([choice])
        declaration = choice.declaration
        if declaration.error:
            return [Finding(False, f"{declaration.source.target} does not load: {declaration.error}")]
        findings = [Finding(True, "it loads, and its hooks and their arguments are spelt right")]
        if "train" in declaration.unmarked:
            findings.append(Finding(False, "`train` has no @hookimpl above it, so it is never called"))
        for name in set(declaration.tasks or ()) - bench.tasks.keys():
            findings.append(Finding(False, f'it serves "{name}", but the tasks are: {", ".join(bench.tasks)}'))
        for task in filter(lambda task: declaration.serves(task.name), bench.tasks.values()):
            with bench.display.bar(f"checking {system} on {task.name}") as progress:
                found = _check_on(bench, choice, task, Path(folder, task.name), progress)
                findings += [replace(finding, message=f"{task.name}: {finding.message}") for finding in found]
        if len(findings) == 1:
            raise BenchError(f"none of the tasks that {system} serves has a demo to check it on")
        return findings


def _check_on(bench: Bench, choice: Choice, task: Task, folder: Path, progress: Progress) -> Iterator[Finding]:
    if not (dataset := prepare_demo(Workspace(folder / "first"), task, bench.display, tiny=True)):
        return
    inputs = list({input.id: input for input in dataset.inputs("dev") + dataset.inputs("test")}.values())[:MOST_INPUTS]
    planned = plan(choice, dataset, task, Request(), History(choice.name, []))
    job = bench.job(planned, planned.entry.runs[0], {})
    try:
        [first] = texts_for(job, {"all": inputs}, progress)
    except RunFailed as failure:
        yield Finding(False, f"it fails: {with_trace(failure)}")
        return
    yield Finding(True, f'it trains, and gives one string for each input, such as "{first[0][:200]}"')

    # Moved, so that a model which holds its folder's path fails here and not on a colleague's machine.
    (folder / "first").rename(folder / "moved")
    dataset, job = (
        Workspace(folder / "moved").dataset(dataset.name),
        msgspec.structs.replace(job, workspace=str(folder / "moved")),
    )
    try:
        yield from _check_loaded(job, inputs, first, progress)
    except RunFailed as failure:
        advice = "`train` must write all that `generate` needs into model_dir, with no absolute path in it"
        yield Finding(
            False, f"the model does not load in a new process, or from a moved folder: {with_trace(failure)}\n{advice}"
        )
        return

    if "log_probabilities" in choice.declaration.hooks:
        yield from likelihood_findings(
            job, [*dataset.examples("dev"), *dataset.examples("test")][:MOST_INPUTS], progress
        )

    rmtree(dataset.model(job.model))
    try:
        [again] = texts_for(job, {"all": inputs}, progress)
    except RunFailed as failure:
        yield Finding(False, f"it fails when it is trained a second time: {with_trace(failure)}")
        return
    advice = "Draw every random number from the `seed` argument. Some GPU kernels never repeat: try --device cpu"
    yield _same(first, again, 0, "the same seed gives the same texts", "the same seed does not repeat", advice)


def _check_loaded(
    job: SystemJob, inputs: Sequence[Input], first: Sequence[str], progress: Progress
) -> Iterator[Finding]:
    groups = {"all": inputs, "reversed": inputs[::-1]}
    groups |= {f"batch {start}": inputs[start : start + 3] for start in range(0, len(inputs), 3)}
    loaded, backwards, *batches = texts_for(job, groups, progress)
    advice = "Keep the whole model in model_dir, and draw every random number from the `seed` argument"
    finding = _same(first, loaded, 0, "the model loads in a new process", "a new process does not repeat", advice)
    yield finding
    if finding.passed:
        advice = "Mask padding, and seed each item's sampling with nlgbench.item_seed(seed, input.id)"
        allowed = max(1, int(ROUNDING * len(inputs)))
        yield _same(loaded, backwards[::-1], allowed, "order does not change a text", "texts change with order", advice)
        pieces = [text for batch in batches for text in batch]
        yield _same(loaded, pieces, allowed, "the batch does not change a text", "texts change with the batch", advice)


def _same(one: Sequence[str], other: Sequence[str], allowed: int, good: str, bad: str, advice: str) -> Finding:
    """Passes, with the message `good`, if at most `allowed` texts differ."""
    changed = [(a, b) for a, b in zip(one, other, strict=True) if a != b]
    if len(changed) <= allowed:
        few = f" (except {len(changed)}: a few may differ, because floating-point sums depend on the batch)"
        return Finding(True, good + few if changed else good)
    a, b = changed[0]
    return Finding(
        False, f'{bad}: {len(changed)} of {len(one)} differ, such as\n  "{a[:200]}"\n  "{b[:200]}"\n{advice}.'
    )
