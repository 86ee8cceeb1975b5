"""`bench leaderboard`: measure what is asked for and not yet stored, and give the boards. No system is run."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from nlgbench.api.errors import RunFailed, unknown
from nlgbench.api.results import Results
from nlgbench.api.system import HUMAN
from nlgbench.boards.results import WorkspaceResults
from nlgbench.boards.rows import Selection
from nlgbench.discovery.config import plugin_files
from nlgbench.formats.display import Display
from nlgbench.metrics.asked import only_metrics
from nlgbench.runs.bench import Where
from nlgbench.runs.measure import add_to_boards, measure_costly
from nlgbench.workspace.folder import Workspace
from nlgbench.workspace.histories import shown_entries


def leaderboard(
    *,
    dataset: str | None = None,
    systems: str | Sequence[str] = (),
    metrics: str | Sequence[str] | None = None,
    baseline: str | None = None,
    test_set: str | None = None,
    settings: Mapping[str, Any] | None = None,
    resamples: int = 1000,
    **options: Any,
) -> list[Results]:
    """Each dataset's boards, or only some of their `systems`, `metrics` and test sets.

    `settings` are those of costly metrics, as `METRIC.KEY`. `options` are the fields of `Where`, such as `workspace`.
    """
    where = Where(**options)
    space, files = Workspace(where.workspace), [str(file) for file in plugin_files(where.plugins)]
    results, datasets = WorkspaceResults(space, files, Display(where.quiet), resamples), space.some(dataset)
    asked = only_metrics(metrics, settings or {}, results.metrics)
    if test_set and not (datasets := [each for each in datasets if test_set in each.scored_splits]):
        raise unknown("board on", test_set, {split for each in space.some(dataset) for split in each.scored_splits})
    names = [systems] if isinstance(systems, str) else list(systems)
    if names and len(datasets) > 1:
        having = [each for each in datasets if {HUMAN, *(e.name for e in shown_entries(each))} >= set(names)]
        datasets = having or datasets

    for each in datasets if (costly := [metric for metric in asked if metric.costly]) else ():
        entries = [entry for entry in shown_entries(each) if not names or entry.name in (*names, baseline)]
        with space.in_use():
            splits = [test_set] if test_set else each.scored_splits
            failures = measure_costly(costly, each, splits, entries, where, files, not names or HUMAN in names)
            add_to_boards(costly, each)
        for failure in failures:
            raise RunFailed(f"{failure.name} failed. What it has scored is kept.", space.shown / str(failure.log))
    selection = Selection(tuple(names), tuple(metric.kind.name for metric in asked), baseline, test_set, resamples)
    return results.results(datasets, selection)


def write_pages(
    workspace: Path | str | None = None,
    *,
    dataset: str | None = None,
    plugins: Sequence[Path | str] = (),
    resamples: int = 1000,
) -> list[Results]:
    """The whole boards, as `leaderboard` gives them. LEADERBOARD.md and the other pages are brought up to date."""
    space = Workspace(workspace)
    return WorkspaceResults(space, plugin_files(plugins), Display(), resamples).write_pages(space.some(dataset))
