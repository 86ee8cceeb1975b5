"""Leaderboards for people: Markdown, plots, a web page, and human evaluation."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from nlgbench import Results
    from nlgbench_leaderboard.shared.verifying import Verification


def publish(
    folder: str | Path,
    *,
    workspace: str | Path | None = None,
    dataset: str | None = None,
    systems: Sequence[str] = (),
    outputs: bool = False,
    examples: int = 0,
    remove: str | Sequence[str] = (),
    workflow: bool = False,
    dry_run: bool = False,
    plugins: Sequence[str | Path] = (),
    resamples: int = 1000,
    quiet: bool = False,
) -> list[Path]:
    """Add a workspace's rows to those in `folder`, draw the pages from all of them, and return the paths written.

    They hold no text but the systems' `outputs`, and `examples` items of each dataset's `test` set.
    With `remove`, those rows are taken away, and none is added.
    """
    from nlgbench_leaderboard.shared.merging import Wanted
    from nlgbench_leaderboard.shared.update import Update

    update = Update.of(Path(folder))
    for name in [remove] if isinstance(remove, str) else remove:
        update.remove(name, dataset)
    if not remove:
        names = [systems] if isinstance(systems, str) else systems
        update.add(workspace, dataset, plugins, Wanted(names, outputs, examples, resamples))
    paths = update.write(resamples, workflow, dry_run)
    if not quiet:
        print(*(update.said or ["Every row is published already."]), sep="\n", file=sys.stderr)
    return paths


def verify(
    folder: str | Path,
    *,
    workspace: str | Path | None = None,
    dataset: str | None = None,
    plugins: Sequence[str | Path] = (),
    resamples: int = 1000,
) -> Verification:
    """Validate a published folder's records, and score its outputs again against the workspace's prepared data."""
    from nlgbench_leaderboard.shared import verifying

    return verifying.verify(Path(folder), dataset, workspace, plugins, resamples)


def read(folder: str | Path, *, resamples: int = 1000) -> list[Results]:
    """A published folder's whole boards, with every pair, from its rows alone."""
    from nlgbench_leaderboard.shared.records import read_folder
    from nlgbench_leaderboard.shared.reports import results_of

    return [results_of(records, resamples) for records in read_folder(Path(folder))]
