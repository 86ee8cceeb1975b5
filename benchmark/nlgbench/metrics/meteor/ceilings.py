"""A score that no alignment of a pair can pass. Only an item's best reference counts, so most need no search."""

import numpy as np
from numba import njit

from nlgbench.api.compiled import compiled
from nlgbench.api.metric import Array
from nlgbench.metrics.meteor.matching import EXACT, OUTPUT_AT, OUTPUT_WORDS, REFERENCE_AT, REFERENCE_WORDS, STAGE
from nlgbench.metrics.meteor.search import STAGE_WEIGHTS, score_of
from nlgbench.text.words import Numbers, Positions

# What is known of a word: its weight, the candidates that have it, the most that one of those gives it, whether it can
# go on with a chunk, a bit for each position of the other text at which a candidate ends with it, and its two shares.
WEIGHT, USES, MOST, CONTINUES, ENDS, OUTPUT_SHARE, REFERENCE_SHARE, WORD_COLUMNS = range(8)
_HEAVIEST = 15
_ROUNDING = 1e-9


@compiled(nogil=True)
def ceilings(
    tokens: Numbers,
    starts: Positions,
    systems: int,
    weights: Positions,
    pairs: Positions,
    candidates: Positions,
    first: Positions,
) -> Array:
    """One for each of these pairs of an item."""
    references, found = len(starts) - 1 - systems, np.full(len(pairs), np.inf)
    for number, pair in enumerate(pairs[: len(pairs) * (references > 1)]):
        text, other = pair % references, references + pair // references
        outputs, length = starts[other + 1] - 1 - starts[other], starts[text + 1] - 1 - starts[text]
        words = np.zeros((outputs + length, WORD_COLUMNS), np.int64)
        for at in range(len(words)):
            words[at, WEIGHT] = weights[tokens[starts[other] + at if at < outputs else starts[text] + at - outputs]]
        _describe(words, outputs, candidates[first[number] : first[number + 1]])
        found[number] = _ceiling(words, outputs) + _ROUNDING
    return found


@njit
def _describe(words: Positions, outputs: int, candidates: Positions) -> None:
    """Fill the columns of `words`, which are the output's and then the reference's.

    The weight that a candidate matches on one side is at most the sum of its words' shares for that side. No two
    matches have a word in common, so all the shares together bound an alignment's. That holds wherever a share is put,
    and the bound is lowest where it goes to the word that the most candidates want.
    """
    for row in range(len(candidates)):
        i, j = candidates[row, OUTPUT_AT], outputs + candidates[row, REFERENCE_AT]
        output_end, reference_end = i + candidates[row, OUTPUT_WORDS], j + candidates[row, REFERENCE_WORDS]
        words[reference_end - 1, ENDS] |= 1 << (output_end & 63)
        for start, stop in ((i, output_end), (j, reference_end)):
            for at in range(start, stop):
                words[at, USES] += 1
    for row in range(len(candidates)):
        i, j = candidates[row, OUTPUT_AT], outputs + candidates[row, REFERENCE_AT]
        output_end, reference_end = i + candidates[row, OUTPUT_WORDS], j + candidates[row, REFERENCE_WORDS]
        follows, stage_weight = words[j - 1, ENDS] >> (i & 63) & 1, STAGE_WEIGHTS[candidates[row, STAGE]]
        wanted, output_left, reference_left = j, 0, 0
        for start, stop in ((i, output_end), (j, reference_end)):
            for at in range(start, stop):
                weight = stage_weight * words[at, WEIGHT]
                words[at, MOST] = max(words[at, MOST], weight)
                words[at, CONTINUES] |= follows | (at > start)
                output_left += weight * (at < outputs) - words[at, OUTPUT_SHARE]
                reference_left += weight * (at >= outputs) - words[at, REFERENCE_SHARE]
                wanted = at if words[at, USES] > words[wanted, USES] else wanted
        words[wanted, OUTPUT_SHARE] += max(output_left, 0)
        words[wanted, REFERENCE_SHARE] += max(reference_left, 0)


@njit
def _ceiling(words: Positions, outputs: int) -> float:
    """The best over all numbers of chunks. On each side, a matched word either starts a chunk or goes on with one."""
    unused = np.zeros((2, _HEAVIEST + 1), np.int64)  # for each side, how many words can match with each weight
    whole, continuing = np.zeros(2, np.int64), np.zeros(2, np.int64)
    output_limit = reference_limit = 0
    for at in range(len(words)):
        side = int(at >= outputs)
        unused[side, words[at, MOST]] += 1
        whole[side] += STAGE_WEIGHTS[EXACT] * words[at, WEIGHT]
        continuing[side] += words[at, CONTINUES]
        output_limit += words[at, OUTPUT_SHARE]
        reference_limit += words[at, REFERENCE_SHARE]
    within_chunks = continuing[0] + continuing[1]
    if within_chunks + 2 >= len(words):  # one chunk of all the words has no penalty
        return np.inf
    output = reference = chunks = 0
    best = 0.0
    while output < output_limit or reference < reference_limit:
        more_output = _take_heaviest(unused[0], 1 + continuing[0] * (chunks == 0))
        more_reference = _take_heaviest(unused[1], 1 + continuing[1] * (chunks == 0))
        if not more_output and not more_reference:
            break
        output, reference = min(output + more_output, output_limit), min(reference + more_reference, reference_limit)
        chunks += 1
        best = max(best, score_of(output, whole[0], reference, whole[1], chunks, 2 * chunks + within_chunks))
    return best


@njit(inline="always")
def _take_heaviest(unused: Positions, count: int) -> int:
    """Take up to `count` words from those of each weight, and give their weight."""
    total, weight = 0, _HEAVIEST
    while count and weight:
        taken = min(count, unused[weight])
        unused[weight] -= taken
        total, count, weight = total + taken * weight, count - taken, weight - 1
    return total
