"""METEOR's beam search for an alignment. Its quirks decide published scores, so they are all kept."""

import numpy as np
from numba import njit, uint64

from nlgbench.api.compiled import compiled
from nlgbench.api.metric import Array
from nlgbench.metrics.meteor.formula import formula
from nlgbench.metrics.meteor.matching import (
    EXACT,
    OUTPUT_AT,
    OUTPUT_WORDS,
    REFERENCE_AT,
    REFERENCE_WORDS,
    STAGE,
    STAGES,
)
from nlgbench.text.words import Numbers, Positions

BEAM = 40
# The columns of a step, which is a candidate as the search needs it. COST is what it adds to a path's rank. BITS are
# its output words in a path's column USED + SLOT, and SPILL those in the column after.
ROW, START, END, COVERS, COST, DISTANCE, SLOT, BITS, SPILL = range(9)
# The columns of a path. A lower RANK is better: it packs gain, chunks and distance, in that order of weight.
# OPEN is the output position after the last match, or -1 outside a chunk. From USED on, a bit for each output word.
RANK, OPEN, COVERED, USED = range(4)
# METEOR's weights of the stages, times 5. A word's own weight is times 4, so all counts are whole numbers.
STAGE_WEIGHTS = (5, 3, 4, 3, 3)
OUTPUT_MATCHED, OUTPUT, REFERENCE_MATCHED, REFERENCE, CHUNKS, MATCHED_WORDS, COUNTS = range(7)

score_of = njit(formula)


@compiled(nogil=True)
def count_alignments(
    tokens: Numbers,
    starts: Positions,
    weights: Positions,
    counts: Array,
    pairs: Positions,
    candidates: Positions,
    first: Positions,
    ceilings: Array,
    order: Positions,
) -> None:
    """Align these pairs of an item in this `order`, and fill their `counts`, which is (references, systems, counts).

    A pair is passed over if its output has already scored above the pair's ceiling.
    """
    references, systems, _ = counts.shape
    chosen, best = np.zeros(starts[-1] - starts[0], np.int64), np.zeros(systems)
    for number in order:
        text, system = pairs[number] % references, pairs[number] // references
        if ceilings[number] < best[system]:
            continue
        other = references + system
        reference, output = tokens[starts[text] : starts[text + 1] - 1], tokens[starts[other] : starts[other + 1] - 1]
        own, total = candidates[first[number] : first[number + 1]], counts[text, system]
        for word in output:
            total[OUTPUT] += STAGE_WEIGHTS[EXACT] * weights[word]
        for word in reference:
            total[REFERENCE] += STAGE_WEIGHTS[EXACT] * weights[word]
        next_i = next_j = -1
        for row in chosen[: _align(own, len(output), len(reference), chosen)]:
            i, j, weight = own[row, OUTPUT_AT], own[row, REFERENCE_AT], STAGE_WEIGHTS[own[row, STAGE]]
            output_end, reference_end = i + own[row, OUTPUT_WORDS], j + own[row, REFERENCE_WORDS]
            for at in range(i, output_end):
                total[OUTPUT_MATCHED] += weight * weights[output[at]]
            for at in range(j, reference_end):
                total[REFERENCE_MATCHED] += weight * weights[reference[at]]
            total[CHUNKS] += output_end != next_i or reference_end != next_j
            total[MATCHED_WORDS] += output_end - i + reference_end - j
            next_i, next_j = i, j
        if total[CHUNKS] == 1 and total[MATCHED_WORDS] == len(output) + len(reference):
            total[CHUNKS] = 0
        if total[MATCHED_WORDS]:
            best[system] = max(best[system], score_of(total[0], total[1], total[2], total[3], total[4], total[5]))


