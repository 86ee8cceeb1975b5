"""Count the n-grams of every order, in time linear in the corpus."""

from collections.abc import Iterator

import numpy as np

from nlgbench import compiled
from nlgbench_tasks.reviews.kneser_ney.model import END, SHIFT, Ids, Keys


def count(tokens: Ids, words: int, order: int) -> Iterator[tuple[Keys, Ids]]:
    """For each length from 1 to `order`, the sorted keys of the n-grams that occur, and how often each does."""
    counts = np.bincount(tokens, minlength=words).astype(np.int32)
    yield np.arange(words, dtype=np.int64) << SHIFT, counts
    positions = np.sort(tokens.astype(np.int64) << SHIFT | np.arange(len(tokens))).astype(np.int32)
    for _ in range(1, order):
        positions, keys = _extend(tokens[positions - 1], positions, counts, words)
        keys, counts = _runs(keys)
        yield keys, counts


@compiled(nogil=True)
def _extend(before: Ids, positions: Ids, counts: Ids, words: int) -> tuple[Ids, Keys]:
    """From where the sorted n-grams occur, where the sorted (n+1)-grams do, and the key of each occurrence.

    The n-grams are in order already, so one stable counting sort on the word `before` each is enough.
    """
    next_free = np.zeros(words + 1, np.int64)
    for word in before:
        # END stands before a sentence's START: the n-gram has no extension.
        next_free[word + 1] += word != END
    for word in range(words):
        next_free[word + 1] += next_free[word]
    extended = np.empty(next_free[words], np.int32)
    keys = np.empty(next_free[words], np.int64)
    first = 0
    for place, occurrences in enumerate(counts):
        for occurrence in range(first, first + occurrences):
            word = before[occurrence]
            if word != END:
                extended[next_free[word]] = positions[occurrence] - 1
                keys[next_free[word]] = np.int64(word) << SHIFT | place
                next_free[word] += 1
        first += occurrences
    return extended, keys


@compiled(nogil=True)
def _runs(keys: Keys) -> tuple[Keys, Ids]:
    """The distinct values of sorted `keys`, which they overwrite, and how often each occurs."""
    counts = np.zeros(len(keys), np.int32)
    last = previous = -1
    for key in keys:
        last += key != previous
        keys[last] = previous = key
        counts[last] += 1
    return keys[: last + 1], counts[: last + 1]
