"""Scoring any outputs against any references, with no workspace."""

from collections.abc import Sequence
from pathlib import Path

from nlgbench.api.board import Board, Entrant
from nlgbench.api.data import Input
from nlgbench.api.errors import BenchError, unknown
from nlgbench.api.limits import check_outputs, check_references
from nlgbench.api.metric import Metric, TestSet
from nlgbench.api.task import Task
from nlgbench.discovery.config import plugin_files
from nlgbench.discovery.registry import load_metrics, load_task
from nlgbench.files import UTF8
from nlgbench.metrics.measure import build_metrics, measure, metric_names
from nlgbench.statistics import Measured, compare
from nlgbench.tables.texts.arguments import Outputs, References, given_outputs, given_references


class Official(Task):
    """The conventions of the E2E challenge's scorer, which hold where no task is named."""

    name = ""
    metrics = ("bleu", "nist", "meteor", "rouge_l", "cider")
    primary = "bleu"
    clusters = "items"


def score(
    outputs: Outputs,
    references: References,
    *,
    metrics: str | Sequence[str] | None = None,
    task: str | None = None,
    baseline: str | None = None,
    plugins: Sequence[Path | str] = (),
    resamples: int = 1000,
    encoding: str = UTF8,
) -> Board:
    """Score and compare systems. Read a result as `board.systems[name]["bleu"].score`.

    Args:
        outputs: one system's texts, a file, several files, or a dict from names to those. Several files or lists
            under one name are that system's seeds.
        references: a file, several files, or a list that holds each item's reference or list of references.
        metrics: their names. By default the five official ones, or the task's, and those that plugins add.
        task: the task whose normalising, tokens, clusters and metrics to follow.
        baseline: the name or file of the system that `*` compares with.
        plugins: Python files with further metrics or tasks, beside those in bench.toml.
    """
    code = plugin_files(plugins)
    rules = Official() if task is None else load_task(task, code)
    examples, source = given_references(references, encoding)
    inputs = [example.input for example in examples]
    systems, files = given_outputs(outputs, inputs, source, encoding)
    check_references(examples, source)
    for name, seeds in systems.items():
        for texts in seeds:
            check_outputs(texts, name)
    if baseline is not None and baseline not in systems:
        if Path(baseline) not in files:
            raise unknown("system", baseline, systems)
        baseline = files[Path(baseline)]

    normalised = [[rules.normalise(text) for text in example.references] for example in examples]
    built = _metrics(metrics, rules, TestSet(inputs, normalised, rules.tokenised), code)
    runs = [[rules.normalise(text) for text in run] for seeds in systems.values() for run in seeds]
    counted = {metric.name: iter(measure(metric, runs)) for metric in built}
    rows = [
        Measured(
            Entrant(name, seeds=tuple(range(1, len(seeds) + 1)) if len(seeds) > 1 else ()),
            {metric: [next(counts) for _ in seeds] for metric, counts in counted.items()},
        )
        for name, seeds in systems.items()
    ]
    clusters = _clusters(rules, inputs)
    board = compare(
        built,
        rows,
        clusters or [input.id for input in inputs],
        primary=rules.primary,
        baseline=baseline or rules.baseline,
        dataset=Path(source).name,
        test_set="",
        cluster_name=rules.clusters if clusters else "items",
        resamples=resamples,
    )
    if not clusters:
        board.notes.append(
            f"The references do not say which {rules.clusters} the items belong to, so each item is resampled alone, "
            "and the intervals may be too narrow. References from bench export say it."
        )
    return board


def _metrics(asked: str | Sequence[str] | None, task: Task, test_set: TestSet, plugins: Sequence[Path]) -> list[Metric]:
    available = load_metrics(plugins)
    if asked is None:
        return build_metrics(metric_names(task, available), available, test_set)
    typed = " ".join([asked] if isinstance(asked, str) else asked).replace(",", " ").split()
    if not typed:
        raise BenchError("no metric is named. Name some, such as bleu,nist, or leave the option out.")
    names = [name if name in available else name.lower().replace("-", "_") for name in typed]
    return build_metrics(names, available, test_set, asked=True)


def _clusters(task: Task, inputs: Sequence[Input]) -> list[str] | None:
    try:
        return [task.cluster(input) for input in inputs]
    except KeyError:  # the references came without the inputs' fields
        return None
