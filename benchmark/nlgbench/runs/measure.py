"""Metrics that are asked for by name. A costly one is a job like any other: in a worker, here or on Slurm."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from nlgbench.api.board import Absent
from nlgbench.api.costly_metric import CostlyMetric
from nlgbench.api.errors import BenchError, Inapplicable, unknown
from nlgbench.api.metric import Metric
from nlgbench.api.secrets import HIDDEN
from nlgbench.api.settings import describe_settings, resolve_settings
from nlgbench.api.system import HUMAN
from nlgbench.discovery.config import load_config
from nlgbench.discovery.registry import load_metrics, load_tasks
from nlgbench.formats.display import Display
from nlgbench.metrics.counts import SplitCounts
from nlgbench.metrics.measure import named_metrics
from nlgbench.metrics.text_scores import count_unscored, measure_texts
from nlgbench.metrics.versions import MetricVersions
from nlgbench.parallel.machine import choose_device
from nlgbench.runs.bench import Where
from nlgbench.runs.job import Job, MetricJob
from nlgbench.runs.reporter import Send, Throttled
from nlgbench.workspace.dataset import Dataset, group_of
from nlgbench.workspace.entries import Entry


@dataclass(frozen=True)
class AskedMetric:
    kind: type[Metric]
    #: What bench.toml and the command line set.
    given: Mapping[str, Any]

    @property
    def costly(self) -> bool:
        return issubclass(self.kind, CostlyMetric)

    def settings(self, dataset: Dataset) -> tuple[dict[str, Any], dict[str, Any]]:
        """As `resolve_settings` gives them. With none given, they are those that the dataset's boards have."""
        earlier = {k: v for k, v in dataset.added_metrics().get(self.kind.name, {}).items() if HIDDEN not in str(v)}
        described = describe_settings(getattr(self.kind, "settings", None) if self.costly else None)
        known = {each.name for each in described}
        given = {**{k: v for k, v in earlier.items() if k in known}, **self.given}
        return resolve_settings(self.kind.name, described, given, prefix=f"{self.kind.name}.")


def asked_metrics(
    names: str | Sequence[str] | None, settings: Mapping[str, Any], available: Mapping[str, type[Metric]]
) -> tuple[list[AskedMetric], dict[str, Any]]:
    """The named metrics with their `METRIC.KEY` settings, and the settings that are left for systems."""
    chosen, tables = named_metrics(names, available) if names else [], load_config().metrics
    for name in tables.keys() - available.keys():
        raise unknown("metric, for [metrics] in bench.toml, called", name, available)
    own = {name: {k.partition(".")[2]: v for k, v in settings.items() if k.startswith(f"{name}.")} for name in chosen}
    rest = {key: value for key, value in settings.items() if key.partition(".")[0] not in chosen or "." not in key}
    return [AskedMetric(available[name], {**tables.get(name, {}), **own[name]}) for name in chosen], rest


def add_to_boards(metrics: Sequence[AskedMetric], dataset: Dataset) -> None:
    added = {metric.kind.name: metric.settings(dataset)[0] for metric in metrics}
    if not added.items() <= dataset.added_metrics().items():
        dataset.save_added_metrics(dataset.added_metrics() | added)


def measure_costly(
    metrics: Sequence[AskedMetric],
    dataset: Dataset,
    splits: Collection[str],
    entries: Sequence[Entry],
    where: Where,
    files: Sequence[str],
    with_human: bool = True,
) -> list[Absent]:
    """Score these entries' texts on these splits, and nothing else. Gives the failures."""
    jobs: list[tuple[Job, str]] = []
    keys = {s: [run.outputs[group_of(s)] for e in entries for run in e.runs_with(dataset, group_of(s))] for s in splits}
    for metric in (metric for metric in metrics if metric.costly):
        settings, secrets = metric.settings(dataset)
        job = MetricJob(
            workspace=str(dataset.workspace),
            dataset=dataset.name,
            data=dataset.fingerprint,
            name=metric.kind.name,
            settings=settings,
            secrets=secrets,
            files=list(files),
            device=where.device,
            timeout=where.timeout,
            outputs={split: own + [HUMAN] * with_human for split, own in keys.items() if own},
        )
        work = list(_work(job, dataset))
        if texts := sum(count_unscored(built, systems, dataset.text_scores) for built, systems in work):
            jobs.append((job, work[0][0].announcement(texts)))
    failures, display = [], Display(where.quiet)
    for ended, reason in where.executor()(jobs, display) if jobs else ():
        if reason:
            display.say(f"{ended.label} failed: {reason}\n  log: {dataset.workspace / ended.log}")
            failures.append(Absent(f"the metric {ended.name}", "failed", reason, ended.log))
    return failures


def score_texts(job: MetricJob, dataset: Dataset, slot: int, send: Send) -> None:
    """A worker's part."""
    for metric, systems in _work(job, dataset):
        device = choose_device(job.device, slot) if metric.uses_device else "cpu"
        measure_texts(metric, systems, dataset.text_scores, device=device, progress=Throttled(send, job.name))


def _work(job: MetricJob, dataset: Dataset) -> Iterator[tuple[CostlyMetric, list[list[str]]]]:
    task, kind = dataset.task_among(load_tasks(job.files)), load_metrics(job.files)[job.name]
    for split, keys in job.outputs.items():
        counts = SplitCounts(dataset, task, split, MetricVersions(dataset, writable=False))
        metric = counts.build(kind, job.settings | job.secrets)
        if not isinstance(metric, CostlyMetric):
            error = counts.errors[job.name]
            raise BenchError(f"{job.name}: {error}") if isinstance(error, ValueError | Inapplicable) else error
        yield metric, [counts.costly_work(metric, key)[1] for key in keys if key != HUMAN]
        if HUMAN in keys and any(index is not None for index in counts.held_out):
            own, texts = counts.costly_work(metric, HUMAN)
            yield own, [texts]
