"""`bench clean`. Nothing else in nlgbench deletes a result."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path

from nlgbench.api.errors import BenchError, require_known
from nlgbench.files import read_json
from nlgbench.formats.display import Display
from nlgbench.workspace.dataset import Dataset
from nlgbench.workspace.entries import Entry, History
from nlgbench.workspace.folder import Workspace
from nlgbench.workspace.histories import changing, load_histories, load_history, load_sweeps, sweep_path
from nlgbench.workspace.replacements import described


def clean(
    rows: str | Sequence[str] = (),
    *,
    dataset: str | None = None,
    workspace: Path | str | None = None,
    dry_run: bool = False,
    quiet: bool = False,
) -> int:
    """Delete replaced rows, old versions of datasets and unfinished work, list them, and give the bytes freed.

    The named `rows`, or metrics that were added by name, leave their boards first.
    """
    space, display, freed = Workspace(workspace), Display(quiet), 0
    rows = [rows] if isinstance(rows, str) else rows
    if not space.exists:
        raise BenchError(f"there is no workspace in {space.shown}")
    datasets = space.chosen(dataset) if dataset else space.datasets()
    require_known("row", rows, {name for each in datasets for name in _names(each)})
    verb = "would delete" if dry_run else "deleting"
    try:
        with space.in_use(alone=True):
            unused = dict.fromkeys(space.root.glob(".preparing-*"), "an interrupted `bench prepare`")
            for each in datasets:
                _check_readable(each)
            for each in datasets:
                kept = {name: _kept(history, each, rows) for name, history in load_histories(each).items()}
                unused.update(_unused(each, kept, rows))
                for name, entries in kept.items():
                    for what in _forget(each, name, entries, name in rows, dry_run):
                        display.say(f"{verb} {what}")
                if not dry_run and each.added_metrics().keys() & set(rows):
                    each.save_added_metrics({k: v for k, v in each.added_metrics().items() if k not in rows})
            for path, what in unused.items():
                size = sum(file.lstat().st_size for file in (path, *path.rglob("*")))
                display.say(f"{verb} {space.shown / path.relative_to(space.root)}: {what}, {size / 1e6:,.1f} MB")
                freed += size
                if not dry_run:
                    _delete(path)
    except BlockingIOError:
        raise BenchError(f"another command is using {space.shown}. Clean it when that has ended.") from None
    return freed


def _names(dataset: Dataset) -> set[str]:
    return {*load_histories(dataset), *(sweep.system for sweep in load_sweeps(dataset)), *dataset.added_metrics()}


def _check_readable(dataset: Dataset) -> None:
    files = [*dataset.folder.glob("rows/[!.]*.json"), *dataset.folder.glob("sweeps/[!.]*.json")]
    if len(files) > len(load_histories(dataset)) + len(load_sweeps(dataset)):
        raise BenchError(
            f"a row's file in {dataset.folder} is damaged, so its models are unknown, and nothing was deleted.\n"
            "Run that system again, or delete the file."
        )


def _kept(history: History, dataset: Dataset, leaving: Sequence[str]) -> list[Entry]:
    """The entries that cleaning spares. `leaving` names the rows to take off their boards."""
    shown = [history.standing(dataset), history.trial(dataset)]
    # A run whose outputs are damaged is not shown, but its model spares the next run its training.
    newest = [entry for entry in history.entries[:1] if entry.data == dataset.fingerprint]
    return [] if history.name in leaving else [e for e in history.entries if e in shown or e in newest]


def _forget(dataset: Dataset, name: str, kept: Sequence[Entry], leaving: bool, dry_run: bool) -> list[str]:
    """Drop all but the `kept` entries from a name's history, and describe each that goes."""
    with nullcontext(load_history(dataset, name)) if dry_run else changing(dataset, name) as history:
        gone = [entry for entry in history.entries if entry not in kept]
        history.entries, history.failure = list(kept), None if leaving else history.failure
    return [f"{'the' if leaving else 'a replaced'} row {name} of {dataset.name}: {described(entry)}" for entry in gone]


def _unused(dataset: Dataset, kept: dict[str, list[Entry]], leaving: Sequence[str]) -> Iterator[tuple[Path, str]]:
    """Each file or folder that no kept entry, sweep or Slurm job needs, with the words that describe it."""
    entries = [entry for each in kept.values() for entry in each]
    for sweep in load_sweeps(dataset):
        if sweep.system in leaving:
            yield sweep_path(dataset, sweep.system, sweep.key), f"the sweep of {sweep.system}"
        else:
            entries += [entry for history in sweep.rows for entry in history.entries]
    queued = set[str]()
    for path in dataset.workspace.glob("slurm/[!.]*.keys"):  # a job outlives the command that submitted it
        keys, ended = set(read_json(path)), path.with_suffix(".json").exists()
        if ended and keys <= {key for entry in entries for key in entry.stored_keys}:
            yield path, "the note of a Slurm job that has ended"
        else:
            queued |= keys
    used = {dataset.fingerprint, *queued, *(key for entry in entries for key in entry.stored_keys)}
    yield from ((path, "the record of a replaced dataset") for path in dataset.folder.glob("replaced.json"))
    kinds = {
        "versions": "an earlier version of the dataset",
        "models": "a model that no row uses",
        "outputs": "outputs that no row uses",
        "counts": "counts that no row uses",
        "unfinished": "checkpoints",
    }
    for kind, what in kinds.items():
        for path in sorted(dataset.folder.glob(f"{kind}/*")):
            if path.stem not in (queued if kind == "unfinished" else used):
                model = dataset.model_record(path.name) if kind == "models" else None
                yield path, what + (f" ({model.system}, seed {model.seed})" if model else "")


def _delete(path: Path) -> None:
    if path.is_dir():
        # The record goes first, so that an interrupted deletion leaves no model that counts.
        (path / "record.json").unlink(missing_ok=True)
        shutil.rmtree(path)
    else:
        path.unlink()
