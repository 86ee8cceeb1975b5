"""Cost-sensitive AROW (Crammer, Kulesza and Dredze 2013), over hashed binary features.

A feature is hashed to a row of one long array, and its weight for a label lies at row + label. Rows overlap, as hashed
features do, and scoring all the labels reads memory in order.
"""

from typing import NamedTuple

import numpy as np

from nlgbench import compiled
from nlgbench_plugins.lols.lexicon import Floats, Integers

FORBIDDEN = -np.inf


class Choice(NamedTuple):
    """Room for one decision."""

    rows: Integers  # (features,) those of the state, which every label has
    own: Integers  # (labels,) one more row for each label, or -1 where the label is forbidden
    scores: Floats  # (labels,)


class Learner(NamedTuple):
    weights: Floats
    variances: Floats
    #: Becomes the mean of `weights` over a round, since each change is added in proportion to how long it will stand.
    mean: Floats
    regularisation: float


@compiled()
def predict(weights: Floats, choice: Choice, features: int, labels: int) -> int:
    """Fill in the scores, and give the best label."""
    scores = choice.scores
    for label in range(labels):
        scores[label] = weights[choice.own[label] + label] if choice.own[label] >= 0 else FORBIDDEN
    for feature in range(features):
        row = weights[choice.rows[feature] :]
        for label in range(labels):
            scores[label] += row[label]
    best = 0
    for label in range(labels):
        if scores[label] > scores[best]:
            best = label
    return best


@compiled()
def update(learner: Learner, choice: Choice, features: int, good: int, bad: int, cost: float, left: float) -> None:
    """Move from the label `bad` towards `good`, which costs `cost` less. `left` is the round's share to come."""
    weights, variances, mean, confidence = learner
    shortfall = choice.scores[bad] - choice.scores[good] + cost**0.5
    if shortfall <= 0:
        return
    for label in (good, bad):
        for feature in range(features + 1):
            confidence += variances[label + (choice.rows[feature] if feature < features else choice.own[label])]
    step = shortfall / confidence
    for label in (good, bad):
        for feature in range(features + 1):
            at = label + (choice.rows[feature] if feature < features else choice.own[label])
            weights[at] += step * variances[at]
            choice.scores[label] += step * variances[at]
            mean[at] += step * variances[at] * left
            variances[at] -= variances[at] ** 2 / confidence
        step = -step
