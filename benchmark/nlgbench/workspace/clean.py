"""Deleting what no board uses any more. Nothing else in nlgbench deletes a result."""

import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from nlgbench.api.errors import BenchError, unknown
from nlgbench.workspace.dataset import Dataset
from nlgbench.workspace.entries import load_rows, load_sweeps, row_path
from nlgbench.workspace.folder import Workspace
from nlgbench.workspace.records import locked


def clean(
    rows: Sequence[str] = (), *, dataset: str | None = None, workspace: Path | str | None = None, dry_run: bool = False
) -> int:
    """Delete superseded runs, old versions of datasets and unfinished work, and give the bytes freed.

    The named `rows` leave their boards first, so their runs go too.
    """
    space = Workspace(workspace)
    if not space.exists:
        raise BenchError(f"there is no workspace in {space.shown}")
    datasets = space.chosen(dataset) if dataset else space.datasets()
    known = {name for each in datasets for name in (*load_rows(each), *(s.system for s in load_sweeps(each)))}
    for name in set(rows) - known:
        raise unknown("row", name, known)
    try:
        with locked(space.lock("in-use"), wait=False):
            paths = [*space.root.glob(".preparing-*"), *(path for each in datasets for path in _unused(each, rows))]
            freed = sum(file.lstat().st_size for path in paths for file in (path, *path.rglob("*")))
            for path in [] if dry_run else paths:
                # The record goes first, so that an interrupted deletion leaves no model that counts.
                if path.is_dir():
                    (path / "record.json").unlink(missing_ok=True)
                    shutil.rmtree(path)
                else:
                    path.unlink()
    except BlockingIOError:
        raise BenchError(f"another command is using {space.shown}. Clean it when that has ended.") from None
    return freed


def _unused(dataset: Dataset, leaving: Sequence[str]) -> Iterator[Path]:
    rows = []
    for name, row in load_rows(dataset).items():
        if name in leaving:
            yield row_path(dataset, name)
        else:
            rows.append(row)
    for sweep in load_sweeps(dataset):
        if sweep.system in leaving:
            yield dataset.folder / "sweeps" / f"{sweep.name}.json"
        else:
            rows += sweep.rows
    used = {dataset.fingerprint}
    used.update(key for row in rows for run in row.runs for key in (run.model, *run.outputs.values()) if key)
    for kind in ("versions", "models", "outputs", "counts"):
        yield from (path for path in dataset.folder.glob(f"{kind}/*") if path.stem not in used)
    yield from dataset.folder.glob("unfinished/*")
