"""Scoring any outputs against any references, with no workspace."""

from __future__ import annotations

import gc
import sys
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nlgbench.api.board import Board, Entrant
from nlgbench.api.costly_metric import CostlyMetric
from nlgbench.api.data import Input
from nlgbench.api.errors import BenchError, Inapplicable, unknown
from nlgbench.api.limits import check_outputs, check_references
from nlgbench.api.metric import Case, Metric, TestSet
from nlgbench.api.secrets import redacted
from nlgbench.api.settings import build_settings, describe_settings
from nlgbench.api.task import Task
from nlgbench.boards.external import output_notes, read_system
from nlgbench.discovery.config import plugin_files
from nlgbench.discovery.registry import describe, load_metrics, load_task
from nlgbench.files import UTF8, cache_folder
from nlgbench.formats.wording import counted
from nlgbench.metrics.asked import only_metrics
from nlgbench.metrics.measure import build_metrics, measure, metric_names, named_metrics
from nlgbench.statistics import Measured, compare
from nlgbench.tables.texts.arguments import Outputs, References, check_texts, named_runs, reference_items
from nlgbench.tables.texts.matching import Items

if TYPE_CHECKING:
    from nlgbench.metrics.text_scores import TextCounts


class Official(Task):
    """The conventions of the E2E challenge's scorer, which hold where no task is named."""

    name = ""
    metrics = ("bleu", "nist", "meteor", "rouge_l", "cider")
    primary = "bleu"
    clusters = "items"

    # Line breaks stay: 13a joins a word that is broken at one, and ROUGE-Lsum ends a sentence there.
    normalise = staticmethod(str.strip)  # type: ignore[assignment]


def score(
    outputs: Outputs,
    references: References,
    *,
    metrics: str | Sequence[str] | None = None,
    settings: Mapping[str, Any] | None = None,
    device: str = "auto",
    task: str | None = None,
    baseline: str | None = None,
    plugins: Sequence[Path | str] = (),
    resamples: int = 1000,
    case: Case | None = None,
    tokeniser: str | None = None,
    key: str | None = None,
    output_column: str | None = None,
    encoding: str = UTF8,
    refs_encoding: str = UTF8,
    quiet: bool = False,
) -> Board:
    """Score and compare systems. Read a result as `board.systems[name]["bleu"].score`.

    Args:
        outputs: one system's texts, a file, several files, or a dict from names to those. Several files or lists
            under one name are that system's seeds.
        references: a file, several files, or a list that holds each item's reference or list of references.
        metrics: their names. By default the five official ones, or the task's, and those that plugins add.
        settings: those of costly metrics, as `METRIC.KEY`, over those in bench.toml.
        device: where their models run.
        task: the task whose normalising, tokens, clusters and metrics to follow.
        baseline: the name or file of the system that `*` compares with.
        plugins: Python files with further metrics or tasks, beside those in bench.toml.
        case: `keep` or `lower`. By default the task's choice, or else that of each metric's official tool.
        tokeniser: the same for tokens, such as `zh` or `intl`.
        key: the column that says which item a row is for; or `position`, to take the rows in their order.
        output_column: the column that holds the outputs.
        encoding: that of the files of outputs, as `refs_encoding` is that of the references.
        quiet: do not say on standard error how each file was read, or how far a costly metric is.
    """
    code = plugin_files(plugins)
    rules = Official() if task is None else load_task(task, code)
    with _no_garbage_collection():
        items, readings = reference_items(references, refs_encoding, key)
        check_references(items.examples, items.name)
        normalised = [list(map(rules.normalise, example.references)) for example in items.examples]
    for path, reading in ({} if quiet else readings).items():
        print(f"{path}: {reading}; {counted(f'{len(items.examples):,}', 'item')}.", file=sys.stderr)
    given = named_runs(outputs)
    if not given:
        raise BenchError("there are no outputs to score.")
    if baseline is not None and baseline not in given:
        owners = [name for name, seeds in given.items() if Path(baseline) in seeds]
        if not owners:
            raise unknown("system", baseline, given)
        baseline = owners[0]
    systems: dict[str, list[list[str]]] = {name: [] for name in given}
    notes = []
    for name, seeds in given.items():
        for number, run in enumerate(seeds, 1):
            label = f"{name}, seed {number}" if len(seeds) > 1 else name
            texts, warnings = (
                read_system(run, label, items, encoding=encoding, key=key, output_column=output_column, quiet=quiet)
                if isinstance(run, Path)
                else _listed_system(run, label, items)
            )
            systems[name].append(texts)
            notes += warnings

    inputs = [example.input for example in items.examples]
    test_set = TestSet(
        inputs, normalised, rules.tokenised, case=case or rules.case, tokeniser=tokeniser or rules.tokeniser
    )
    built, left_out = _metrics(metrics, settings or {}, rules, test_set, code)
    scored = {name: [list(map(rules.normalise, run)) for run in seeds] for name, seeds in systems.items()}
    rows = _rows(built, scored, device, quiet)
    clusters = _clusters(rules, inputs)
    board = compare(
        built,
        rows,
        clusters or [input.id for input in inputs],
        primary=rules.primary,
        baseline=baseline or rules.baseline,
        dataset=Path(items.name).name,
        test_set="",
        cluster_name=rules.clusters if clusters else "items",
        resamples=resamples,
    )
    board.notes.extend([*left_out, *notes])
    if not clusters:
        board.notes.append(
            f"The references do not say which {rules.clusters} the items belong to, so each item is resampled alone, "
            "and the intervals may be too narrow. References from bench export say it."
        )
    return board


