"""NIST (Doddington 2002), as mteval-v13a.pl computes it."""

import numpy as np

from nlgbench.api.metric import Array
from nlgbench.metrics.corpus import Corpus, OverlapMetric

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

    def count(self, corpus: Corpus) -> Array:
        table = corpus.ngrams
        information = [table.by_output(table.matches[n], table.information[n]) for n in range(self.order)]
        tokens = np.add.reduceat(corpus.lengths[corpus.references], corpus.first_reference)
        sizes = [np.broadcast_to(size, corpus.outputs.shape) for size in (tokens, corpus.references_per_item, 1)]
        return np.dstack([*information, corpus.ngram_totals(corpus.outputs, self.order), *sizes])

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
