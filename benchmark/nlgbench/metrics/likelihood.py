"""How likely a system finds the references, and how much of that it owes to the input."""

from collections.abc import Sequence
from math import isclose

import numpy as np

from nlgbench.api.data import Example
from nlgbench.api.hashing import item_seed
from nlgbench.api.metric import Array, LikelihoodMetric, Likelihoods, ratio

#: Log-probabilities this close differ only because floating-point sums depend on the batch.
_ROUNDING = 1e-5
#: Items differ far more than one item's references, so further references cost much time and hardly narrow an interval.
MOST_REFERENCES = 4096


def sampled_references(example: Example, items: int) -> list[str]:
    """Those that likelihoods are measured on, in a set of so many items. They are the same for every system."""
    return sorted(example.references, key=lambda text: item_seed(0, text))[: max(1, MOST_REFERENCES // items)]


class Bits(LikelihoodMetric):
    """Counts: the bits of an item's references, their ends included, and their characters."""

    name = "bits"
    label = "Bits/char"
    description = "The bits that the system needs for each character of the references, given the input."
    direction = "lower"
    decimals = 3
    bounds = (0.0, None)
    signature = f"unit:bits|per:character|sample:{MOST_REFERENCES}"

    def counts_of_likelihoods(self, likelihoods: Likelihoods) -> Array:
        items = zip(likelihoods.own, likelihoods.references, strict=True)
        return np.array([(-sum(own) / np.log(2), sum(map(len, references))) for own, references in items])

    def score(self, totals: Array) -> Array:
        return ratio(totals[..., 0], totals[..., 1])


class InputGain(LikelihoodMetric):
    """Counts: the nats that an item's references gain, and their number."""

    name = "input_gain"
    label = "Input gain"
    description = (
        "How much likelier the system finds a reference with its own input than with another's, in nats a text. "
        "A system that ignores its input gains 0."
    )
    chance = 0.0
    signature = f"unit:nats|per:text|other:next-cluster|sample:{MOST_REFERENCES}"

    def counts_of_likelihoods(self, likelihoods: Likelihoods) -> Array:
        items = zip(likelihoods.own, likelihoods.swapped, strict=True)
        return np.array([(_gain(own, swapped), len(own)) for own, swapped in items])

    def score(self, totals: Array) -> Array:
        return ratio(totals[..., 0], totals[..., 1])


def _gain(own: Sequence[float], swapped: Sequence[float]) -> float:
    pairs = zip(own, swapped, strict=True)
    return sum((mine - other for mine, other in pairs if not isclose(mine, other, rel_tol=_ROUNDING)), 0.0)