@njit
def _align(candidates: Positions, outputs: int, references: int, chosen: Positions) -> int:
    """Write the best alignment's rows of `candidates` into `chosen`, last first, and give their number.

    `outputs` and `references` are the two texts' lengths. Indices are unsigned where that saves numba's test for a
    negative one in the inner loops.
    """
    gain_unit = (1 << 62) // (outputs + references + 1)
    chunk_unit = gain_unit // (min(outputs, references) + 2)
    steps, first, forced = _steps(candidates, outputs, references, gain_unit, chunk_unit)
    skip, width = len(candidates), USED + (outputs >> 6) + 2
    paths, children = np.zeros((BEAM, width), np.int64), np.zeros((BEAM, width), np.int64)
    paths[0, OPEN], size = -1, 1
    # From place 1: the children's ranks, after one that none can beat; and 64 times each one's step plus its parent.
    ranks, history = np.zeros(BEAM + 2, np.int64), np.zeros((references, BEAM + 2), np.int64)
    ranks[0] = -1 << 63
    for j in range(references):
        start, stop = first[STAGES * j], first[STAGES * j + STAGES]
        kept, worst, cheapest = 0, 1 << 62, 0
        for step in range(start, stop):
            cheapest = min(cheapest, steps[step, COST])
        for parent in range(uint64(size)):
            base, open_at = paths[parent, RANK], paths[parent, OPEN]
            if base + cheapest >= worst:
                break
            if paths[parent, COVERED] <= j:
                new_chunk = chunk_unit * (open_at >= 0)
                for turn in range(uint64(start), uint64(stop)):
                    slot = USED + steps[turn, SLOT]
                    used, more_used = paths[parent, uint64(slot)], paths[parent, uint64(slot + 1)]
                    if used & steps[turn, BITS] | more_used & steps[turn, SPILL]:
                        continue
                    rank = base + steps[turn, COST] + new_chunk * (open_at != steps[turn, START])
                    # A child is charged its elder siblings' distances, not its own.
                    base += steps[turn, DISTANCE]
                    if rank < worst:
                        kept, worst = _insert(ranks, history, j, kept, rank, 64 * np.int64(turn) + np.int64(parent))
                base += new_chunk
            if base < worst and not forced[j]:
                kept, worst = _insert(ranks, history, j, kept, base, 64 * skip + np.int64(parent))
        for child in range(uint64(kept)):
            entry = history[j, child + uint64(1)]
            parent, turn = uint64(entry & 63), uint64(entry >> 6)
            children[child, RANK] = ranks[child + uint64(1)]
            children[child, OPEN] = paths[parent, OPEN] if paths[parent, COVERED] > j else steps[turn, END]
            children[child, COVERED] = max(paths[parent, COVERED], steps[turn, COVERS])
            for column in range(uint64(USED), uint64(width)):
                children[child, column] = paths[parent, column]
            children[child, uint64(USED + steps[turn, SLOT])] |= steps[turn, BITS]
            children[child, uint64(USED + steps[turn, SLOT] + 1)] |= steps[turn, SPILL]
        paths, children, size = children, paths, kept

    best = matches = 0
    for path in range(size):
        ranks[path] = paths[path, RANK] + chunk_unit * (paths[path, OPEN] >= 0)
        if ranks[path] < ranks[best]:
            best = path
    for j in range(references - 1, -1, -1):
        chosen[matches] = steps[history[j, best + 1] >> 6, ROW]
        matches += chosen[matches] >= 0
        best = history[j, best + 1] & 63
    return matches


@njit
def _steps(
    candidates: Positions, outputs: int, references: int, gain_unit: int, chunk_unit: int
) -> tuple[Positions, Positions, Positions]:
    """The candidates as steps, by reference position and stage, and last the step that takes none.

    With them, the first step of each position and stage, and whether a position's one candidate has no rival for any of
    its words, which forces it on every path.
    """
    count = len(candidates)
    first, uses = np.zeros(STAGES * references + 2, np.int64), np.zeros(outputs + references, np.int64)
    for row in range(count):
        first[STAGES * candidates[row, REFERENCE_AT] + candidates[row, STAGE] + 2] += 1
        for word in range(candidates[row, OUTPUT_WORDS]):
            uses[candidates[row, OUTPUT_AT] + word] += 1
        for word in range(candidates[row, REFERENCE_WORDS]):
            uses[outputs + candidates[row, REFERENCE_AT] + word] += 1
    for bucket in range(1, len(first)):
        first[bucket] += first[bucket - 1]

    steps, forced = np.zeros((count + 1, SPILL + 1), np.int64), np.zeros(references, np.int64)
    steps[count, ROW] = steps[count, END] = -1
    farthest = chunk_unit // (count + 1)  # binds only on texts of many thousand words, where the jar's sum overflows
    for row in range(count):
        i, words, stage = candidates[row, OUTPUT_AT], candidates[row, OUTPUT_WORDS], candidates[row, STAGE]
        j, covered = candidates[row, REFERENCE_AT], candidates[row, REFERENCE_WORDS]
        touches = 0
        for word in range(words):
            touches += uses[i + word]
        for word in range(covered):
            touches += uses[outputs + j + word]
        forced[j] = touches == words + covered
        step = first[STAGES * j + stage + 1]
        first[STAGES * j + stage + 1] += 1
        gain = 2 if stage == EXACT else words // 2 + covered // 2
        distance, bits = min(abs(j - i), farthest), (1 << words) - 1
        steps[step, ROW], steps[step, START], steps[step, END], steps[step, COVERS] = row, i, i + words, j + covered
        steps[step, COST], steps[step, DISTANCE] = forced[j] * distance - gain * gain_unit, distance
        steps[step, SLOT], steps[step, BITS], steps[step, SPILL] = i >> 6, bits << (i & 63), bits >> 1 >> (~i & 63)
    return steps, first, forced


@njit(inline="always")
def _insert(ranks: Positions, history: Positions, j: int, kept: int, rank: int, entry: int) -> tuple[int, int]:
    """Put a child after all that are no worse. Gives the beam's size, and the rank that a further child must beat."""
    place, one = uint64(kept), uint64(1)
    while ranks[place] > rank:
        ranks[place + one], history[uint64(j), place + one] = ranks[place], history[uint64(j), place]
        place -= one
    ranks[place + one], history[uint64(j), place + one] = rank, entry
    return (BEAM, ranks[BEAM]) if kept >= BEAM - 1 else (kept + 1, 1 << 62)
