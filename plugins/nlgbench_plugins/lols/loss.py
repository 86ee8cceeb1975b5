"""The loss of a finished text (§3.1): 1 − the harmonic mean of BLEU-4, ROUGE-4 and the share of values expressed.

It runs millions of times inside compiled roll-outs, on numbered words, so it cannot be the benchmark's scorers.
"""

from typing import NamedTuple

import numpy as np

from nlgbench import compiled
from nlgbench_plugins.lols.corpus import References
from nlgbench_plugins.lols.lexicon import END, Integers, Tables
from nlgbench_plugins.lols.policy import count_slots, expresses, mix

ORDER = 4


class Target(NamedTuple):
    """One input's references, as a hash table. A second copy of an n-gram in a text has an entry of its own."""

    keys: Integers
    holders: Integers  # how many references have the entry
    visits: Integers  # the last text that used the entry
    texts: Integers  # (1,) how many texts have been looked up
    lengths: Integers  # (references,) in words


def new_target(references: References, first: int, last: int) -> Target:
    actions = int(references.starts[last] - references.starts[first])
    keys, holders, visits = np.zeros((3, 1 << (2 * ORDER * actions).bit_length()), np.int64)
    lengths = np.diff(references.starts[first : last + 1]) - 2 * np.count_nonzero(
        references.meanings[first:last], axis=1
    )
    target = Target(keys, holders, visits, np.zeros(1, np.int64), lengths.astype(np.int64))
    _enter(target, references, first, last)
    return target


@compiled()
def _enter(target: Target, references: References, first: int, last: int) -> None:
    for index in range(first, last):
        start = references.starts[index] + count_slots(references.meanings[index])
        _look_up(target, references.actions, start, references.starts[index + 1], np.bool_(True))


@compiled()
def _look_up(target: Target, actions: Integers, start: int, end: int, enter: bool) -> tuple[int, float, int]:
    """A text's words, the product of its n-gram precisions, and its n-grams' matches summed over the references."""
    keys, holders, visits, texts, _ = target
    texts[0] += 1
    mask = len(keys) - 1
    words = shared = matches1 = matches2 = matches3 = matches4 = gram1 = gram2 = gram3 = 0
    for at in range(start, end):
        word = actions[at]
        if word == END:
            continue
        words += 1
        gram1, gram2, gram3, gram4 = mix(0, word), mix(gram1, word), mix(gram2, word), mix(gram3, word)
        for order in range(min(words, ORDER)):
            key = (gram1, gram2, gram3, gram4)[order]
            entry = key & mask
            while holders[entry] and (keys[entry] != key or visits[entry] == texts[0]):
                entry = (entry + 1) & mask
            if enter:
                keys[entry] = key
                holders[entry] += 1
            if holders[entry]:
                visits[entry] = texts[0]
                matches1, matches2 = matches1 + (order == 0), matches2 + (order == 1)
                matches3, matches4 = matches3 + (order == 2), matches4 + (order == 3)
                shared += holders[entry]
    # Above unigrams, one is added to matches and n-grams alike (Lin and Och 2004).
    matches = matches1 * (matches2 + 1) * (matches3 + 1) * (matches4 + 1)
    return words, matches / (max(words, 1) ** 2 * max(words - 1, 1) * max(words - 2, 1)), shared


@compiled()
def loss(tables: Tables, target: Target, meaning: Integers, actions: Integers, length: int) -> float:
    slots = count_slots(meaning)
    words, precisions, shared = _look_up(target, actions, slots, length, np.bool_(False))
    expressed, place, start = 0, 0, slots
    for at in range(slots, length):
        if actions[at] == END:
            expressed += expresses(tables.phrases, meaning[actions[place]], actions, start, at)
            place, start = place + 1, at + 1
    if expressed == 0 or precisions == 0:
        return 1.0
    closest, grams = target.lengths[0], 0
    for index in range(len(target.lengths)):
        other = target.lengths[index]
        for shorter in range(ORDER):
            grams += max(other - shorter, 0) + max(words - shorter, 0)
        if 2 * abs(other - words) + (other > words) < 2 * abs(closest - words) + (closest > words):
            closest = other
    bleu = precisions**0.25 * np.exp(min(0.0, 1 - closest / words))
    rouge = 2 * shared / grams  # the F-measure of 1- to 4-grams, pooled over the references
    return 1 - 3 / (1 / bleu + 1 / rouge + slots / expressed)
