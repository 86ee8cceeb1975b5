"""The n-grams that an item's outputs share with its references, for BLEU, NIST, CIDEr, ROUGE and chrF.

An n-gram can be shared only if both of the shorter ones in it are. So each order looks at fewer positions than the one
before, and only the first, which needs no hashing, looks at them all. Indices are unsigned, which saves numba's test
for a negative one.
"""

import numpy as np
from numba import int64, njit, uint64
from numpy.typing import NDArray

from nlgbench.api.compiled import compiled
from nlgbench.api.metric import Array
from nlgbench.text.words import Bytes, Numbers, Positions

Unsigned = NDArray[np.uint32]


@compiled(nogil=True)
def count_matches(
    items: Positions,
    tokens: Numbers,
    starts: Positions,
    first: Positions,
    words: int,
    longest: int,
    pairwise: bool,
    weights: Array,
    sums: Array,
    matched: Bytes,
) -> None:
    """Fill `sums` for these items. `words` is the size of the vocabulary, `longest` the most positions in an item.

    If `pairwise`, `sums` is (systems, references, orders), and an n-gram matches as often as both texts have it. With
    `weights`, which are (orders, positions) or empty, a match counts its weight times the reference's count.

    Otherwise `sums` is (systems, items, orders), and an n-gram matches as often as any one reference has it. Then bit
    n - 1 of `matched`, unless that is empty, is set at the position of each match of order n.
    """
    systems, _, orders = sums.shape
    # For each n-gram still in play: its position, its id, and which occurrence of that id it is in its text.
    places, ids, nth = np.zeros(longest, np.uint32), np.zeros(longest, np.uint32), np.zeros(longest, np.uint32)
    # Text t's are those from `ends[t]` to `ends[t + 1]`.
    ends, keys = np.zeros(longest + 1, np.uint64), np.zeros(4 * longest + 2, np.uint64)
    counts, sides = np.zeros(max(words, len(keys)), np.uint32), np.zeros((2, max(words, len(keys))), np.uint32)
    stamp = int64(0)  # a literal 0 would be compiled for separately
    for item in items:
        texts, size = first[item + 1] - first[item], uint64(0)
        references = texts - systems
        for text in range(texts):
            for at in range(uint64(starts[first[item] + text]), uint64(starts[first[item] + text + 1] - 1)):
                places[size], ids[size] = at, tokens[at]
                size += uint64(1)
            ends[text + 1] = size
        for order in range(orders):
            if order:
                _lengthen(places, ids, ends, texts, keys)
            stamp += 1
            _keep_shared(places, ids, ends, references, texts, sides, stamp)
            for text in range(texts):
                for n in range(ends[text], ends[text + 1]):
                    counts[ids[n]] = nth[n] = counts[ids[n]] + 1
                for n in range(ends[text], ends[text + 1]):
                    counts[ids[n]] = 0
            for text in range(references if pairwise else 1):
                start, stop = ends[text], ends[text + 1 if pairwise else references]
                for n in range(start, stop):
                    counts[ids[n]] = max(counts[ids[n]], nth[n])
                for system in range(systems):
                    low, high, matches, weight = ends[references + system], ends[references + system + 1], 0, 0.0
                    for n in range(low, high):
                        matches += nth[n] <= counts[ids[n]]
                    if weights.size:
                        for n in range(low, high):
                            weight += (nth[n] <= counts[ids[n]]) * counts[ids[n]] * weights[order, places[n]]
                    if len(matched):
                        for n in range(low, high):
                            matched[places[n]] |= (nth[n] <= counts[ids[n]]) << order
                    column = first[item] - item * systems + text if pairwise else item
                    sums[system, column, order] = weight if weights.size else matches
                for n in range(start, stop):
                    counts[ids[n]] = 0


@njit
def _keep_shared(
    places: Unsigned, ids: Unsigned, ends: Positions, references: int, texts: int, sides: Unsigned, stamp: int
) -> None:
    """Keep the n-grams that both a reference and an output have. `stamp` is higher than anything in `sides`."""
    for n in range(ends[references]):
        sides[0, ids[n]] = stamp
    for n in range(ends[references], ends[texts]):
        sides[1, ids[n]] = stamp
    start = kept = uint64(0)
    for text in range(texts):
        other = sides[int(text < references)]
        for n in range(start, ends[text + 1]):
            own = ids[n]
            places[kept], ids[kept] = places[n], own
            kept += uint64(other[own] == stamp)
        start, ends[text + 1] = ends[text + 1], kept


@njit
def _lengthen(places: Unsigned, ids: Unsigned, ends: Positions, texts: int, keys: NDArray[np.uint64]) -> None:
    """Join neighbouring n-grams into ones that are a token longer. The new id is a slot in the hash table `keys`."""
    one, slots = uint64(1), uint64(2)
    while slots < 2 * ends[texts]:
        slots += slots
    for slot in range(slots):
        keys[slot] = 0
    start = kept = uint64(0)
    for text in range(texts):
        for n in range(start + one, ends[text + 1]):
            if places[n] == places[n - one] + 1:
                key = (uint64(ids[n - one]) << uint64(32) | uint64(ids[n])) + one
                slot = key * uint64(0x2545F4914F6CDD1D) >> uint64(32) & slots - one
                while (keys[slot] != key) & (keys[slot] != 0):
                    slot = slot + one & slots - one
                keys[slot], places[kept], ids[kept] = key, places[n - one], slot
                kept += one
        start, ends[text + 1] = ends[text + 1], kept
