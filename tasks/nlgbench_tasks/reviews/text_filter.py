"""The tests of length and language on a text (Gete 2018, §4.3.1), on several cores where there are many texts."""

import gc
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice, repeat
from typing import Literal, TypeVar

from nlgbench_tasks.reviews.english import english_share
from nlgbench_tasks.reviews.markup import plain
from nlgbench_tasks.reviews.normalising import normalise_words

#: A text is also too long with more characters than this for each word allowed.
CHARACTERS_A_WORD = 20
BATCH = 4000
#: More batches than this are worth the seconds that workers take to start.
FEW_BATCHES = 40
# One process reads and joins, and it cannot feed more.
_MOST_WORKERS = 4

Key = TypeVar("Key")


@dataclass(frozen=True)
class TextFilter:
    """What a kind of text must be like."""

    kind: Literal["review", "description"]
    least: int
    most: int
    english: float

    @property
    def reasons(self) -> tuple[str, str, str, str]:
        """Why a text may be dropped, in the order of the tests."""
        return (
            f"no {self.kind} text",
            f"under {self.least} words (--min-{self.kind}-words)",
            f"over {self.most} words (--max-{self.kind}-words)",
            f"under {self.english:.0%} English (--min-english)",
        )

    def apply(self, rows: Iterable[tuple[Key, str]]) -> Iterator[tuple[Key, int, str]]:
        """For each key and raw text, in order: the key, then its number of words and the text, or 0 and a reason.

        A review comes back normalised, and a description readable.
        """
        rows = iter(rows)
        batches = iter(lambda: list(islice(rows, BATCH)), [])
        first = list(islice(batches, FEW_BATCHES + 1))
        if len(first) <= FEW_BATCHES:
            return chain.from_iterable(map(self._verdicts, first))

        from joblib import Parallel, cpu_count, delayed

        workers = Parallel(min(cpu_count(), _MOST_WORKERS), return_as="generator", batch_size=1)
        return chain.from_iterable(workers(map(delayed(self._in_worker), chain(first, batches), repeat(os.getpid()))))

    def _in_worker(self, rows: list[tuple[Key, str]], parent: int) -> list[tuple[Key, int, str]]:
        verdicts = self._verdicts(rows)
        # joblib's workers collect garbage every second, and would spend an eighth of their time on the word lists.
        if os.getpid() != parent:
            gc.freeze()
        return verdicts

    def _verdicts(self, rows: list[tuple[Key, str]]) -> list[tuple[Key, int, str]]:
        empty, short, long, foreign = self.reasons

        def verdict(text: str) -> tuple[int, str]:
            if len(text) > CHARACTERS_A_WORD * self.most or len(words := text.split(None, self.most)) > self.most:
                return 0, long
            if len(words) < self.least:
                return 0, short if words else empty
            if not (normalised := normalise_words(words)):
                return 0, empty
            if self.english and english_share(normalised) < self.english:
                return 0, foreign
            return len(words), normalised if self.kind == "review" else " ".join(words)

        return [(key, *verdict(plain(raw))) for key, raw in rows]
