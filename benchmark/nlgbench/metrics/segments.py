"""A test set's references and several systems' outputs, tokenised together and once for all metrics."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from nlgbench.api.metric import Array
from nlgbench.text.tokenising import Tokenising

if TYPE_CHECKING:
    from nlgbench.text.words import Numbers, Positions

MATCHED_ORDERS = 5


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
        items = zip(references, *systems, strict=True)
        self.texts = tokenise([text for own, *outputs in items for text in (*own, *outputs)])
        self.lengths = self.texts.lengths
        self.references_per_item = sizes = np.array([len(own) for own in references], np.int64)
        self.first = np.append(0, np.cumsum(sizes + len(systems)))
        self.outputs = self.first[:-1] + sizes + np.arange(len(systems))[:, None]
        self.owners = np.repeat(np.arange(len(sizes)), sizes)
        self.references = np.arange(len(self.owners)) + self.owners * len(systems)
        self.first_reference = np.cumsum(sizes) - sizes

    def within_items(self, orders: int) -> Iterator[Numbers]:
        from nlgbench.metrics.ngrams import numbered

        return numbered(self.texts, orders, self.texts.starts[self.first])

    @cached_property
    def matches(self) -> list[Numbers]:
        """For each order, the positions of the outputs' n-grams that match: as often as in any one reference."""
        from nlgbench.metrics.ngrams import clip

        found = np.empty(self.lengths[self.outputs].sum(), np.int32)
        layout = self.texts.starts, self.first, len(self.outputs)
        return [found[: clip(numbers, *layout, found)].copy() for numbers in self.within_items(MATCHED_ORDERS)]

    def by_output(self, positions: Numbers, weights: Array | None = None) -> Array:
        """(systems, items): the number of rising `positions` in each output, or the sum of their `weights`."""
        counts = np.diff(np.searchsorted(positions, self.texts.starts.astype(np.int32)))
        if weights is not None:
            counts = np.bincount(np.repeat(np.arange(len(counts)), counts), weights, len(counts))
        return counts[self.outputs].astype(np.float64)

    @cached_property
    def in_reference(self) -> NDArray[np.bool_]:
        """Whether each position belongs to a reference."""
        is_reference = np.zeros(len(self.lengths), np.bool_)
        is_reference[self.references] = True
        return np.repeat(is_reference, self.lengths + 1)

    def overlaps(self, numbers: Numbers, weights: Array | None = None) -> Array:
        """(systems, references): over the n-grams of `within_items`, the sum of the lesser of the two counts.

        With a weight for each position, each term is multiplied by its weight and by the reference's count.
        """
        from nlgbench.metrics.ngrams import overlap

        sums = np.zeros((len(self.outputs), len(self.references)))
        overlap(numbers, self.texts.starts, self.first, np.empty(0) if weights is None else weights, sums)
        return sums

    def shared_ngrams(self, orders: int) -> Array:
        return np.dstack([self.overlaps(numbers) for numbers in self.within_items(orders)])

    def common_subsequences(self) -> Array:
        """(systems, references): the length of the longest one, or ROUGE-Lsum's hits where the texts have lines."""
        from nlgbench.metrics.subsequences import count_hits

        texts, hits = self.texts, np.zeros((len(self.outputs), len(self.references)))
        lines = texts.starts if texts.lines is None else texts.lines
        count_hits(texts.tokens, texts.starts, lines, self.first, len(texts.vocabulary), hits, (0, len(self.first) - 1))
        return hits

    def ngram_totals(self, texts: Positions, orders: int) -> Array:
        """(..., orders): how many n-grams each of these texts has."""
        return np.maximum(self.lengths[texts][..., None] - np.arange(orders), 0).astype(np.float64)

    def of_best_reference(self, counts: Array, scores: Array) -> Array:
        """(systems, items, counts) from (systems, references, counts): each item's first with its highest score."""
        highest = np.maximum.reduceat(scores, self.first_reference, axis=1)[:, self.owners]
        rows = np.where(scores == highest, np.arange(len(self.owners)), len(self.owners))
        return np.take_along_axis(counts, np.minimum.reduceat(rows, self.first_reference, axis=1)[..., None], axis=1)
