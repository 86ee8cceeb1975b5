"""TER (Snover et al. 2006), with sacrebleu's search for the edits."""

from itertools import pairwise

import numpy as np

from nlgbench.api.metric import Array
from nlgbench.metrics.overlap import OverlapMetric
from nlgbench.metrics.segments import Segments

# The search is in Python, and takes about 10 ms for a pair of sentences.
_PAIRS_FOR_A_PROCESS = 500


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
        from joblib import Parallel, delayed
        from numba import config

        texts, systems = segments.texts.strings(), len(segments.outputs)
        items = [texts[start:stop] for start, stop in pairwise(segments.first)]
        jobs = min(config.NUMBA_NUM_THREADS, 1 + systems * len(segments.references) // _PAIRS_FOR_A_PROCESS)
        counts = Parallel(jobs)(delayed(_count_item)(own[-systems:], own[:-systems]) for own in items)
        return np.array(counts, np.float64).swapaxes(0, 1)

    def score(self, totals: Array) -> Array:
        edits, words = totals[..., 0], totals[..., 1]
        return 100 * np.where(words > 0, edits / np.where(words > 0, words, 1), edits > 0)


def _count_item(outputs: list[str], references: list[str]) -> list[tuple[float, float]]:
    from sacrebleu.metrics import TER

    found = {output: TER(case_sensitive=True).sentence_score(output, references) for output in set(outputs)}
    return [(found[output].num_edits, found[output].ref_length) for output in outputs]