@contextmanager
def _no_garbage_collection() -> Iterator[None]:
    """Items are many objects and no garbage. Making them sets off walks of the whole heap, a sixth of ROUGE's time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def _listed_system(texts: list[str], name: str, items: Items) -> tuple[list[str], list[str]]:
    if items.doubt:
        raise BenchError(items.doubt)
    if len(texts) != len(items.examples):
        raise items.error(
            f'"{name}" has {len(texts)} outputs, but there are references for {len(items.examples)} items.\n'
            "Give one output for each item. References in a list go by item: [[first item's], [second item's], …]."
        )
    check_texts(texts, f'the outputs of "{name}"')
    check_outputs(texts, name)
    return texts, output_notes(name, texts, items.examples)


def _metrics(
    names: str | Sequence[str] | None, settings: Mapping[str, Any], task: Task, test_set: TestSet, files: Sequence[Path]
) -> tuple[list[Metric], list[str]]:
    """The metrics, and why any that the language rules out is left out."""
    available = load_metrics(files)
    chosen = metric_names(task, available) if names is None else named_metrics(names, available)
    built: list[Metric] = []
    left_out = []
    for asked in only_metrics(chosen, settings, available):
        try:
            if issubclass(asked.kind, CostlyMetric):
                public, secrets = asked.settings({})
                built.append(asked.kind(test_set, build_settings(asked.kind.settings, public | secrets)))
            else:
                asked.settings({})  # refuses any
                built += build_metrics([asked.kind.name], available, test_set, asked=True)
        except Inapplicable as reason:
            if names is not None:
                raise
            if getattr(asked.kind, "english_only", False):
                left_out.append(str(reason))
    return built, left_out


def _rows(metrics: list[Metric], systems: dict[str, list[list[str]]], device: str, quiet: bool) -> list[Measured]:
    """Each system's counts for each of its seeds, with a note of what costly metrics tallied."""
    owners = [name for name, seeds in systems.items() for _ in seeds]
    runs = [run for seeds in systems.values() for run in seeds]
    measured, tallies = {}, {name: Counter[str]() for name in systems}
    for metric in metrics:
        if isinstance(metric, CostlyMetric):
            results = _measure_costly(metric, runs, device, quiet)
            for name, result in zip(owners, results, strict=True):
                tallies[name].update({f"{what} ({metric.name})": count for what, count in result.tallies.items()})
            measured[metric.name] = iter([result.counts for result in results])
        else:
            measured[metric.name] = iter(measure(metric, runs))
    rows = []
    for name, seeds in systems.items():
        numbers = tuple(range(1, len(seeds) + 1)) if len(seeds) > 1 else ()
        note = "; ".join(f"{what}: {count:,}" for what, count in tallies[name].items())
        entrant = Entrant(name, seeds=numbers, note=note)
        rows.append(Measured(entrant, {metric: [next(counts) for _ in seeds] for metric, counts in measured.items()}))
    return rows


def _measure_costly(metric: CostlyMetric, runs: list[list[str]], device: str, quiet: bool) -> list[TextCounts]:
    """In this process. Scores are stored in the cache folder, so that the same command goes on where it stopped."""
    from nlgbench.formats.display import Display
    from nlgbench.metrics.text_scores import count_unscored, measure_texts
    from nlgbench.parallel.machine import choose_device

    store, display = cache_folder() / "text-scores.sqlite", Display(quiet)
    if unscored := count_unscored(metric, runs, store):
        display.say(metric.announcement(unscored))
        device = choose_device(device, 0) if metric.uses_device else "cpu"
    try:
        with display.bar("scoring") as progress:
            return measure_texts(metric, runs, store, device=device, progress=progress)
    except Exception as error:
        secrets = [getattr(metric.config, each.name) for each in describe_settings(metric.settings) if each.secret]
        cause = redacted(describe(error), secrets)
        raise BenchError(f"the metric {metric.name} failed, and what it has scored is kept: {cause}") from error


def _clusters(task: Task, inputs: Sequence[Input]) -> list[str] | None:
    try:
        return [task.cluster(input) for input in inputs]
    except KeyError:  # the references came without the inputs' fields
        return None
