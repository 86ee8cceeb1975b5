"""Specificity's inner loop: each output against every input, with no matrix of all the similarities."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.feature_extraction.text import TfidfVectorizer

from nlgbench import Array, compiled

#: A sparse matrix, as where each row starts, the columns, and the values.
Rows = tuple[NDArray[np.int32], NDArray[np.int32], Array]

_TIE = 1e-12  # equal cosines that were summed in another order differ by rounding


class Contests:
    """The items' sources, as TF-IDF vectors whose weights come from the distinct ones among them."""

    def __init__(self, sources: Sequence[str], words: Callable[[str], list[str]]) -> None:
        distinct, self.own, self.items = np.unique(np.array(sources, object), return_inverse=True, return_counts=True)
        self.vectoriser = TfidfVectorizer(analyzer=words)
        self.by_word = _rows(self.vectoriser.fit_transform(distinct).T.tocsr())

    def hold(self, outputs: Sequence[str]) -> tuple[Array, Array, Array]:
        """For each item: the contests that its output wins, those won against it, and how many of each there are."""
        won, won_against = _wins(_rows(self.vectoriser.transform(outputs)), self.by_word, self.own, self.items)
        return won, won_against[self.own], (len(self.own) - self.items[self.own]).astype(np.float64)


def _rows(matrix: Any) -> Rows:
    return matrix.indptr, matrix.indices, matrix.data


@compiled(nogil=True)
def _wins(outputs: Rows, by_word: Rows, own: NDArray[np.int64], items: NDArray[np.int64]) -> tuple[Array, Array]:
    """The wins of each item's output, and the wins against one item of each source."""
    output_starts, words, output_weights = outputs
    word_starts, sources, weights = by_word
    halves_won, halves_against = np.zeros(len(own), np.int64), np.zeros(len(items), np.int64)
    cosines = np.empty(len(items))
    for item in range(len(own)):
        cosines[:] = 0
        for entry in range(output_starts[item], output_starts[item + 1]):
            for other in range(word_starts[words[entry]], word_starts[words[entry] + 1]):
                cosines[sources[other]] += output_weights[entry] * weights[other]
        low, high = cosines[own[item]] - _TIE, cosines[own[item]] + _TIE
        total = 0
        for rival in range(len(items)):
            halves = (cosines[rival] < low) + (cosines[rival] <= high)
            total += items[rival] * halves
            halves_against[rival] += halves
        # Take back its tie with its own source.
        halves_won[item] = total - items[own[item]]
        halves_against[own[item]] -= 1
    return halves_won / 2, halves_against / 2
