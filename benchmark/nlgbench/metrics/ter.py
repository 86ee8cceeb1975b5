"""TER (Snover et al. 2006), with sacrebleu's search for the edits."""

import numpy as np

from nlgbench.api.metric import Array
from nlgbench.metrics.overlap import OverlapMetric
from nlgbench.metrics.segments import Segments


class Ter(OverlapMetric):
    """Counts: the fewest edits that give one of the references, and the references' mean length."""

    name = "ter"
    label = "TER"
    description = "The edits that turn an output into its nearest reference, for every 100 words of reference."
    bounds = (0, None)
    direction = "lower"
    official_tokens = "none"
    variant = "variant:tercom"

    def count(self, segments: Segments) -> Array:
        from sacrebleu.metrics import TER

        scorer, texts = TER(case_sensitive=True), segments.texts.strings()
        counts = np.empty((*segments.outputs.shape, 2))
        for item, outputs in enumerate(segments.outputs.T):
            references, own = texts[segments.first[item] : outputs[0]], [texts[output] for output in outputs]
            found = {text: scorer.sentence_score(text, references) for text in set(own)}
            counts[:, item] = [(found[text].num_edits, found[text].ref_length) for text in own]
        return counts

    def score(self, totals: Array) -> Array:
        edits, words = totals[..., 0], totals[..., 1]
        return 100 * np.where(words > 0, edits / np.where(words > 0, words, 1), edits > 0)
