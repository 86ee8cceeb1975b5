"""ROUGE (Lin 2004): ROUGE-L as the COCO scorer computes it, and the others as Google's rouge-score does."""

from dataclasses import replace
from functools import cached_property
from typing import ClassVar

import numpy as np

from nlgbench.api.metric import Array
from nlgbench.metrics.overlap import MeanOverlapMetric
from nlgbench.metrics.segments import Segments
from nlgbench.text.tokenising import Tokenising

_BETA = 1.2


class RougeL(MeanOverlapMetric):
    name = "rouge_l"
    label = "ROUGE-L"
    description = "The longest sequence of words that a reference has in the same order, as an F-score from 0 to 100."
    bounds = (0, 100)
    official_tokens = "ptb"
    variant = f"variant:coco|beta:{_BETA}"

    def item_scores(self, segments: Segments) -> Array:
        common, lengths = segments.common_subsequences(), np.maximum(segments.lengths, 1)
        # The two may come from different references.
        precision = np.maximum.reduceat(common, segments.first_reference, axis=1) / lengths[segments.outputs]
        recall = np.maximum.reduceat(common / lengths[segments.references], segments.first_reference, axis=1)
        return 100 * (1 + _BETA**2) * precision * recall / np.where(recall > 0, recall + _BETA**2 * precision, 1)


class Rouge1(MeanOverlapMetric):
    """F1 against each item's best reference."""

    name = "rouge1"
    label = "ROUGE-1"
    description = "Words shared with the best reference, as an F-score from 0 to 100."
    bounds = (0, 100)
    official_tokens = "rouge"
    variant = "variant:rouge-score|order:1"
    order = 1
    stem: ClassVar[bool] = False

    @cached_property
    def tokenise(self) -> Tokenising:
        # Only ROUGE-Lsum needs the lines, but this way all three share one tokenising.
        return replace(super().tokenise, stem=self.stem, lines=True)

    @property
    def signature(self) -> str:
        return f"{self.variant}|stem:{'porter' if self.stem else 'no'}|{self.tokenise.signature}"

    def item_scores(self, segments: Segments) -> Array:
        sizes = np.maximum(segments.lengths - self.order + 1, 0)
        both = sizes[segments.outputs[:, segments.owners]] + sizes[segments.references]
        return np.maximum.reduceat(200 * self.matches(segments) / np.maximum(both, 1), segments.first_reference, axis=1)

    def matches(self, segments: Segments) -> Array:
        """An array (systems, references)."""
        return segments.word_and_bigram_matches[..., self.order - 1]


class Rouge2(Rouge1):
    name = "rouge2"
    label = "ROUGE-2"
    description = "Pairs of neighbouring words shared with the best reference, as an F-score from 0 to 100."
    variant = "variant:rouge-score|order:2"
    order = 2


class RougeLsum(Rouge1):
    name = "rouge_lsum"
    label = "ROUGE-Lsum"
    description = "Words that the best reference has in the same order, line by line, as an F-score from 0 to 100."
    variant = "variant:rouge-score|sentences:lines"

    @property
    def note(self) -> str:
        has_lines = any("\n" in text for own in self.test_set.references for text in own)
        return super().note or (
            "" if has_lines else "No reference has a line break, so each counts as one sentence in ROUGE-Lsum."
        )

    def matches(self, segments: Segments) -> Array:
        return segments.common_subsequences()


class Rouge1Stem(Rouge1):
    name = "rouge1_stem"
    label = "ROUGE-1 (stems)"
    description = "For English only: word stems shared with the best reference, as an F-score from 0 to 100."
    stem = english_only = True


class Rouge2Stem(Rouge2):
    name = "rouge2_stem"
    label = "ROUGE-2 (stems)"
    description = "For English only: pairs of word stems shared with the best reference, as an F-score from 0 to 100."
    stem = english_only = True


class RougeLsumStem(RougeLsum):
    name = "rouge_lsum_stem"
    label = "ROUGE-Lsum (stems)"
    description = "For English only: stems in the best reference's order, line by line, as an F-score from 0 to 100."
    stem = english_only = True
