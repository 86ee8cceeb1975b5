"""NIST (Doddington 2002), as mteval-v13a.pl computes it."""

from collections.abc import Iterator

import numpy as np

from nlgbench.api.metric import Array
from nlgbench.metrics.overlap import OverlapMetric
from nlgbench.metrics.segments import Segments

# The brevity penalty is 0.5 where the outputs have two thirds of the references' length.
_BETA = np.log(0.5) / np.log(1.5) ** 2


class Nist(OverlapMetric):
    """Counts: each order's matched information, each order's n-grams, reference tokens, references, and 1."""

    name = "nist"
    label = "NIST"
    description = "Runs of one to five words that a reference also has, in bits: rarer ones count for more."
    bounds = (0, None)
    decimals = 3
    order = 5
    variant = "order:5"

    def count(self, segments: Segments) -> Array:
        information = list(_matched_information(segments, self.order))
        tokens = np.add.reduceat(segments.lengths[segments.references], segments.first_reference)
        sizes = [np.broadcast_to(size, segments.outputs.shape) for size in (tokens, segments.references_per_item, 1)]
        return np.dstack([*information, segments.ngram_totals(segments.outputs, self.order), *sizes])

    def score(self, totals: Array) -> Array:
        information, ngrams = totals[..., : self.order], totals[..., self.order : -3]
        tokens, references, items = np.moveaxis(totals[..., -3:], -1, 0)
        with np.errstate(divide="ignore", invalid="ignore"):
            shortness = np.log(np.fmin(1, ngrams[..., 0] / (tokens * items / references)))
        return (information / np.maximum(ngrams, 1)).sum(axis=-1) * np.exp(_BETA * shortness**2)


class Nist4(Nist):
    name = "nist4"
    label = "NIST-4"
    description = "Runs of one to four words that a reference also has, in bits: rarer ones count for more."
    order = 4
    variant = "order:4"


class Nist1(Nist):
    name = "nist1"
    label = "NIST-1"
    description = "Single words that a reference also has, in bits: rarer ones count for more."
    order = 1
    variant = "order:1"


def _matched_information(segments: Segments, orders: int) -> Iterator[Array]:
    """For each order, (systems, items): how many bits the matches' last tokens carry, given the tokens before."""
    from nlgbench.metrics.ngrams import numbered

    texts, total = segments.texts, segments.lengths[segments.references].sum()
    contexts = np.full(len(texts.tokens), total)
    matched = np.zeros(len(texts.tokens), np.uint8)
    segments.clipped_matches(orders, matched)
    for order, numbers in enumerate(numbered(texts, orders)):
        if order == 1 and "0" in texts.vocabulary:
            # To Perl the context "0" is false, so mteval takes it for the empty context.
            contexts[texts.tokens == texts.vocabulary.index("0")] = total
        counts = np.bincount(numbers[segments.in_reference] + 1, minlength=len(numbers) + 1)[numbers + 1]
        matches = np.flatnonzero(matched & 1 << order)
        owners = np.repeat(np.arange(len(segments.lengths)), np.diff(np.searchsorted(matches, texts.starts)))
        yield np.bincount(owners, np.log2(contexts[matches] / counts[matches]), len(segments.lengths))[segments.outputs]
        contexts = counts
