"""A test set's references and several systems' outputs, tokenised together and once for all metrics."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from nlgbench.api.metric import Array
from nlgbench.text.tokenising import Tokenising

if TYPE_CHECKING:
    from nlgbench.text.words import Bytes, Positions

_NO_MARKS, _NO_WEIGHTS = np.empty(0, np.uint8), np.empty((0, 0))
_TOKENS_FOR_A_THREAD = 100_000


class Segments:
    """Texts in the order of the items: an item's references, then each system's output for it.

    Attributes:
        first: (items + 1,) the number of each item's first text.
        outputs: (systems, items) the numbers of the outputs.
        references: the numbers of all references, in order.
        owners: for each of those, its item.
        first_reference: (items,) where each item starts in `references`, as `ufunc.reduceat` wants it.
    """

    def __init__(
        self, references: Sequence[Sequence[str]], systems: Sequence[Sequence[str]], tokenise: Tokenising
    ) -> None:
        items = zip(references, zip(*systems, strict=True), strict=True)
        self.texts = tokenise(list(chain.from_iterable(chain.from_iterable(items))))
        self.lengths = self.texts.lengths
        self.references_per_item = sizes = np.array([len(own) for own in references], np.int64)
        self.first = np.append(0, np.cumsum(sizes + len(systems)))
        self.outputs = self.first[:-1] + sizes + np.arange(len(systems))[:, None]
        self.owners = np.repeat(np.arange(len(sizes)), sizes)
        self.references = np.arange(len(self.owners)) + self.owners * len(systems)
        self.first_reference = np.cumsum(sizes) - sizes

    @cached_property
    def in_reference(self) -> NDArray[np.bool_]:
        """Whether each position belongs to a reference."""
        is_reference = np.zeros(len(self.lengths), np.bool_)
        is_reference[self.references] = True
        return np.repeat(is_reference, self.lengths + 1)

    def clipped_matches(self, orders: int, matched: Bytes = _NO_MARKS) -> Array:
        """(systems, items, orders): the outputs' n-grams that match, each as often as any one reference has it.

        In `matched`, a zero for each position, bit n - 1 is set where an n-gram matches.
        """
        return self._matches(len(self.first_reference), orders, False, _NO_WEIGHTS, matched)

    def pairwise_matches(self, orders: int, weights: Array = _NO_WEIGHTS) -> Array:
        """(systems, references, orders): over the n-grams, the sum of the lesser of the two texts' counts.

        With `weights`, (orders, positions), each term is multiplied by its weight and by the reference's count.
        """
        return self._matches(len(self.references), orders, True, weights, _NO_MARKS)

    @cached_property
    def word_and_bigram_matches(self) -> Array:
        """What ROUGE-1 and ROUGE-2 share."""
        return self.pairwise_matches(2)

    def common_subsequences(self) -> Array:
        """(systems, references): the length of the longest one, or ROUGE-Lsum's hits where the texts have lines."""
        from nlgbench.metrics.subsequences import count_hits

        hits = np.zeros((len(self.outputs), len(self.references)))
        lines = self.texts.starts if self.texts.lines is None else self.texts.lines
        self._run(count_hits, self.lengths.max() + 1, lines, np.searchsorted(lines, self.texts.starts), hits)
        return hits

    def ngram_totals(self, texts: Positions, orders: int) -> Array:
        """(..., orders): how many n-grams each of these texts has."""
        return np.maximum(self.lengths[texts][..., None] - np.arange(orders), 0).astype(np.float64)

    def of_best_reference(self, counts: Array, scores: Array) -> Array:
        """(systems, items, counts) from (systems, references, counts): each item's first with its highest score."""
        highest = np.maximum.reduceat(scores, self.first_reference, axis=1)[:, self.owners]
        rows = np.where(scores == highest, np.arange(len(self.owners)), len(self.owners))
        return np.take_along_axis(counts, np.minimum.reduceat(rows, self.first_reference, axis=1)[..., None], axis=1)

    def _matches(self, columns: int, orders: int, pairwise: bool, weights: Array, matched: Bytes) -> Array:
        from nlgbench.metrics.ngram_matching import count_matches

        sums = np.zeros((len(self.outputs), columns, orders))
        self._run(count_matches, np.diff(self.texts.starts[self.first]).max(), pairwise, weights, sums, matched)
        return sums

    def _run(self, count: Callable[..., None], *arguments: Any) -> None:
        """Call a compiled function on all the items, which are shared out among threads if they are many."""
        from numba import config

        texts, items = self.texts, np.arange(len(self.first) - 1)
        layout = texts.tokens, texts.starts, self.first, int(texts.tokens.max()) + 1
        threads = min(config.NUMBA_NUM_THREADS, len(items), 1 + len(texts.tokens) // _TOKENS_FOR_A_THREAD)
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(lambda share: count(share, *layout, *arguments), np.array_split(items, threads)))
