"""BLEU as the 2020 challenge's scorer gave it, for comparing with published figures."""

from collections.abc import Sequence

import numpy as np

from nlgbench import Array, Metric, hookimpl
from nlgbench.metrics.bleu import Bleu

_REFERENCE_FILES = 5


class ChallengeBleu(Bleu):
    """The scorer reads a file for each reference, and takes an empty line in one for a reference of no words.

    An output of up to half the length of its references is nearest to that one, and escapes the brevity penalty.
    """

    name = "bleu_webnlg"
    label = "BLEU (2020)"
    description = "BLEU as the WebNLG 2020 challenge published it, which does not penalise very short outputs."
    direction = "descriptive"
    variant = f"{Bleu.variant}|padded-references:{_REFERENCE_FILES}"

    def counts_of_all(self, systems: Sequence[Sequence[str]]) -> list[Array]:
        padded = np.array([len(references) < _REFERENCE_FILES for references in self.test_set.references])
        every = super().counts_of_all(systems)
        for counts in every:
            length, nearest = counts[:, self.order], counts[:, -1]
            nearest[padded & (2 * length <= nearest)] = 0
        return every


@hookimpl
def metrics() -> list[type[Metric]]:
    return [ChallengeBleu]
