"""A test set's references and several systems' outputs, tokenised together and once for all metrics."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar, Literal

import numpy as np

from nlgbench.api.errors import Inapplicable
from nlgbench.api.metric import Array, CountMetric, Metric, TestSet, ratio

if TYPE_CHECKING:
    from nlgbench.metrics.ngrams import NgramTable
    from nlgbench.text.words import Positions, Texts

Scheme = Literal["none", "13a", "ptb", "characters"]


def tokenise(texts: Sequence[str], scheme: Scheme) -> Texts:
    from nlgbench.text import ptb, tokenisers

    by_name = {
        "none": tokenisers.final,
        "13a": tokenisers.mteval,
        "ptb": ptb.ptb,
        "characters": tokenisers.characters,
    }
    return by_name[scheme](texts)


class Corpus:
    """Texts in the order of the items: an item's references, then each system's output for it.

    Attributes:
        first: (items + 1,) the number of each item's first text.
        outputs: (systems, items) the numbers of the outputs.
        references: the numbers of all references, in order.
        owners: for each of those, its item.
        first_reference: (items,) where each item starts in `references`, as `ufunc.reduceat` wants it.
    """

    def __init__(self, references: Sequence[Sequence[str]], systems: Sequence[Sequence[str]], scheme: Scheme) -> None:
        items = zip(references, *systems, strict=True)
        self.texts = tokenise([text for own, *outputs in items for text in (*own, *outputs)], scheme)
        self.lengths = self.texts.lengths
        self.references_per_item = sizes = np.array([len(own) for own in references], np.int64)
        self.first = np.append(0, np.cumsum(sizes + len(systems)))
        self.outputs = self.first[:-1] + sizes + np.arange(len(systems))[:, None]
        self.owners = np.repeat(np.arange(len(sizes)), sizes)
        self.references = np.arange(len(self.owners)) + self.owners * len(systems)
        self.first_reference = np.cumsum(sizes) - sizes

    @cached_property
    def ngrams(self) -> NgramTable:
        from nlgbench.metrics.ngrams import NgramTable

        return NgramTable(self)

    def ngram_totals(self, texts: Positions, orders: int) -> Array:
        """(..., orders): how many n-grams each of these texts has."""
        return np.maximum(self.lengths[texts][..., None] - np.arange(orders), 0).astype(np.float64)

    def of_best_reference(self, counts: Array, scores: Array) -> Array:
        """(systems, items, counts) from (systems, references, counts): each item's first with its highest score."""
        highest = np.maximum.reduceat(scores, self.first_reference, axis=1)[:, self.owners]
        rows = np.where(scores == highest, np.arange(len(self.owners)), len(self.owners))
        return np.take_along_axis(counts, np.minimum.reduceat(rows, self.first_reference, axis=1)[..., None], axis=1)


class TokenMetric(Metric):
    """A built-in metric on tokens: the test set's own where they are final, or else those of the official tool."""

    tasks = ()
    official_tokens: ClassVar[Scheme] = "13a"
    variant: ClassVar[str] = ""

    @property
    def scheme(self) -> Scheme:
        return "none" if self.test_set.tokenised else self.official_tokens

    @property
    def signature(self) -> str:
        case = "kept" if self.test_set.tokenised else "lower"
        return f"{self.variant}|tok:{self.scheme}|case:{case}".removeprefix("|")


class OverlapMetric(TokenMetric, CountMetric):
    """Compares outputs with references, for all systems in one pass."""

    def __init__(self, test_set: TestSet) -> None:
        super().__init__(test_set)
        if not test_set.references or not all(test_set.references):
            raise Inapplicable(f"{self.name} needs at least one reference for every item")

    def counts(self, outputs: Sequence[str]) -> Array:
        return self.counts_of_all([outputs])[0]

    def counts_of_all(self, systems: Sequence[Sequence[str]]) -> list[Array]:
        return list(self.count(self.corpus(systems))) if systems else []

    def count(self, corpus: Corpus) -> Array:
        """An array (systems, items, counts)."""
        raise NotImplementedError

    def corpus(self, systems: Sequence[Sequence[str]]) -> Corpus:
        """The corpus that the metric before used, if that had the same outputs and tokens."""
        latest, outputs = self.test_set.shared(_latest), [tuple(texts) for texts in systems]
        if self.scheme not in latest or latest[self.scheme][0] != outputs:
            latest[self.scheme] = outputs, Corpus(self.test_set.references, systems, self.scheme)
        return latest[self.scheme][1]


class MeanOverlapMetric(OverlapMetric):
    """The mean of a score for each item."""

    def item_scores(self, corpus: Corpus) -> Array:
        """An array (systems, items)."""
        raise NotImplementedError

    def count(self, corpus: Corpus) -> Array:
        return np.dstack([self.item_scores(corpus), np.ones(corpus.outputs.shape)])

    def score(self, totals: Array) -> Array:
        return ratio(totals[..., 0], totals[..., 1])


def _latest(test_set: TestSet) -> dict[Scheme, tuple[list[tuple[str, ...]], Corpus]]:
    return {}
