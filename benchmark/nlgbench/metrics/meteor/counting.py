"""METEOR's counts for every output against each of its references.

Python joins the compiled stages, because numba's cache misses a change to a function in another file.
"""

import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from threading import Lock

import numpy as np
from numba import config

from nlgbench.api.metric import Array
from nlgbench.metrics.meteor.ceilings import ceilings
from nlgbench.metrics.meteor.matching import ANY_REACH, CANDIDATE_COLUMNS, PHRASE_COLUMNS, find_phrases, match
from nlgbench.metrics.meteor.paraphrases import LONGEST_PHRASE, paraphrases
from nlgbench.metrics.meteor.search import COUNTS, count_alignments
from nlgbench.metrics.meteor.word_table import word_table
from nlgbench.metrics.segments import Segments
from nlgbench.text.words import Numbers, Positions, TokenisedTexts

# A candidate takes 112 bytes in the search. Two real texts of 20,000 characters have about 300,000.
_CANDIDATES_AT_ONCE, _MOST_CANDIDATES = 250_000, 3_000_000
_FIRST_REACH = 64
_ONE_LARGE_PAIR = Lock()


def count_pairs(segments: Segments, texts: TokenisedTexts) -> Array:
    """(systems, references, counts), from the segments' texts as METEOR wants them.

    A reference that cannot be an output's best may be left with no counts.
    """
    words, table = word_table(texts.vocabulary), paraphrases(texts.vocabulary)
    systems, longest = len(segments.outputs), np.diff(texts.starts[segments.first]).max()
    counts = np.zeros((len(segments.references), systems, COUNTS))
    items = iter(range(len(segments.first_reference)))  # each thread takes the next

    def count_items(_: int) -> None:
        phrases = np.empty((LONGEST_PHRASE * longest, PHRASE_COLUMNS), np.int64)
        links = np.empty(len(table.targets) + 1, np.int32)
        marks = np.zeros(max(len(table.last_word), 2 * len(texts.vocabulary)), np.int32)
        candidates = np.empty((_CANDIDATES_AT_ONCE, CANDIDATE_COLUMNS), np.int64)
        for item in items:
            starts = texts.starts[segments.first[item] : segments.first[item + 1] + 1]
            own = counts[segments.first_reference[item] :][: segments.references_per_item[item]]
            first_phrase = np.zeros_like(starts)
            find_phrases(texts.tokens[starts[0] : starts[-1]], table, phrases, first_phrase, links, marks)
            find = partial(match, texts.tokens, starts, systems, words, marks, phrases, first_phrase, links)
            align = partial(_align, texts.tokens, starts, words.weights, own)
            _count(find, align, np.arange(len(own) * systems), candidates)

    with ThreadPoolExecutor(config.NUMBA_NUM_THREADS) as pool:
        try:
            list(pool.map(count_items, range(config.NUMBA_NUM_THREADS)))
        finally:
            list(items)  # after Ctrl-C, leave the threads nothing more to do
    return counts.swapaxes(0, 1)


def _align(
    tokens: Numbers,
    starts: Positions,
    weights: Positions,
    counts: Array,
    pairs: Positions,
    candidates: Positions,
    first: Positions,
) -> None:
    """The most promising pairs go first, so that their scores rule out the rest."""
    highest = ceilings(tokens, starts, counts.shape[1], weights, pairs, candidates, first)
    count_alignments(tokens, starts, weights, counts, pairs, candidates, first, highest, np.argsort(-highest))


def _count(find: Callable[..., int], align: Callable[..., None], pairs: Positions, candidates: Positions) -> None:
    """Find and align these pairs' candidates, in as many parts as bounded memory needs."""
    first = np.zeros(len(pairs) + 1, np.int64)
    if (needed := find(pairs, ANY_REACH, candidates, first)) < len(candidates):
        align(pairs, candidates, first)
    elif len(pairs) > 1:
        for part in np.array_split(pairs, min(len(pairs), 2 * needed // len(candidates))):
            _count(find, align, part, candidates)
    else:
        with _ONE_LARGE_PAIR:
            candidates, reach = np.empty((min(needed, _MOST_CANDIDATES) + 1, CANDIDATE_COLUMNS), np.int64), ANY_REACH
            if needed > _MOST_CANDIDATES:
                reach = _FIRST_REACH
                logging.getLogger("nlgbench").warning(
                    f"An output and a reference repeat words so often that METEOR has {needed:,} ways to match them. "
                    "It tries only the nearer ones, so that item's score may differ from the official tool's."
                )
            while (needed := find(pairs, reach, candidates, first)) >= len(candidates):
                reach //= 2
                if not reach:
                    candidates = np.empty((needed + 1, CANDIDATE_COLUMNS), np.int64)
            align(pairs, candidates, first)
