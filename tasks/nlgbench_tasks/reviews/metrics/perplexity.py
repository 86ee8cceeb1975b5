"""How predictable the outputs are to a model of the training reviews (Gete 2018, §7.1)."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import chain
from pathlib import Path

import numpy as np

from nlgbench import Array, CountMetric, TestSet, ratio
from nlgbench_tasks.reviews.metrics import needs
from nlgbench_tasks.reviews.metrics.training import LANGUAGE_MODEL, likelihoods

_TEXTS_KEPT = 1 << 18


class Perplexity(CountMetric):
    """Counts: an output's log10 probability, and its tokens with its end."""

    name = "perplexity"
    label = "Perplexity"
    description = "How surprising the outputs are to a 5-gram model of the training reviews, for each token."
    bounds = (1.0, None)
    direction = "descriptive"
    tasks = ()
    signature = "model:kneser-ney|order:5|per:token"

    def __init__(self, test_set: TestSet) -> None:
        super().__init__(test_set)
        self.files = needs.files(self, LANGUAGE_MODEL)

    def counts(self, outputs: Sequence[str]) -> Array:
        known = _scored(self.files, (self.files / LANGUAGE_MODEL / "model.json").stat().st_mtime_ns)
        if len(known) > _TEXTS_KEPT:
            known.clear()
        if new := [text for text in dict.fromkeys(outputs) if text not in known]:
            known.update(zip(new, likelihoods(new, self.files).tolist(), strict=True))
        return np.array([known[text] for text in outputs], dtype=np.float64)

    def counts_of_all(self, systems: Sequence[Sequence[str]]) -> list[Array]:
        return list(self.counts(list(chain(*systems))).reshape(len(systems), len(self.test_set.inputs), 2))

    def score(self, totals: Array) -> Array:
        return 10 ** -ratio(totals[..., 0], totals[..., 1])


@lru_cache(maxsize=1)
def _scored(files: Path, written: int) -> dict[str, list[float]]:
    """The texts' counts under one model. The same outputs are on `test`, and again on each of its thirds."""
    return {}
