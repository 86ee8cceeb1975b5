"""Specificity's inner loop: each output against every description, with no matrix of all the similarities."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray
from sklearn.feature_extraction.text import TfidfVectorizer

from nlgbench import Array

#: A sparse matrix, as where each row starts, the columns, and the values.
Rows = tuple[NDArray[np.int32], NDArray[np.int32], Array]

_TIE = 1e-12  # equal cosines that were summed in another order differ by rounding


class Contests:
    """The items' descriptions, as TF-IDF vectors whose weights come from the distinct ones among them."""

    def __init__(self, descriptions: Sequence[str]) -> None:
        items = Counter(sorted(descriptions))
        place = {description: index for index, description in enumerate(items)}
        self.own = np.array([place[description] for description in descriptions])
        self.items = np.array(list(items.values()))
        self.vectoriser = TfidfVectorizer(analyzer=str.split)
        self.by_word = _rows(self.vectoriser.fit_transform(list(items)).T.tocsr())

    def hold(self, outputs: Sequence[str]) -> Array:
        """An array (items, 2): the contests that each output wins, and those that it enters."""
        won = _wins(_rows(self.vectoriser.transform(outputs)), self.by_word, self.own, self.items)
        return np.column_stack([won, len(self.own) - self.items[self.own]])


def _rows(matrix: Any) -> Rows:
    return matrix.indptr, matrix.indices, matrix.data


@njit(cache=True, nogil=True)
def _wins(outputs: Rows, by_word: Rows, own: NDArray[np.int64], items: NDArray[np.int64]) -> Array:
    output_starts, words, output_weights = outputs
    word_starts, descriptions, weights = by_word
    won = np.empty(len(own))
    cosines = np.empty(len(items))
    for item in range(len(own)):
        cosines[:] = 0
        for entry in range(output_starts[item], output_starts[item + 1]):
            for other in range(word_starts[words[entry]], word_starts[words[entry] + 1]):
                cosines[descriptions[other]] += output_weights[entry] * weights[other]
        low, high = cosines[own[item]] - _TIE, cosines[own[item]] + _TIE
        halves = -items[own[item]]  # takes back its tie with itself
        for rival in range(len(items)):
            halves += items[rival] * ((cosines[rival] < low) + (cosines[rival] <= high))
        won[item] = halves / 2
    return won
