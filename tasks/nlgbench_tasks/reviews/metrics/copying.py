"""How much of the output was there already: in the description, or among the training reviews."""

import re
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from nlgbench import Array, CountMetric, TestSet, ratio
from nlgbench.text.tokens import ngrams
from nlgbench_tasks.reviews.metrics import needs
from nlgbench_tasks.reviews.metrics.training import HASHES, hashes
from nlgbench_tasks.reviews.normalising import normalise

_RUN = 4
_HAS_LETTER = re.compile(r"[^\W_]").search


class _Share(CountMetric):
    """Counts: a part and its whole."""

    direction = "descriptive"
    decimals = 1
    tasks = ()

    def score(self, totals: Array) -> Array:
        return 100 * ratio(totals[..., 0], totals[..., 1])


class Copied(_Share):
    """The per cent of the outputs' words that stand in a run of four words which their description has too."""

    name = "copied"
    label = "Copied"
    signature = f"order:{_RUN}|punctuation:no|case:lower"

    def __init__(self, test_set: TestSet) -> None:
        super().__init__(test_set)
        self.descriptions = needs.field(self, "description")

    @cached_property
    def _runs(self) -> dict[str, set[tuple[str, ...]]]:
        return {text: set(ngrams(_words(normalise(text)), _RUN)) for text in set(self.descriptions)}

    def counts(self, outputs: Sequence[str]) -> Array:
        rows = []
        for output, description in zip(outputs, self.descriptions, strict=True):
            words, known = _words(output if self.test_set.tokenised else normalise(output)), self._runs[description]
            starts = [start for start, run in enumerate(ngrams(words, _RUN)) if run in known]
            rows.append((len({start + step for start in starts for step in range(_RUN)}), len(words)))
        return np.array(rows, dtype=np.float64)


class Repeated(_Share):
    """The per cent of outputs that are a training review, token for token."""

    name = "repeated"
    label = "Repeated"
    signature = "match:whole|case:lower"

    def __init__(self, test_set: TestSet) -> None:
        super().__init__(test_set)
        self.files = needs.files(self, HASHES)

    def counts(self, outputs: Sequence[str]) -> Array:
        known, found = np.load(self.files / HASHES, mmap_mode="r"), hashes(outputs)
        repeats = known.searchsorted(found, "right") > known.searchsorted(found, "left")
        return np.column_stack([repeats, np.ones(len(outputs))])


def _words(text: str) -> list[str]:
    # Without punctuation, so that a moved comma does not hide a copy.
    return [token for token in text.split() if token.isalpha() or _HAS_LETTER(token)]
