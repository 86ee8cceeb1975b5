"""The n-grams of whole test sets, for NIST's and CIDEr's weights, distinct n-grams and self-BLEU.

An n-gram's number is the position at which it first occurs.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from nlgbench.api.compiled import compiled
from nlgbench.text.words import END, Numbers, Positions, TokenisedTexts


def numbered(texts: TokenisedTexts, orders: int) -> Iterator[Numbers]:
    """For n from 1, the number of the n-gram at each position, or `END`. One array is given again and again."""
    size = len(texts.tokens)
    numbers, repeated = np.zeros(size, np.int32), np.ones(size, np.bool_)
    keys, firsts = np.empty(2 << size.bit_length(), np.int64), np.empty(2 << size.bit_length(), np.int32)
    for order in range(orders):
        slots = 2 << int(np.count_nonzero(repeated)).bit_length()
        keys[:slots] = -1
        _extend(texts.tokens, order, numbers, repeated, keys[:slots], firsts)
        yield numbers


@compiled(nogil=True)
def _extend(
    tokens: Numbers, order: int, numbers: Numbers, repeated: NDArray[np.bool_], keys: Positions, firsts: Numbers
) -> None:
    """Turn the numbers of n-grams of `order` tokens into those of n-grams one longer. `keys` is an empty hash table."""
    mask = len(keys) - 1
    for at in range(len(tokens)):
        if numbers[at] == END or tokens[at + order] == END:
            numbers[at], repeated[at] = END, False
        elif repeated[at]:  # what extends a unique n-gram is unique, and keeps its number
            key = np.int64(numbers[at]) << 32 | tokens[at + order]
            slot = ((key ^ key >> 21) * 0x2545F4914F6CDD1D >> 32) & mask
            while keys[slot] != key and keys[slot] != -1:
                slot = (slot + 1) & mask
            known = keys[slot] == key
            first = firsts[slot] if known else at
            keys[slot], firsts[slot] = key, first
            numbers[at], repeated[first] = first, known


@compiled(nogil=True)
def counts_in_span(numbers: Numbers, spans: Positions) -> Numbers:
    """How often each n-gram occurs between the two `spans` around it, at the first of those positions; else 0."""
    counts, latest = np.zeros(len(numbers), np.int32), np.zeros(len(numbers), np.int32)
    for span in range(len(spans) - 1):
        for at in range(spans[span], spans[span + 1]):
            if numbers[at] != END:
                if latest[numbers[at]] <= spans[span]:
                    latest[numbers[at]] = at + 1
                counts[latest[numbers[at]] - 1] += 1
    return counts
