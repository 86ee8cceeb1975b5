"""The compiled n-gram counting behind BLEU, NIST, CIDEr, chrF and distinct n-grams.

An n-gram's number is the position at which it first occurs: within its item for matching, which keeps the hash table
in the processor's cache, or within the whole corpus for NIST's and CIDEr's weights.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from nlgbench.api.compiled import compiled
from nlgbench.api.metric import Array
from nlgbench.text.words import END, Numbers, Positions, TokenisedTexts


def numbered(texts: TokenisedTexts, orders: int, scopes: Positions | None = None) -> Iterator[Numbers]:
    """For n from 1, the number of the n-gram at each position, or `END`. One array is given again and again.

    `scopes` are the positions between which equal n-grams get one number; all the texts by default.
    """
    size = len(texts.tokens)
    scopes = np.array([0, size]) if scopes is None else scopes
    numbers, repeated = np.zeros(size, np.int32), np.ones(size, np.bool_)
    slots = 2 << int(np.diff(scopes).max(initial=0)).bit_length()
    keys, firsts = np.empty(slots, np.int64), np.empty(slots, np.int32)
    for order in range(orders):
        _extend(texts.tokens, order, scopes, numbers, repeated, keys, firsts)
        yield numbers


@compiled(nogil=True)
def _extend(
    tokens: Numbers,
    order: int,
    scopes: Positions,
    numbers: Numbers,
    repeated: NDArray[np.bool_],
    keys: Positions,
    firsts: Numbers,
) -> None:
    """Turn the numbers of n-grams of `order` tokens into those of n-grams one longer."""
    for scope in range(len(scopes) - 1):
        start, stop = scopes[scope], scopes[scope + 1]
        wanted = 0
        for at in range(start, stop):
            wanted += repeated[at]
        slots = 2
        while slots < 2 * wanted:
            slots *= 2
        for slot in range(slots):
            keys[slot] = -1
        for at in range(start, stop):
            if numbers[at] == END or tokens[at + order] == END:
                numbers[at], repeated[at] = END, False
            elif repeated[at]:  # what extends a unique n-gram is unique, and keeps its number
                key = np.int64(numbers[at]) << 32 | tokens[at + order]
                slot = ((key ^ key >> 21) * 0x2545F4914F6CDD1D >> 32) & (slots - 1)
                while keys[slot] != key and keys[slot] != -1:
                    slot = (slot + 1) & (slots - 1)
                known = keys[slot] == key
                first = firsts[slot] if known else at
                keys[slot], firsts[slot] = key, first
                numbers[at], repeated[first] = first, known


@compiled(nogil=True)
def clip(numbers: Numbers, starts: Positions, first: Positions, systems: int, found: Numbers) -> int:
    """Write the positions of clipped matches into `found`, and give how many there are."""
    written = 0
    for item in range(len(first) - 1):
        base = starts[first[item]] - 1  # so that `END` has a row, which allows no match
        size = starts[first[item + 1]] - base
        seen, allowed = np.zeros(size, np.int32), np.zeros(size, np.int32)
        for text in range(first[item], first[item + 1]):
            is_output = text >= first[item + 1] - systems
            allowed[0] = 0
            for at in range(starts[text], starts[text + 1] - 1):
                row = max(numbers[at] - base, 0)
                seen[row] += 1
                if is_output:
                    found[written] = at
                    written += seen[row] <= allowed[row]
                else:
                    allowed[row] = max(allowed[row], seen[row])
            for at in range(starts[text], starts[text + 1] - 1):
                seen[max(numbers[at] - base, 0)] = 0
    return written


@compiled(nogil=True)
def overlap(numbers: Numbers, starts: Positions, first: Positions, weights: Array, sums: Array) -> None:
    systems, column = len(sums), 0
    for item in range(len(first) - 1):
        base, first_output = starts[first[item]] - 1, first[item + 1] - systems
        # Only n-grams that a reference has get a row. They come first, so their numbers are the lowest.
        size = starts[first_output] - base
        seen, in_outputs = np.zeros(size, np.int32), np.zeros((size, systems), np.int32)
        for system in range(systems):
            for at in range(starts[first_output + system], starts[first_output + system + 1]):
                if 0 < numbers[at] - base < size:
                    in_outputs[numbers[at] - base, system] += 1
        for text in range(first[item], first_output):
            for at in range(starts[text], starts[text + 1]):
                seen[max(numbers[at] - base, 0)] += 1
            for at in range(starts[text], starts[text + 1]):
                row = max(numbers[at] - base, 0)
                count, seen[row] = seen[row], 0
                weight = weights[at] * count if len(weights) else 1.0
                for system in range(systems):
                    sums[system, column] += weight * min(count, in_outputs[row, system])
            column += 1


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
