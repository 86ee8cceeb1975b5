"""Interpolated modified Kneser-Ney smoothing (Chen and Goodman 1998), as Heafield et al. (2013) state it."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from nlgbench import BenchError, compiled
from nlgbench_tasks.reviews.kneser_ney.counts import count
from nlgbench_tasks.reviews.kneser_ney.model import (
    CONTROL_TOKENS,
    END,
    START,
    SUFFIX,
    UNKNOWN,
    Ids,
    Keys,
    Model,
    Order,
    encode,
)

Weights = NDArray[np.float32]

_FALLBACK = (0.5, 1.0, 1.5)  # those of `lmplz --discount_fallback`


@dataclass(frozen=True)
class Discounts:
    """What one order takes from counts of 1, 2, and 3 or more. `fallback`: its counts leave them undefined."""

    order: int
    ngrams: int
    amounts: tuple[float, ...]
    fallback: bool


def fit(sentences: Iterable[str], order: int = 5) -> tuple[Model, list[Discounts]]:
    """Estimate the model of sentences whose tokens stand between spaces."""
    ids: dict[str, int] = defaultdict(itertools.count(len(CONTROL_TOKENS)).__next__)
    tokens = encode(sentences, ids.__getitem__)
    if not len(tokens):
        raise BenchError("a language model needs at least one training sentence, and there is none")
    words = len(CONTROL_TOKENS) + len(ids)
    keys, counts = zip(*count(tokens, words, order), strict=True)
    discounts = list(_adjust(keys, counts))

    # Below the unigrams is one empty context, under which every token but START is as likely as any other.
    probabilities = [np.array([1 / (words - 1)], np.float32)]
    backoffs = []
    contexts = np.zeros(words, np.int32)
    closed = np.isin(np.arange(words), [UNKNOWN, END])
    for n in range(order):
        if n:
            contexts, closed = _contexts(keys[n], contexts, closed)
        amounts = np.array([0, *discounts[n].amounts])
        interpolated, freed = _interpolate(keys[n], counts[n], contexts, amounts, probabilities[-1])
        probabilities.append(interpolated)
        backoffs.append(freed)
    probabilities[1][START] = 1
    backoffs.append(np.empty(0, np.float32))
    orders = map(Order, keys, map(_logarithms, probabilities[1:]), map(_logarithms, backoffs[1:]))
    return Model(list(ids), list(orders)), discounts


def _adjust(keys: Sequence[Keys], counts: Sequence[Ids]) -> Iterator[Discounts]:
    """Replace the lower orders' counts by the number of distinct words before each n-gram, and give the discounts."""
    counts[0][START] = 0
    last = np.array([len(keys[0]) - 1])
    for n, adjusted in enumerate(counts, 1):
        # lmplz tallies the n-gram that comes last in its suffix order under the unadjusted count.
        odd, unadjusted = last, adjusted[last]
        if n < len(counts):
            suffixes = keys[n] & SUFFIX
            extensions = np.bincount(suffixes, minlength=len(adjusted))
            # Nothing stands before START, so the n-grams that begin with it keep their counts.
            np.copyto(adjusted, extensions, where=extensions > 0)
            last = np.flatnonzero(suffixes == last[0])[-1:] if len(last) else last
        tallied = np.minimum(adjusted, 5)
        tallied[odd] = np.minimum(unadjusted, 5)
        yield _discounts(n, np.bincount(tallied, minlength=6).tolist())


def _discounts(order: int, tally: list[int]) -> Discounts:
    """`tally[k]` n-grams have the count k."""
    if all(tally[1:4]):
        y = tally[1] / (tally[1] + 2 * tally[2])
        amounts = tuple(k - (k + 1) * y * tally[k + 1] / tally[k] for k in (1, 2, 3))
        if min(amounts) >= 0:
            return Discounts(order, sum(tally), amounts, fallback=False)
    return Discounts(order, sum(tally), _FALLBACK, fallback=True)


@compiled(nogil=True)
def _contexts(keys: Keys, lower_contexts: Ids, lower_closed: NDArray[np.bool_]) -> tuple[Ids, NDArray[np.bool_]]:
    """The place of each n-gram's first n−1 words in the order below, and whether it is closed: no word follows it.

    Both orders are sorted, and every lower n-gram that is not closed is a context, so they are simply met in turn.
    """
    contexts = np.empty(len(keys), np.int32)
    closed = np.empty(len(keys), np.bool_)
    context = previous = -1
    for place, key in enumerate(keys):
        prefix = key & ~SUFFIX | lower_contexts[key & SUFFIX]
        if prefix != previous:
            previous = prefix
            context += 1
            while lower_closed[context]:
                context += 1
        contexts[place] = context
        closed[place] = lower_closed[key & SUFFIX]
    return contexts, closed


@compiled(nogil=True)
def _interpolate(
    keys: Keys, counts: Ids, contexts: Ids, amounts: NDArray[np.float64], lower: Weights
) -> tuple[Weights, Weights]:
    """Each n-gram's probability, and the share that each context passes to the order below."""
    probabilities = np.empty(len(keys), np.float32)
    backoffs = np.ones(len(lower), np.float32)
    start = 0
    while start < len(keys):
        stop, total, freed = start, 0, 0.0
        while stop < len(keys) and contexts[stop] == contexts[start]:
            total += counts[stop]
            freed += amounts[min(counts[stop], 3)]
            stop += 1
        backoffs[contexts[start]] = freed / total
        for place in range(start, stop):
            kept = counts[place] - amounts[min(counts[place], 3)]
            probabilities[place] = (kept + freed * lower[keys[place] & SUFFIX]) / total
        start = stop
    return probabilities, backoffs


def _logarithms(weights: Weights) -> Weights:
    # A discount can be exactly zero, and kenlm refuses an infinite backoff.
    return np.log10(np.clip(weights, np.finfo(np.float32).tiny, 1, out=weights), out=weights)
