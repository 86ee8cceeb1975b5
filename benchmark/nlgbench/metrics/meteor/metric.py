"""The metric as plugins see it."""

import numpy as np

from nlgbench.api.metric import Array
from nlgbench.metrics.meteor.formula import formula
from nlgbench.metrics.overlap import OverlapMetric
from nlgbench.metrics.segments import Segments


class Meteor(OverlapMetric):
    """Counts, against each item's best reference.

    They are the weight matched and the whole weight of the output, the same of the reference, the chunks, and the
    matched words of both sides together.
    """

    name = "meteor"
    label = "METEOR"
    description = "For English only: words, stems, synonyms and paraphrases shared with a reference, from 0 to 100."
    bounds = (0, 100)
    official_tokens = "ptb"
    english_only = True
    variant = "version:1.5|stages:exact+stem+synonym+paraphrase"

    @property
    def lower(self) -> bool:
        """METEOR's tables are in lower case, so it keeps the case only of final tokens."""
        return super().lower or not self.test_set.tokenised or self.test_set.tokeniser is not None

    def count(self, segments: Segments) -> Array:
        from nlgbench.metrics.meteor.counting import count_pairs
        from nlgbench.metrics.meteor.normalising import normalise

        pairs = count_pairs(segments, normalise(segments.texts) if self.tokenise.name == "ptb" else segments.texts)
        return segments.of_best_reference(pairs, self.score(pairs))

    def score(self, totals: Array) -> Array:
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.where(totals[..., -1] > 0, formula(*np.moveaxis(totals, -1, 0)), 0.0)
