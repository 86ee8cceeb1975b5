"""From outputs to counts for each item."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from nlgbench.api.errors import BenchError, Inapplicable, unknown
from nlgbench.api.metric import Array, CorpusMetric, CountMetric, LikelihoodMetric, Metric, TestSet
from nlgbench.api.task import Task


def metric_names(task: Task, available: Mapping[str, type[Metric]]) -> list[str]:
    """The metrics of a task's boards: its own, then those that ask to join."""
    joining = sorted(name for name, metric in available.items() if metric.tasks is None or task.name in metric.tasks)
    return list(dict.fromkeys([task.primary, *task.metrics, *joining]))


def named_metrics(typed: str | Sequence[str], available: Mapping[str, type[Metric]]) -> list[str]:
    """The metrics that a user means. `ROUGE-1`, `rougeLsum` and `chrF++` name metrics too."""

    def letters(name: str) -> str:
        return name.lower().replace("+", "p").replace("-", "").replace("_", "")

    spellings = {letters(name): name for name in available} | {name: name for name in available}
    words = " ".join([typed] if isinstance(typed, str) else typed).replace(",", " ").split()
    if not words:
        raise BenchError("no metric is named. Name some, such as bleu,nist, or leave the option out.")
    for word in words:
        if word not in spellings and letters(word) not in spellings:
            raise unknown("metric", word, available)
    return list(dict.fromkeys(spellings.get(word) or spellings[letters(word)] for word in words))


def build_metrics(
    names: Iterable[str], available: Mapping[str, type[Metric]], test_set: TestSet, *, asked: bool = False
) -> list[Metric]:
    """Build the named metrics. One that does not apply is left out, or is an error if the user `asked` for it."""
    metrics = []
    for name in dict.fromkeys(names):
        if name not in available:
            raise unknown("metric", name, available)
        try:
            if issubclass(available[name], LikelihoodMetric):
                raise Inapplicable(
                    f"{name} needs a model's likelihoods, not outputs. It is on the boards of `bench run`."
                )
            metrics.append(available[name](test_set))
        except Inapplicable:
            if asked:
                raise
    return metrics


def measure(metric: Metric, systems: Sequence[Sequence[str]]) -> list[Array]:
    """For each system's normalised outputs: counts (items, counts), or a corpus metric's one number."""
    if isinstance(metric, CorpusMetric):
        return [np.array(metric.value(outputs), dtype=np.float64) for outputs in systems]
    if not isinstance(metric, CountMetric):
        raise BenchError(f"the metric {metric.name} must subclass MeanMetric, CountMetric or CorpusMetric")
    counted = [np.asarray(counts, dtype=np.float64) for counts in metric.counts_of_all(systems)]
    items = len(metric.test_set.references)
    for counts in counted:
        if counts.ndim != 2 or len(counts) != items:
            raise BenchError(f"the metric {metric.name} gave counts of shape {counts.shape}, not ({items}, counts)")
    return counted
