"""Which n-grams people will use for an input, and so the BLEU that a text can expect."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import combinations_with_replacement, repeat
from pathlib import Path
from typing import Self

import numpy as np
import torch
from torch import Tensor

from nlgbench import Example, Input
from nlgbench_plugins.neural import checkpoints
from nlgbench_plugins.slots.consensus import Occurrence, occurrences
from nlgbench_plugins.slots.speaker import symbols

_NGRAMS, _FEATURES, _RIDGE = 10_000, 1000, 10.0
#: About as many as an input of the E2E data has.
_REFERENCES = 8


def _features(input: Input) -> list[str]:
    """Each symbol, and each pair of them."""
    return list(map(json.dumps, combinations_with_replacement(symbols(input), 2)))


def _commonest(counts: Counter, limit: int) -> dict:
    return {key: place for place, (key, _) in enumerate(counts.most_common(limit))}


def _feature_places(input: Input, features: dict[str, int]) -> list[int]:
    return sorted({features[feature] for feature in _features(input) if feature in features})


def _indicators(inputs: Sequence[Input], features: dict[str, int]) -> Tensor:
    rows = torch.zeros(len(inputs), len(features))
    for row, input in zip(rows, inputs, strict=True):
        row[_feature_places(input, features)] = 1
    return rows


@dataclass(frozen=True)
class Forecast:
    """A ridge regression, from an input's features to the chance that some reference holds each common n-gram."""

    features: dict[str, int]
    ngrams: dict[Occurrence, int]
    weights: Tensor  # (features, n-grams)
    _seen: dict[str, list[np.ndarray]] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def learn(cls, examples: Sequence[Example]) -> Self:
        inputs = [example.input for example in examples]
        holders = [
            Counter(each for text in example.references for order in occurrences(text) for each in order)
            for example in examples
        ]
        ngrams = _commonest(Counter(each for held in holders for each in held), _NGRAMS)
        features = _commonest(Counter(feature for input in inputs for feature in _features(input)), _FEATURES)
        given = _indicators(inputs, features)
        moments = np.zeros((len(features), len(ngrams)), dtype=np.float32)
        for row, example, held in zip(given.numpy(), examples, holders, strict=True):
            known = [each for each in held if each in ngrams]
            shares = np.array([held[each] for each in known]) / len(example.references)
            moments[np.ix_(row.nonzero()[0], [ngrams[each] for each in known])] += 1 - (1 - shares) ** _REFERENCES
        gram = (given.T @ given).double() + _RIDGE * torch.eye(len(features))
        return cls(features, ngrams, torch.linalg.solve(gram, torch.from_numpy(moments).double()).half())

    def save(self, path: Path) -> None:
        checkpoints.write(path, {"forecast": {"weights": self.weights}}, [list(self.features), list(self.ngrams)])

    @classmethod
    def load(cls, path: Path) -> Self:
        groups, (features, ngrams) = checkpoints.read(path)
        return cls(
            {feature: place for place, feature in enumerate(features)},
            {(tuple(words), number): place for place, (words, number) in enumerate(ngrams)},
            groups["forecast"]["weights"],
        )

    def log_precisions(self, input: Input, texts: Sequence[str]) -> list[float]:
        """For each text, the mean logarithm of its expected n-gram precisions: its log BLEU, brevity aside."""
        found = [order for text in texts for order in self._ngram_places(text)]
        sizes, places = np.array(list(map(len, found))), np.concatenate(found)
        used, among = np.unique(places, return_inverse=True)
        weights = self.weights.numpy()[np.ix_(_feature_places(input, self.features), used.tolist())]
        chances = weights.sum(0, dtype=np.float64).clip(0, 1) * (used >= 0)
        matches = np.bincount(np.repeat(np.arange(len(found)), sizes), chances[among], len(found))
        return np.log((matches + 0.01) / (sizes + 0.01)).reshape(len(texts), -1).mean(1).tolist()

    def _ngram_places(self, text: str) -> list[np.ndarray]:
        """For each order, the columns of `weights` for the text's n-grams, or -1. Inputs share many of their texts."""
        if text not in self._seen:
            self._seen[text] = [
                np.fromiter(map(self.ngrams.get, order, repeat(-1)), int) for order in occurrences(text)
            ]
        return self._seen[text]
