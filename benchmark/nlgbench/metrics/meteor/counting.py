"""METEOR's counts for every output against each of its references.

Python joins the compiled stages, because numba's cache misses a change to a function in another file.
"""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numba import config

from nlgbench.api.metric import Array
from nlgbench.metrics.meteor.matching import CANDIDATE_COLUMNS, PHRASE_COLUMNS, find_phrases, match
from nlgbench.metrics.meteor.paraphrases import LONGEST_PHRASE, paraphrases
from nlgbench.metrics.meteor.search import COUNTS, count_alignments
from nlgbench.metrics.meteor.word_table import word_table
from nlgbench.metrics.segments import Segments
from nlgbench.text.words import TokenisedTexts


def count_pairs(segments: Segments, texts: TokenisedTexts) -> Array:
    """(systems, references, counts), from the corpus's texts as METEOR wants them."""
    words, table = word_table(texts.vocabulary), paraphrases(texts.vocabulary)
    systems, longest = len(segments.outputs), np.diff(texts.starts[segments.first]).max()
    counts = np.zeros((len(segments.references), systems, COUNTS))
    items = iter(range(len(segments.first_reference)))  # each thread takes the next

    def count_items(_: int) -> None:
        phrases = np.empty((LONGEST_PHRASE * longest, PHRASE_COLUMNS), np.int64)
        links = np.empty(len(table.targets) + 1, np.int32)
        marks = np.zeros(max(len(table.last_word), len(texts.vocabulary)), np.int32)
        candidates = np.empty((1, CANDIDATE_COLUMNS), np.int64)
        for item in items:
            starts = texts.starts[segments.first[item] : segments.first[item + 1] + 1]
            own = counts[segments.first_reference[item] :][: segments.references_per_item[item]]
            first_phrase, first_candidate = np.zeros_like(starts), np.zeros(len(own) * systems + 1, np.int64)
            find_phrases(texts.tokens[starts[0] : starts[-1]], table, phrases, first_phrase, links, marks)
            known = texts.tokens, starts, systems, words, marks, phrases, first_phrase, links
            while (needed := match(*known, candidates, first_candidate)) >= len(candidates):
                candidates = np.empty((2 * needed, CANDIDATE_COLUMNS), np.int64)
            count_alignments(texts.tokens, starts, words.weights, candidates, first_candidate, own)

    with ThreadPoolExecutor(config.NUMBA_NUM_THREADS) as pool:
        try:
            list(pool.map(count_items, range(config.NUMBA_NUM_THREADS)))
        finally:
            list(items)  # after Ctrl-C, leave the threads nothing more to do
    return counts.swapaxes(0, 1)
