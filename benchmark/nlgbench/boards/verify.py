"""Measuring a published row's outputs again, and setting the counts beside its own."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from nlgbench.api.costly_metric import CostlyMetric
from nlgbench.api.errors import BenchError
from nlgbench.api.limits import check_outputs
from nlgbench.api.metric import Array, LikelihoodMetric, Metric
from nlgbench.api.system import HUMAN
from nlgbench.boards.results import WorkspaceResults
from nlgbench.boards.rounding import Rounded
from nlgbench.boards.rows import Row, RowCounts, RowOutputs, TestData
from nlgbench.discovery.config import plugin_files
from nlgbench.formats.display import Display
from nlgbench.metrics.measure import measure
from nlgbench.statistics import Clusters, Measured, Scorer, sampling_variance
from nlgbench.statistics.comparison import resampled_scores
from nlgbench.workspace.dataset import group_of
from nlgbench.workspace.folder import Workspace

#: Sums of floats differ in their last digits from one machine to another.
_TOLERANCE = 1e-7


@dataclass
class Findings:
    differences: list[str] = field(default_factory=list)
    #: Each metric that could not be measured again, and why.
    unchecked: dict[str, str] = field(default_factory=dict)


class Verifier:
    """Checks rows against a prepared dataset. It trusts nothing that a row says, and stores nothing."""

    def __init__(self, dataset: str, workspace: Path | str | None = None, plugins: Sequence[Path | str] = ()) -> None:
        space = Workspace(workspace)
        self._dataset = space.dataset(dataset)
        self._dataset.check_files()
        self._builder = WorkspaceResults(space, plugin_files(plugins), Display(quiet=True)).builder(self._dataset)
        self.test_data = {split: self._builder.test_data(split) for split in self._dataset.scored_splits}

    def other_test_sets(self, published: Mapping[str, TestData]) -> list[str]:
        return [split for split, own in published.items() if not own.same_items(self.test_data.get(split))]

    def check(self, row: Row, outputs: RowOutputs | None) -> Findings:
        """The `human` control needs no `outputs`, since they are references."""
        findings = Findings()
        for split, stored in row.counts.items():
            try:
                real, swapped = (self._texts(row, outputs, split, swap) for swap in (False, True))
            except BenchError as error:
                findings.differences.append(f"{split}: {error}")
                continue
            wrong = []
            for scorer in stored.scorers:
                name = scorer.column.name
                if isinstance(metric := self._metric(split, name, row.name), str):
                    findings.unchecked[name] = metric
                elif not self._agrees(stored, scorer, self._measured(split, stored, metric, real, swapped), split):
                    wrong.append(name)
            if wrong:
                findings.differences.append(f"{split}: its outputs do not give its counts for {', '.join(wrong)}")
        return findings

    def _texts(self, row: Row, outputs: RowOutputs | None, split: str, swap: bool) -> list[list[list[str]]]:
        """Normalised outputs by seed and sample: exactly as many as the row has counts for."""
        counts, measured = self._builder.counts(split), row.counts[split].measured
        seeds = max(map(len, (measured.swapped if swap else measured.counts).values()), default=0)
        if row.name == HUMAN and seeds <= 1 - swap:
            return [counts.normalised(HUMAN)] * seeds
        group = group_of(split)
        ids = sorted(input.id for input in self._dataset.inputs(group))
        found, what = (outputs or {}).get(group + "-swap" * swap, [])[:seeds], "swapped " * swap + "outputs"
        if len(found) < seeds:
            raise BenchError(f"it has counts for {seeds} seeds, and {what} for {len(found)}")
        if any(len(seed) != measured.entrant.samples for seed in found):
            raise BenchError(f"it does not have {measured.entrant.samples} samples of {what} for each seed")
        for sample in (sample for seed in found for sample in seed):
            if len(sample) != len(ids):
                raise BenchError(f"it has {len(sample):,} {what} for {len(ids):,} inputs")
            check_outputs(sample, row.name)
        place = {id: index for index, id in enumerate(ids)}
        places = [place[example.input.id] for example in counts.examples]
        return [[[counts.task.normalise(sample[at]) for at in places] for sample in seed] for seed in found]

    def _metric(self, split: str, name: str, row: str) -> Metric | str:
        """The metric, or why it cannot be used."""
        counts = self._builder.counts(split)
        if not (kind := self._builder.available.get(name)):
            return "its plugin is not here"
        if issubclass(kind, LikelihoodMetric):
            return "likelihoods need the model"
        if issubclass(kind, CostlyMetric):
            return "it is costly"
        if not (metric := counts.build(kind, {})):
            return f"it cannot be built here ({counts.errors[name]})"
        return kind(counts.others) if row == HUMAN else metric

    def _measured(
        self, split: str, stored: RowCounts, metric: Metric, real: list[list[list[str]]], swapped: list[list[list[str]]]
    ) -> RowCounts:
        counts, entrant, name = self._builder.counts(split), stored.measured.entrant, metric.name

        def of_seeds(seeds: list[list[list[str]]]) -> list[Array]:
            return [counts.for_all_items(entrant.name, np.stack(measure(metric, samples))) for samples in seeds]

        own, lost = of_seeds(real), of_seeds(swapped[: len(stored.measured.swapped.get(name, ()))])
        measured = Measured(
            entrant,
            {name: [samples.mean(axis=0) for samples in own]},
            {name: [samples.mean(axis=0) for samples in lost]},
            {name: [sampling_variance(metric, list(samples)) for samples in own if name in stored.measured.sampling]},
        )
        clusters = Clusters([counts.task.cluster(example.input) for example in counts.examples])
        return RowCounts(measured.summed(clusters), [Scorer.of(metric)])

    def _agrees(self, stored: RowCounts, claimed: Scorer, found: RowCounts, split: str) -> bool:
        [scorer], theirs, ours = found.scorers, stored.measured, found.measured
        name, sizes = scorer.column.name, self.test_data[split].sizes
        seeds = list(zip(_seeds(theirs, name), _seeds(ours, name), strict=True))
        if not all(_same_counts(given, measured, ours.entrant.samples) for given, measured in seeds):
            return False
        ranking = [(each.column.direction, each.column.chance, each.score is None) for each in (claimed, scorer)]
        if ranking[0] != ranking[1] or not _close(theirs.sampling.get(name, []), ours.sampling[name]):
            return False
        if (draws := theirs.resampled.get(name)) is not None:
            again = resampled_scores([scorer], replace(theirs, resampled={}), sizes, draws.shape[1] - 1)
            return _close(draws, again[name])
        if not (claimed.score and scorer.score):
            return True
        with np.errstate(all="ignore"):  # a plugin's counts could be true, and yet be passed off as a ratio
            return all(_close(claimed.score(a.sum(axis=0)[None]), scorer.score(b.sum(axis=0)[None])) for a, b in seeds)


def _seeds(measured: Measured, name: str) -> Iterator[Array]:
    yield from measured.counts[name]
    yield from measured.swapped.get(name, ())


def _same_counts(given: Array, measured: Array, samples: int) -> bool:
    """The totals must be equal. A cluster's fractional count may have been rounded the other way."""
    if np.shape(given) != np.shape(measured) or not np.ndim(given):
        return _close(given, measured)
    rounded = Rounded.of(measured, samples)
    steps = np.divide(1.5, rounded.scales, out=np.zeros(len(rounded.scales)), where=rounded.remainders != 0)
    size = _TOLERANCE * np.nan_to_num(np.abs(measured)).sum(axis=0)
    totals = np.isclose(given.sum(axis=0), rounded.counts.sum(axis=0), rtol=0, atol=size, equal_nan=True)
    clusters = np.isclose(given, rounded.counts, rtol=_TOLERANCE, atol=steps + size / len(given), equal_nan=True)
    return bool(totals.all() and clusters.all())


def _close(given: Array | Sequence[float], measured: Array | Sequence[float]) -> bool:
    return np.shape(given) == np.shape(measured) and np.allclose(given, measured, 10 * _TOLERANCE, 1e-9, True)
