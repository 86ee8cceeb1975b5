"""Counts for the outputs on one split, measured once and stored."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, cached_property
from io import BytesIO

import numpy as np

from nlgbench.api.data import Example
from nlgbench.api.hashing import fingerprint
from nlgbench.api.metric import Array, Metric, TestSet
from nlgbench.api.task import Task
from nlgbench.discovery.fingerprints import code_of_class
from nlgbench.files import read_json, write_whole
from nlgbench.metrics.measure import measure
from nlgbench.workspace.dataset import Dataset


class Counter:
    def __init__(self, dataset: Dataset, task: Task, split: str) -> None:
        self.dataset, self.task, self.split = dataset, task, split
        self.examples = dataset.examples(split)
        self.test_set = self._test_set(self.examples)
        #: For each item, the reference that stands in for a human's output.
        self.held_out = [task.human(example) for example in self.examples]
        self.texts = cache(self._texts)
        self._digest = cache(lambda key: fingerprint(self.texts(key)))
        self._normalised = cache(lambda key: list(map(task.normalise, self.texts(key))))
        self._code: Callable[[type], str | None] = cache(code_of_class)

    def counts(self, metric: Metric, keys: Sequence[str]) -> Mapping[str, Array]:
        """For each fingerprint of outputs. Those not yet measured are measured together."""
        names = {key: f"{key}/{self._name(metric, self._digest(key))}" for key in keys}
        found = {key: counts for key, name in names.items() if (counts := self._load(name)) is not None}
        if missing := [key for key in names if key not in found]:
            for key, counts in zip(missing, measure(metric, list(map(self._normalised, missing))), strict=True):
                found[key] = self._save(names[key], counts)
        return found

    def human_texts(self) -> list[str | None]:
        return [None if i is None else e.references[i] for e, i in zip(self.examples, self.held_out, strict=True)]

    def human_counts(self, metric: Metric) -> Array:
        """Each held-out reference against the item's others. An item with none held out has zero counts."""
        name = f"{self.dataset.fingerprint}/{self._name(metric, 'human')}"
        if (counts := self._load(name)) is not None:
            return counts
        [counts] = measure(type(metric)(self._others), [[text for text in self.human_texts() if text is not None]])
        if counts.ndim:
            counts, kept = np.zeros((len(self.examples), counts.shape[1])), counts
            counts[[index is not None for index in self.held_out]] = kept
        return self._save(name, counts)

    @cached_property
    def _others(self) -> TestSet:
        pairs = [(e, index) for e, index in zip(self.examples, self.held_out, strict=True) if index is not None]
        return self._test_set([Example(e.input, e.references[:i] + e.references[i + 1 :]) for e, i in pairs])

    def _test_set(self, examples: Sequence[Example]) -> TestSet:
        inputs, references = [e.input for e in examples], [e.references for e in examples]
        return TestSet(inputs, references, self.task.tokenised, self.dataset.version / "files")

    def _texts(self, key: str) -> list[str]:
        texts = read_json(self.dataset.outputs(key))["texts"]
        return [texts[example.input.id] for example in self.examples]

    def _name(self, metric: Metric, outputs: str) -> str:
        code = self._code(type(metric)), self._code(type(self.task))
        return fingerprint(self.dataset.fingerprint, self.split, outputs, metric.name, metric.signature, code)

    def _load(self, name: str) -> Array | None:
        path = self.dataset.folder / "counts" / f"{name}.npy"
        return np.load(path, allow_pickle=False) if path.exists() else None

    def _save(self, name: str, counts: Array) -> Array:
        np.save(content := BytesIO(), counts, allow_pickle=False)
        write_whole(self.dataset.folder / "counts" / f"{name}.npy", content.getvalue())
        return counts
