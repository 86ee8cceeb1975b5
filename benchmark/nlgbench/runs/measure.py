"""A costly metric is a job like any other: in a worker, here or on Slurm."""

from collections.abc import Collection, Iterator, Sequence

from nlgbench.api.board import Absent
from nlgbench.api.costly_metric import CostlyMetric
from nlgbench.api.errors import BenchError, Inapplicable
from nlgbench.api.system import HUMAN
from nlgbench.discovery.registry import load_metrics, load_tasks
from nlgbench.formats.display import Display
from nlgbench.metrics.asked import AskedMetric
from nlgbench.metrics.counts import SplitCounts
from nlgbench.metrics.text_scores import measure_texts, unscored
from nlgbench.metrics.versions import MetricVersions
from nlgbench.parallel.machine import choose_device
from nlgbench.runs.bench import Where
from nlgbench.runs.job import Job, MetricJob
from nlgbench.runs.reporter import Send, Throttled
from nlgbench.workspace.dataset import Dataset, group_of
from nlgbench.workspace.entries import Entry


def add_to_boards(metrics: Sequence[AskedMetric], dataset: Dataset) -> None:
    added = {metric.kind.name: metric.settings(dataset.added_metrics())[0] for metric in metrics}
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
        settings, secrets = metric.settings(dataset.added_metrics())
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
        if texts := {text for built, systems in work for text in unscored(built, systems, dataset.text_scores)}:
            jobs.append((job, work[0][0].announcement(len(texts))))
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
        counts = SplitCounts(dataset, task, split, MetricVersions(dataset.folder, writable=False))
        metric = counts.build(kind, job.settings | job.secrets)
        if not isinstance(metric, CostlyMetric):
            error = counts.errors[job.name]
            raise BenchError(f"{job.name}: {error}") if isinstance(error, ValueError | Inapplicable) else error
        yield metric, [counts.costly_work(metric, key)[1] for key in keys if key != HUMAN]
        if HUMAN in keys and any(index is not None for index in counts.held_out):
            own, texts = counts.costly_work(metric, HUMAN)
            yield own, [texts]
