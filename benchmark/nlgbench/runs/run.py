"""`bench run`: from a request to rows, and then to boards."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import msgspec

from nlgbench.api.board import FEWEST_CLUSTERS, LEVEL, Absent, Board
from nlgbench.api.errors import BenchError
from nlgbench.api.results import Results
from nlgbench.api.system import checked_name
from nlgbench.discovery.catalogue import Choice
from nlgbench.discovery.validation import verify
from nlgbench.metrics.asked import AskedMetric, asked_metrics
from nlgbench.runs.bench import Bench, Progression, Where
from nlgbench.runs.measure import add_to_boards, measure_costly
from nlgbench.runs.plan import Plan, Request, plan
from nlgbench.workspace.dataset import Dataset
from nlgbench.workspace.folder import command_for
from nlgbench.workspace.histories import changing, load_histories, load_history, shown_entries
from nlgbench.workspace.replacements import replacement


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
    name: str | None = None,
    preset: str | None = None,
    settings: Mapping[str, Any] | None = None,
    seeds: int | None = None,
    samples: int | None = None,
    limit: int | None = None,
    items: int | None = None,
    metrics: str | Sequence[str] | None = None,
    dev_only: bool = False,
    swap: bool = False,
    force: bool = False,
    **options: Any,
) -> Outcome:
    """Train, generate, score and write the pages. `name` is --as, and `options` are the fields of `Where`."""
    names, where = [systems] if isinstance(systems, str) else list(systems), Where(**options)
    if not names and not all:
        raise BenchError("name the systems to run, or give --all. See them with: bench list")
    if (name or where.debug) and (all or len(names) > 1):
        raise BenchError(f"{'--as' if name else '--debug'} is for one system at a time.")
    request = Request(seeds, samples, limit, dev_only, swap, force=force, items=items, device=where.device)
    bench = Bench(None if all else names, where)
    asked, settings = asked_metrics(metrics, settings or {}, bench.results.metrics)
    every = list(dict.fromkeys([*names, *(bench.catalogue.everything() if all else ())]))
    choices = bench.catalogue.choose(every, preset, settings)
    if name and checked_name(name) != names[0] and name in {*bench.catalogue.systems, *bench.catalogue.variants}:
        raise BenchError(f"--as {name} is the name of another system. Choose a new one.")
    verify(choices)
    datasets = bench.datasets(dataset, choices, [choice for choice in choices if choice.name in names])
    for each in datasets:
        for metric in asked:
            metric.settings(each.added_metrics())
    if items:
        return _try_items(bench, datasets, choices, request, asked, items)

    choices += [] if where.debug else bench.catalogue.controls(besides=every)
    plans = [each for one in datasets for each in _plans(bench, one, choices, request, name)]
    failures = []
    with bench.space.in_use():
        for state in bench.execute(plans):
            _save(state, bench)
            if state.failure and not state.waiting:
                failures.append(Absent(state.plan.entry.name, "failed", state.failure.reason, state.failure.log))
            for each in datasets if bench.has_idle_cores else ():
                bench.results.measure(each)
        for each in datasets:
            splits = ["dev"] if dev_only else each.test_sets
            failures += measure_costly(asked, each, splits, shown_entries(each), where, bench.catalogue.files)
            add_to_boards(asked, each)
        results = bench.results.write_pages(datasets)
    for remark in _on_reading(plans, results):
        bench.display.say(remark)
    boards = [board for each in results for board in each.boards if (board.test_set == "dev") == dev_only]
    return Outcome(boards, results, failures + bench.results.failures)


def _plans(
    bench: Bench, dataset: Dataset, choices: Sequence[Choice], request: Request, name: str | None
) -> Iterator[Plan]:
    if request.dev_only:
        need_dev(dataset)
    for choice in (choice for choice in choices if choice.declaration.serves(dataset.task)):
        own = name if name and choice.asked else ""
        history = load_history(dataset, own or choice.name)
        standing = history.standing(dataset)
        if standing and not choice.asked and (request.dev_only or not standing.source):
            continue  # a control that merely comes along makes no trial, and takes nobody's name
        if standing and not standing.source:
            raise BenchError(
                f"{dataset.name} has submitted outputs called {history.name}. Run this under another name with --as, "
                f"or take them off with: {command_for(dataset, 'clean', history.name)}"
            )
        yield plan(choice, dataset, dataset.task_among(bench.tasks), request, history, own)


def _save(state: Progression, bench: Bench) -> None:
    """Each seed joins its row as it ends, so that an interruption loses none."""
    dataset, entry = state.plan.dataset, state.entry
    with changing(dataset, entry.name) as history:
        history.failure = state.failure
        if entry.runs:
            history.add(entry, dataset)
    if state.waiting or not entry.runs:
        return
    if state.plan.choice.asked and (message := replacement(state.plan.earlier, history, dataset)):
        bench.display.say(message)
    if entry.source and entry.source.is_file:
        # A file that did not load left a failure under the file's name. Now that it loads, it goes by its system's.
        for other in load_histories(dataset).values():
            if other.failure and other.failure.source == entry.source and other.name == entry.source.name != entry.name:
                with changing(dataset, other.name) as mended:
                    mended.failure = None


def _try_items(
    bench: Bench,
    datasets: Sequence[Dataset],
    choices: Sequence[Choice],
    request: Request,
    asked: Sequence[AskedMetric],
    items: int,
) -> Outcome:
    """A board on a few items of `dev`, beside the other rows on the same items. It touches no row and no page."""
    if any(metric.costly for metric in asked):
        raise BenchError("--items does not go with a costly metric. Use `bench score` on a few outputs.")
    boards, failures = [], []
    for whole in datasets:
        split = "dev" if whole.sizes["dev"] else "test"
        dataset, rows = whole.sample(split, items), [e for e in shown_entries(whole) if e.runs_with(whole, split)]
        inputs = [example.input for example in dataset.examples(split)]
        plans = []
        for each in _plans(bench, whole, choices, replace(request, seeds=request.seeds or 1), None):
            entry = msgspec.structs.replace(each.entry, name=f"{each.entry.name} (trial)")
            plans.append(replace(each, entry=entry, groups=[split]))
        with bench.space.in_use():
            states = [state for state in bench.execute(plans, inputs={split: inputs}) if not state.waiting]
            failures += [Absent(s.entry.name, "failed", s.failure.reason, s.failure.log) for s in states if s.failure]
            tried = [state.entry for state in states if state.entry.runs]
            entries = [*tried, *(row for row in rows if all(row.name != entry.name for entry in tried))]
            if tried:
                builder = bench.results.builder(dataset)
                builder.names += [metric.kind.name for metric in asked if metric.kind.name not in builder.names]
                boards.append(board := builder.board(split, entries, bench.results.whole))
                board.notes.insert(
                    0, f"A trial on {len(inputs):,} of the {whole.sizes[split]:,} items. No row was changed."
                )
                failures += builder.failures.values()
    return Outcome(boards, [], failures)


def _on_reading(plans: Sequence[Plan], results: Sequence[Results]) -> Iterator[str]:
    """Name each system of this command whose likelihood owes nothing to its input."""
    boards = {each.dataset: each.boards for each in results}
    for each in (each for each in plans if each.choice.asked):
        names = (f"{each.entry.name} (trial)", each.entry.name)
        found = (
            (b, n)
            for n in names
            for b in reversed(boards[each.dataset.name])
            if n in b.systems and "-" not in b.test_set
        )
        board, name = next(found, (None, ""))
        cell = board and board.clusters >= FEWEST_CLUSTERS and board.systems[name].get("input_gain")
        if board and cell and cell.score is not None and not (cell.score > 0.005 and (cell.p_chance or 0) < LEVEL):
            yield (
                f"{each.entry.name} on {each.dataset.name} shows no sign of learning from its input: a reference of "
                f"{board.test_set} is no likelier with its own input than with another's (gain {cell.score:z.2f} nats)."
            )


def need_dev(dataset: Dataset) -> None:
    if not dataset.sizes["dev"]:
        raise BenchError(f"{dataset.name} has no `dev` items to score. Prepare it from more data.")
