"""ROUGE-L (Lin 2004), as the COCO scorer computes it."""

from array import array
from itertools import pairwise

import numpy as np

from nlgbench.api.metric import Array
from nlgbench.metrics.overlap import MeanOverlapMetric
from nlgbench.metrics.segments import Segments

_BETA = 1.2


class RougeL(MeanOverlapMetric):
    name = "rouge_l"
    label = "ROUGE-L"
    description = "The longest sequence of words that a reference has in the same order, as an F-score from 0 to 100."
    bounds = (0, 100)
    official_tokens = "ptb"
    variant = f"variant:coco|beta:{_BETA}"

    def item_scores(self, segments: Segments) -> Array:
        from rapidfuzz.distance import LCSseq
        from rapidfuzz.process import cdist

        tokens = array("i", segments.texts.tokens.tobytes())
        texts = [tokens[start : stop - 1] for start, stop in pairwise(segments.texts.starts.tolist())]
        systems = len(segments.outputs)
        common = np.hstack(  # (systems, references)
            [
                cdist(texts[stop - systems : stop], texts[start : stop - systems], scorer=LCSseq.similarity)
                for start, stop in pairwise(segments.first.tolist())
            ]
        )
        lengths = np.maximum(segments.lengths, 1)
        # The two may come from different references.
        precision = np.maximum.reduceat(common, segments.first_reference, axis=1) / lengths[segments.outputs]
        recall = np.maximum.reduceat(common / lengths[segments.references], segments.first_reference, axis=1)
        return 100 * (1 + _BETA**2) * precision * recall / np.where(recall > 0, recall + _BETA**2 * precision, 1)
