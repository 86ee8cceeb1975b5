"""From a workspace's entries to rows: each one's counts, measured where they are not stored."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from nlgbench.api.board import Absent
from nlgbench.api.costly_metric import CostlyMetric
from nlgbench.api.errors import BenchError, Inapplicable, unknown
from nlgbench.api.metric import Array, CountMetric, LikelihoodMetric, Metric
from nlgbench.api.progress import Progress
from nlgbench.api.results import Items
from nlgbench.api.system import HUMAN
from nlgbench.api.task import Task
from nlgbench.boards.records import HUMAN_ENTRANT, entrant_of, with_tallies
from nlgbench.boards.rows import RowCounts, TestData
from nlgbench.discovery.registry import describe
from nlgbench.metrics.counts import SplitCounts
from nlgbench.metrics.measure import metric_names
from nlgbench.metrics.versions import MetricVersions, is_built_in
from nlgbench.statistics import Clusters, Measured, Scorer, sampling_variance
from nlgbench.workspace.dataset import Dataset, group_of
from nlgbench.workspace.entries import Entry

#: The seeds' keys: for outputs, for those on exchanged inputs as far as a row has them, and for likelihoods.
SeedKeys = tuple[list[str], list[str], list[str]]

log = logging.getLogger("nlgbench")


class RowBuilder:
    """For a dataset that was not `asked` for, a metric that a plugin adds to every board measures nothing new."""

    def __init__(
        self,
        dataset: Dataset,
        tasks: Mapping[str, Task],
        available: Mapping[str, type[Metric]],
        progress: Progress,
        *,
        asked: bool = True,
        writable: bool = True,
    ) -> None:
        self.dataset, self.tasks, self.available, self.progress = dataset, tasks, available, progress
        self.task = dataset.task_among(tasks) if dataset.task in tasks else None
        self.added = {name: settings for name, settings in dataset.added_metrics().items() if name in available}
        self.names = list(dict.fromkeys([*metric_names(self.task, available), *self.added])) if self.task else []
        own = (self.task.primary, *self.task.metrics) if self.task else ()
        self.passive = {n for n in available if not (asked or n in own or is_built_in(available[n]))}
        self.versions = MetricVersions(dataset.folder, writable)
        self.counts = cache(lambda split: SplitCounts(dataset, dataset.task_among(tasks), split, self.versions))
        #: For each metric that raised an error, what it was.
        self.failures: dict[str, Absent] = {}

    def test_data(self, split: str) -> TestData:
        counts = self.counts(split)
        references = sum(len(example.references) for example in counts.examples) / len(counts.examples)
        task = counts.task
        return TestData(
            counts.digest, self._clusters(split).sizes, task.clusters, references, task.primary, task.baseline
        )

    def rows(
        self, split: str, entries: Sequence[Entry], names: Sequence[str] = (), with_human: bool = True
    ) -> dict[str, RowCounts]:
        """Each entry's counts on a split, measured where they are not stored."""
        self.dataset.check_files()
        counts, group = self.counts(split), group_of(split)
        metrics = self.metrics(split, names)
        keys = self.measure(split, entries, metrics, with_human)
        entrants = {entry.name: entrant_of(entry, self.dataset, group) for entry in entries} | {HUMAN: HUMAN_ENTRANT}
        notes = {entry.name: entry.notes for entry in entries}
        clusters, rows = self._clusters(split), {}
        scorers = {metric.name: Scorer.of(metric) for metric in metrics}
        for name, (real, swapped, likelihoods) in keys.items():
            found = {
                m.name: self._all(split, m, likelihoods if isinstance(m, LikelihoodMetric) else real) for m in metrics
            }
            drops = {
                m.name: self._all(split, m, swapped)
                for m in metrics
                if not isinstance(m, LikelihoodMetric | CostlyMetric)
            }
            sampled = [m for m in metrics if m.name == counts.task.primary and entrants[name].samples > 1]
            tallies = sum((Counter(counts.tallies.get(key, {})) for key in real), Counter())
            measured = Measured(
                replace(entrants[name], note=with_tallies(entrants[name].note, tallies)),
                _averaged(found),
                _averaged({metric: seeds for metric, seeds in drops.items() if found[metric]}),
                {
                    m.name: [sampling_variance(m, list(seed)) for seed in found[m.name]]
                    for m in sampled
                    if found[m.name]
                },
            )
            rows[name] = RowCounts(
                measured.summed(clusters), [scorers[m] for m in measured.counts], notes.get(name, ())
            )
        self._note_failures(counts)
        return rows

    def measure(
        self, split: str, entries: Sequence[Entry], metrics: Sequence[Metric], with_human: bool = True
    ) -> dict[str, SeedKeys]:
        """Count what is not stored, and give each row's keys."""
        counts = self.counts(split)
        keys = {entry.name: self._seeds(entry, group_of(split)) for entry in entries}
        if with_human and entries and any(index is not None for index in counts.held_out):
            keys[HUMAN] = [HUMAN], [], []
        every = list(dict.fromkeys(key for real, swapped, _ in keys.values() for key in real + swapped))
        active = [metric for metric in metrics if metric.name not in self.passive]
        counts.measure(active, every, lambda done, total: self.progress(done, total, split))
        return keys

    def metrics(self, split: str, names: Sequence[str] = ()) -> list[Metric]:
        """The named metrics, or the boards' own. One that is named and does not apply is an error."""
        counts, built = self.counts(split), []
        for name in names or self.names:
            if name not in self.available:
                counts.errors[name] = unknown("metric", name, self.available)
            elif metric := counts.build(self.available[name], self.added.get(name, {})):
                built.append(metric)
            if names and isinstance(error := counts.errors.get(name), BenchError):
                raise error
        return built

    def items(self, split: str, entries: Sequence[Entry], names: Sequence[str] = (), seed: int = 0) -> Items:
        """The first sample of each entry's `seed`-th run, with stored scores. Nothing is measured."""
        task, group = self.task or Task(), group_of(split)
        counts = self.counts(split) if self.task else SplitCounts(self.dataset, task, split, self.versions)
        runs = {entry.name: runs[seed] for entry in entries if (runs := entry.runs_with(self.dataset, group))}
        keys = {name: (run.outputs[group], run.outputs.get(f"{group}-likelihood")) for name, run in runs.items()}
        if any(index is not None for index in counts.held_out):
            keys[HUMAN] = HUMAN, None
        scores: dict[str, dict[str, Array]] = {name: {} for name in keys}
        known = [name for name in names if name in self.available]
        for metric in self.metrics(split, known) if known and self.task else ():
            for name, (outputs, likelihoods) in keys.items():
                key = likelihoods if isinstance(metric, LikelihoodMetric) else outputs
                if isinstance(metric, CountMetric) and (found := self._all(split, metric, [key] if key else [])):
                    with np.errstate(all="ignore"):
                        scores[name][metric.name] = metric.score(found[0][0])
        return Items(counts.examples, {name: counts.texts(key)[0] for name, (key, _) in keys.items()}, scores, task)

    def _seeds(self, entry: Entry, group: str) -> SeedKeys:
        runs = entry.runs_with(self.dataset, group)
        swapped, likelihoods = (entry.runs_with(self.dataset, f"{group}-{kind}") for kind in ("swap", "likelihood"))
        return (
            [run.outputs[group] for run in runs],
            [run.outputs[f"{group}-swap"] for run, same in zip(runs, swapped, strict=False) if run is same],
            [run.outputs[f"{group}-likelihood"] for run in runs] if all(run in likelihoods for run in runs) else [],
        )

    def _all(self, split: str, metric: Metric, keys: Sequence[str]) -> list[Array]:
        """Each key's stored counts; none unless all have them."""
        counts = self.counts(split)
        found = [array for key in keys if (array := counts.stored(metric, key)) is not None]
        return found if len(found) == len(keys) and metric.name not in counts.errors else []

    def _clusters(self, split: str) -> Clusters:
        counts = self.counts(split)
        return Clusters([counts.task.cluster(example.input) for example in counts.examples])

    def _note_failures(self, counts: SplitCounts) -> None:
        for name, error in counts.errors.items():
            if name not in self.failures and not isinstance(error, Inapplicable):
                log.error(
                    "error: the metric %s failed", name, exc_info=None if isinstance(error, BenchError) else error
                )
                self.failures[name] = Absent(f"the metric {name}", "failed", describe(error))


def _averaged(counts: Mapping[str, Sequence[Array]]) -> dict[str, list[Array]]:
    """Scores are those of one output an item, so each seed's counts are the mean of its samples'."""
    return {metric: [samples.mean(axis=0) for samples in seeds] for metric, seeds in counts.items() if seeds}
