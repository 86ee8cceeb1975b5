"""`bench run` and `bench sweep`: from a request to rows, and then to boards."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from nlgbench.api.board import Absent, Board
from nlgbench.api.errors import BenchError, unknown
from nlgbench.api.results import Results
from nlgbench.api.settings import check_range, shown
from nlgbench.discovery.validation import verify
from nlgbench.runs.bench import Bench, Planned
from nlgbench.runs.plan import plan_row
from nlgbench.workspace.dataset import Dataset
from nlgbench.workspace.entries import SweepRows, load_rows, load_sweeps, row_path, save_row, save_sweep


@dataclass(frozen=True)
class Outcome:
    """`boards` are those that the command prints. `failures` are the runs and metrics that failed this time."""

    boards: Sequence[Board]
    results: Sequence[Results]
    failures: Sequence[Absent]


def run(
    systems: str | Sequence[str] = (),
    *,
    all: bool = False,
    dataset: str | None = None,
    preset: str | None = None,
    settings: Mapping[str, Any] | None = None,
    seeds: int = 1,
    limit: int | None = None,
    dev_only: bool = False,
    swap: bool = False,
    **where: Any,
) -> Outcome:
    """Train, generate, score and write the pages, as `bench run` does. `where` holds the arguments of `Bench`."""
    names = [systems] if isinstance(systems, str) else list(systems)
    if not names and not all:
        raise BenchError("name the systems to run, or give --all. See them with: bench list")
    check_range("--seeds", seeds, above=0)
    check_range("--limit", limit, above=0)
    bench = Bench(None if all else names, **where)
    every = dict.fromkeys([*names, *(bench.catalogue.everything() if all else ())])
    choices = bench.catalogue.choose(list(every), preset, settings or {})
    verify(choices)
    datasets = bench.datasets(dataset, choices, [choice for choice in choices if choice.name in names])
    choices += bench.catalogue.controls(besides=list(every))

    planned = []
    for each in datasets:
        if dev_only:
            _need_dev(each)
        groups = ["dev"] * bool(each.sizes["dev"]) + ["test"] * (not dev_only)
        groups += [f"{group}-swap" for group in groups if swap]
        earlier = load_rows(each)
        for choice in filter(lambda choice: choice.declaration.serves(each.task), choices):
            if choice.name in earlier and earlier[choice.name].source is None:
                raise BenchError(
                    f"{each.name} has submitted outputs called {choice.name}. "
                    f"Take them off with: bench clean {choice.name} --dataset {each.name}"
                )
            row = plan_row(choice, each, bench.tasks[each.task], seeds, limit)
            planned.append(Planned(each, row, earlier.get(choice.name), groups, choice.declaration.error))

    failures = []
    with bench.space.in_use():
        for done in bench.execute(planned):
            _forget_failed_imports(done)
            save_row(done.dataset, done.row)
            failures += [Absent(done.row.name, "failed", done.row.failure, done.row.log)] if done.row.failure else []
        results, broken = bench.finish(datasets)
    boards = [board for each in results for board in each.boards if (board.test_set == "dev") == dev_only]
    return Outcome(boards, results, failures + broken)


def sweep(
    system: str,
    key: str,
    values: Sequence[Any],
    *,
    dataset: str | None = None,
    preset: str | None = None,
    settings: Mapping[str, Any] | None = None,
    seeds: int = 1,
    limit: int | None = None,
    **where: Any,
) -> Outcome:
    """Score one system on `dev` at each value of a setting, as `bench sweep` does. Its row on the boards stays."""
    if not values:
        raise BenchError(f"give the values of {key} to try")
    check_range("--seeds", seeds, above=0)
    check_range("--limit", limit, above=0)
    bench = Bench([system], **where)
    declaration = bench.catalogue.working(system)
    if not (name := declaration.setting_called(key)):
        raise unknown(f"setting of {system} called", key, (setting.name for setting in declaration.settings))
    choices = [bench.catalogue.choose([system], preset, {**(settings or {}), name: value})[0] for value in values]
    labelled = {f"{name}={shown(choice.settings[name])}": choice for choice in choices}
    verify(choices)
    datasets = bench.datasets(dataset, choices, choices[:1])
    failures = []
    with bench.space.in_use():
        for each in datasets:
            _need_dev(each)
            earlier = {row.name: row for old in load_sweeps(each) if old.system == system for row in old.rows}
            planned = []
            for label, choice in labelled.items():
                plain = replace(choice, changed={k: v for k, v in choice.changed.items() if k != name})
                row = replace(plan_row(plain, each, bench.tasks[each.task], seeds, limit), name=label, role="system")
                planned.append(Planned(each, row, earlier.get(label), ["dev"]))
            rows = {done.row.name: done.row for done in bench.execute(planned)}
            save_sweep(each, SweepRows(system, name, [rows[label] for label in labelled]))
            failures += [Absent(row.name, "failed", row.failure, row.log) for row in rows.values() if row.failure]
        results, broken = bench.finish(datasets)
    boards = [one.board for each in results for one in each.sweeps if (one.system, one.key) == (system, name)]
    return Outcome(boards, results, failures + broken)


def _need_dev(dataset: Dataset) -> None:
    if not dataset.sizes["dev"]:
        raise BenchError(f"{dataset.name} has no `dev` items to score. Prepare it from more data.")


def _forget_failed_imports(done: Planned) -> None:
    """A file that did not load left a row under the file's name. Now that it loads, it goes by its system's."""
    for row in load_rows(done.dataset).values():
        if not row.runs and not done.error and row.source == done.row.source:
            row_path(done.dataset, row.name).unlink(missing_ok=True)
