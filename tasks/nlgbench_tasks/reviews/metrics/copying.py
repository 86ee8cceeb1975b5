"""How much of an output was there already: in the input, among the training reviews, or earlier in the output."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from nlgbench import Array, CountMetric, TestSet, ratio
from nlgbench.text.tokens import ngrams
from nlgbench_tasks.reviews.metrics import needs
from nlgbench_tasks.reviews.metrics.training import HASHES, hashes
from nlgbench_tasks.reviews.metrics.words import Sources, plain_words

_RUN = 4


class _Share(CountMetric):
    """Counts: a part and its whole."""

    direction = "descriptive"
    decimals = 1
    tasks = ()
    bounds = (0.0, 100.0)

    def score(self, totals: Array) -> Array:
        return 100 * ratio(totals[..., 0], totals[..., 1])


class Copied(_Share):
    name = "copied"
    label = "Copied"
    description = "The per cent of the outputs' words that stand in a run of four words which their input has too."

    def __init__(self, test_set: TestSet) -> None:
        super().__init__(test_set)
        self.sources = Sources(self, "description")

    @property
    def signature(self) -> str:
        return f"order:{_RUN}|punctuation:no|case:lower" + "|text:input" * (not self.sources.are_reviews)

    @cached_property
    def _runs(self) -> dict[str, set[tuple[str, ...]]]:
        return {text: set(ngrams(self.sources.words(text), _RUN)) for text in set(self.sources.texts)}

    def counts(self, outputs: Sequence[str]) -> Array:
        rows = []
        for output, source in zip(outputs, self.sources.texts, strict=True):
            words, known = self.sources.words(output), self._runs[source]
            starts = [start for start, run in enumerate(ngrams(words, _RUN)) if run in known]
            rows.append((len({start + step for start in starts for step in range(_RUN)}), len(words)))
        return np.array(rows, dtype=np.float64)


class Repeated(_Share):
    name = "repeated"
    label = "From training"
    description = "The per cent of outputs that are a training review, token for token."
    signature = "match:whole|case:lower"

    def __init__(self, test_set: TestSet) -> None:
        super().__init__(test_set)
        self.files = needs.files(self, HASHES)

    def counts(self, outputs: Sequence[str]) -> Array:
        known, found = np.load(self.files / HASHES, mmap_mode="r"), hashes(outputs)
        repeats = known.searchsorted(found, "right") > known.searchsorted(found, "left")
        return np.column_stack([repeats, np.ones(len(outputs))])


class Repetition(_Share):
    name = "repetition"
    label = "Self-repetition"
    description = (
        "The per cent of the outputs' words that repeat the word before, or end a run of four words which the same "
        "output has already had."
    )
    signature = f"order:{_RUN}|doubled-words:yes|punctuation:no|case:lower"

    def counts(self, outputs: Sequence[str]) -> Array:
        return np.array([(_repeats(words), len(words)) for words in map(plain_words, outputs)], dtype=np.float64)


def _repeats(words: Sequence[str]) -> int:
    first_end: dict[tuple[str, ...], int] = {}
    again = {end for end, run in enumerate(ngrams(words, _RUN), _RUN - 1) if first_end.setdefault(run, end) < end}
    return len(again | {end for end in range(1, len(words)) if words[end] == words[end - 1]})
