"""Counts for the outputs on one split, measured once and stored."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, cached_property
from io import BytesIO
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from nlgbench.api.costly_metric import CostlyMetric
from nlgbench.api.data import Example
from nlgbench.api.errors import Inapplicable
from nlgbench.api.hashing import fingerprint
from nlgbench.api.metric import Array, LikelihoodMetric, Likelihoods, Metric, TestSet
from nlgbench.api.secrets import HIDDEN
from nlgbench.api.settings import build_settings, describe_settings
from nlgbench.api.system import HUMAN
from nlgbench.api.task import Task
from nlgbench.discovery.fingerprints import task_code
from nlgbench.files import write_whole
from nlgbench.metrics.likelihood import sampled_references
from nlgbench.metrics.measure import measure
from nlgbench.metrics.text_scores import count_unscored, measure_texts
from nlgbench.metrics.versions import MetricVersions
from nlgbench.workspace.dataset import Dataset, digest_of_examples

#: Outputs that are tokenised together share work, but take memory.
_TEXTS_AT_ONCE = 100_000

log = logging.getLogger("nlgbench")


class SplitCounts:
    """Outputs go by their keys in the workspace, and the held-out references by `HUMAN`.

    Counts are arrays (samples, items, counts), or (samples,) from a corpus metric.
    """

    def __init__(self, dataset: Dataset, task: Task, split: str, versions: MetricVersions) -> None:
        self.dataset, self.task, self.split, self.versions = dataset, task, split, versions
        self.examples = dataset.examples(split)
        self.test_set = self._test_set(self.examples)
        self.digest = digest_of_examples(self.examples)
        self.held_out = [task.human(example) for example in self.examples]
        #: By metric: the error that it raised, or why it does not apply.
        self.errors: dict[str, Exception] = {}
        #: By key: what costly metrics counted beside their scores, such as answers that give no score.
        self.tallies: dict[str, dict[str, int]] = {}
        self._basis = dataset.fingerprint, self.digest, task_code(task, "normalise", "human")
        self._counts: dict[Path, Array] = {}
        self._likelihoods = cache(self._read_likelihoods)

    def build(self, kind: type[Metric], settings: Mapping[str, Any]) -> Metric | None:
        with self._trying(kind):
            if issubclass(kind, CostlyMetric):
                # Reading stored scores needs no secret, and the settings may refuse the word that stands for one.
                optional = {each.name for each in describe_settings(kind.settings) if not each.required}
                known = {name: value for name, value in settings.items() if value != HIDDEN or name not in optional}
                return kind(self.test_set, build_settings(kind.settings, known))
            return kind(self.test_set)
        return None

    def measure(self, metrics: Sequence[Metric], keys: Sequence[str], progress: Callable[[int, int], None]) -> None:
        """Count whatever is not stored. Costly metrics are left to their own jobs."""
        metrics = [metric for metric in metrics if not isinstance(metric, CostlyMetric | LikelihoodMetric)]
        originals = self._originals(keys)
        missing = [key for key in keys if originals[key] == key and any(self.stored(m, key) is None for m in metrics)]
        batches = list(self._batches([key for key in missing if key != HUMAN])) + [[HUMAN]] * (HUMAN in missing)
        for done, batch in enumerate(batches):
            samples = cache(self.normalised)
            for number, metric in enumerate(metrics):
                progress(done * len(metrics) + number, len(batches) * len(metrics))
                wanted = [key for key in batch if self.stored(metric, key) is None]
                if wanted and metric.name not in self.errors:
                    self._measure(metric, {key: samples(key) for key in wanted})
        for key, metric in product([key for key in keys if originals[key] != key], metrics):
            if self.stored(metric, key) is None and (counts := self.stored(metric, originals[key])) is not None:
                self._keep(metric, key, counts)

    def stored(self, metric: Metric, key: str) -> Array | None:
        """What needs no measuring; None for the rest."""
        if isinstance(metric, LikelihoodMetric) and not self.dataset.outputs_record(key):
            return None
        path = self._path(metric, key)
        if path not in self._counts and isinstance(metric, CostlyMetric):
            own, texts = self.costly_work(metric, key)
            if self.dataset.text_scores.exists() and not count_unscored(own, [texts], self.dataset.text_scores):
                [measured] = measure_texts(own, [texts], self.dataset.text_scores)
                self._counts[path] = self.for_all_items(key, measured.counts[None])
                self.tallies.setdefault(key, {}).update(
                    {f"{what} ({metric.name})": n for what, n in measured.tallies.items()}
                )
        elif path not in self._counts and path.exists():
            try:
                self._counts[path] = np.load(path, allow_pickle=False)
            except (ValueError, EOFError) as error:
                log.warning("warning: %s is damaged (%s). It is measured again.", path, error)
        if path not in self._counts and isinstance(metric, LikelihoodMetric):
            self._count_likelihoods(metric, key)
            path = self._path(metric, key)  # a file that the metric read has joined its version
        return self._counts.get(path)

    def costly_work(self, metric: CostlyMetric, key: str) -> tuple[CostlyMetric, list[str]]:
        """The metric for a key's test set, and the texts that it is to score: one sample an item."""
        return metric.on(self.others) if key == HUMAN else metric, self.normalised(key)[0]

    def texts(self, key: str) -> list[list[Any]]:
        """Each sample's output for each item. `HUMAN` has None where it holds nothing out."""
        if key == HUMAN:
            return [[None if i is None else e.references[i] for e, i in zip(self.examples, self.held_out, strict=True)]]
        outputs = self.dataset.outputs(key)
        return [[texts[example.input.id] for example in self.examples] for texts in (outputs.texts, *outputs.more)]

    def normalised(self, key: str) -> list[list[str]]:
        return [[self.task.normalise(text) for text in texts if text is not None] for texts in self.texts(key)]

    def _measure(self, metric: Metric, samples: Mapping[str, list[list[str]]]) -> None:
        with self._trying(type(metric)):
            # The human control is scored against each item's other references.
            scoring = type(metric)(self.others) if HUMAN in samples else metric
            counted = iter(measure(scoring, [texts for each in samples.values() for texts in each]))
        for key, each in samples.items() if metric.name not in self.errors else ():
            self._keep(metric, key, self.for_all_items(key, np.stack([next(counted) for _ in each])))

    def _keep(self, metric: Metric, key: str, counts: Array) -> None:
        path = self._path(metric, key)
        self._counts[path] = counts
        if self.versions.writable:
            np.save(content := BytesIO(), counts, allow_pickle=False)
            write_whole(path, content.getvalue())

    def _count_likelihoods(self, metric: LikelihoodMetric, key: str) -> None:
        if metric.name not in self.errors and (likelihoods := self._likelihoods(key)):
            with self._trying(type(metric)):
                counts = metric.counts_of_likelihoods(likelihoods)[None]
            if metric.name not in self.errors:
                self._keep(metric, key, counts)

    def _read_likelihoods(self, key: str) -> Likelihoods | None:
        """None unless every sampled reference has both of its own."""
        stored = self.dataset.outputs(key).log_probabilities
        references = [sampled_references(example, self.dataset.sizes[self.split]) for example in self.examples]
        items = zip(self.examples, references, strict=True)
        pairs: list[Any] = [[stored[e.input.id].get(text, (None, None)) for text in texts] for e, texts in items]
        if any(None in pair for item in pairs for pair in item):
            return None
        own, swapped = ([[pair[side] for pair in item] for item in pairs] for side in (0, 1))
        return Likelihoods(references, own, swapped)

    @contextmanager
    def _trying(self, kind: type[Metric]) -> Iterator[None]:
        """A metric that raises loses its own column, and no other."""
        try:
            with self.versions.watching(kind):
                yield
        except Exception as error:
            self.errors[kind.name] = error

    def _originals(self, keys: Sequence[str]) -> dict[str, str]:
        """For each key, the first with the same texts. A system that ignores its input repeats them in a swap test."""
        digests = {key: record.digest if (record := self.dataset.outputs_record(key)) else key for key in keys}
        first = {digest: key for key, digest in reversed(digests.items())}
        return {key: first[digest] for key, digest in digests.items()}

    def _batches(self, keys: Sequence[str]) -> Iterator[list[str]]:
        batch: list[str] = []
        texts = 0
        for key in keys:
            record = self.dataset.outputs_record(key)
            batch.append(key)
            texts += len(self.examples) * (record.samples if record else 1)
            if texts >= _TEXTS_AT_ONCE or key == keys[-1]:
                yield batch
                batch, texts = [], 0

    def for_all_items(self, key: str, counts: Array) -> Array:
        """An item from which nothing is held out has zero counts."""
        if key != HUMAN or counts.ndim == 1:
            return counts
        filled = np.zeros((1, len(self.examples), counts.shape[2]))
        filled[:, [index is not None for index in self.held_out]] = counts
        return filled

    @cached_property
    def others(self) -> TestSet:
        pairs = [(e, index) for e, index in zip(self.examples, self.held_out, strict=True) if index is not None]
        return self._test_set([Example(e.input, e.references[:i] + e.references[i + 1 :]) for e, i in pairs])

    def _test_set(self, examples: Sequence[Example]) -> TestSet:
        inputs, references, task = [e.input for e in examples], [e.references for e in examples], self.task
        return TestSet(inputs, references, task.tokenised, self.dataset.version / "files", task.case, task.tokeniser)

    def _path(self, metric: Metric, key: str) -> Path:
        record = None if key == HUMAN else self.dataset.outputs_record(key)
        choices = self.task.tokenised, self.task.case, self.task.tokeniser
        version = metric.name, metric.signature, self.versions.of(type(metric))
        name = fingerprint(self._basis, choices, record and record.digest, version)
        return self.dataset.folder / "counts" / (key if record else self.dataset.fingerprint) / f"{name}.npy"

    @property
    def left_out(self) -> dict[str, Inapplicable]:
        return {name: error for name, error in self.errors.items() if isinstance(error, Inapplicable)}
