"""Longest common subsequences, for ROUGE-L and ROUGE-Lsum.

A column of the usual table is kept as a bit for each reference token, which is 0 where the table rises (Hyyrö 2004).
So an output token costs a few operations for every 64 tokens of the reference.
"""

import numpy as np
from numba import njit, uint64
from numpy.typing import NDArray

from nlgbench.api.compiled import compiled
from nlgbench.api.metric import Array
from nlgbench.text.words import Numbers, Positions

Bits = NDArray[np.uint64]
_NONE, _ONE, _ALL = np.uint64(0), np.uint64(1), ~np.uint64(0)


@compiled(nogil=True)
def count_hits(
    items: Positions,
    tokens: Numbers,
    starts: Positions,
    first: Positions,
    words: int,
    longest: int,
    lines: Positions,
    first_line: Positions,
    hits: Array,
) -> None:
    """Fill `hits`, which is (systems, references), for these items. `words` is the size of the vocabulary.

    A hit is a reference token in the longest common subsequence of its line with some line of the output. No word has
    more hits than the output has of it. `lines` are the positions where lines start, and hold all of `starts`,
    at the indices `first_line`. No text has more than `longest` positions.
    """
    systems, blocks = len(hits), (longest >> 6) + 1
    # Row 0 is for the words that the reference's line lacks.
    row_of, masks = np.zeros(words + 1, np.uint32), np.zeros((blocks, longest + 1), np.uint64)
    columns, carries = np.zeros((blocks, longest), np.uint64), np.zeros(longest, np.uint64)
    union, rows = np.zeros(blocks, np.uint64), np.zeros(longest, np.uint32)
    found, spare = np.zeros((systems, longest), np.uint64), np.zeros(words + 1, np.uint32)
    for item in items:
        first_output = first[item + 1] - systems
        for text in range(first[item], first_output):
            for line in range(first_line[text], first_line[text + 1]):
                reference = tokens[lines[line] : min(lines[line + 1], starts[text + 1] - 1)]
                size, offset = (len(reference) + 63) >> 6, lines[line] - starts[text]
                for at, word in enumerate(reference):
                    row_of[word] = row_of[word] or at + 1
                    masks[at >> 6, row_of[word]] |= _ONE << uint64(at & 63)
                for system in range(systems if size else 0):
                    other = first_output + system
                    for own in range(first_line[other], first_line[other + 1]):
                        length, row = 0, np.uint32(0)
                        for at in range(uint64(lines[own]), uint64(min(lines[own + 1], starts[other + 1] - 1))):
                            before, row = row, row_of[uint64(tokens[at])]
                            rows[uint64(length)] = row
                            length += (before | row) != 0  # a run of words that match nothing acts as one
                        _mark_subsequence(rows, length, masks, size, columns, carries, union)
                    for at in range(len(reference)):
                        found[system, offset + at] = union[at >> 6] >> uint64(at & 63) & _ONE
                    for block in range(size):
                        union[block] = 0
                for at, word in enumerate(reference):
                    masks[at >> 6, row_of[word]] = 0
                for word in reference:
                    row_of[word] = 0
            for system in range(systems):
                output = tokens[starts[first_output + system] : starts[first_output + system + 1] - 1]
                for word in output:
                    spare[uint64(word)] += 1
                total = 0
                for at, word in enumerate(tokens[starts[text] : starts[text + 1] - 1]):
                    hit = (found[system, at] > 0) & (spare[uint64(word)] > 0)
                    spare[uint64(word)] -= hit
                    total += hit
                hits[system, text - item * systems] = total
                for word in output:
                    spare[uint64(word)] = 0


@njit
def _mark_subsequence(
    rows: NDArray[np.uint32], length: int, masks: Bits, size: int, columns: Bits, carries: Bits, union: Bits
) -> None:
    """Set in `union` the reference tokens of one longest common subsequence: the one that rouge-score picks."""
    for block in range(uint64(size)):
        column = _ALL
        for at in range(uint64(length)):
            mask = masks[block, rows[at]]
            carry = carries[at] if block else _NONE
            total = column + (column & mask) + carry
            carries[at] = (column & mask | column & ~total) >> uint64(63)
            columns[block, at] = column = total | column & ~mask
    # Back through the output. In each column, go up the reference to a match, or to where the table rises.
    last, left, at = size - 1, _ALL, length - 1
    while at >= 0 and last >= 0:
        mask = masks[uint64(last), rows[uint64(at)]]
        stops = (mask | ~columns[uint64(last), uint64(at)]) & left
        if not stops:
            last, left = last - 1, _ALL
            continue
        for step in (1, 2, 4, 8, 16, 32):
            stops |= stops >> uint64(step)
        match = mask & (stops ^ stops >> _ONE)
        union[uint64(last)] |= match
        left, at = stops ^ match, at - 1
