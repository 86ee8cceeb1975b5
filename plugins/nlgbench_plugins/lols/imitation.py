"""Learning from one example: supervised, and by Locally Optimal Learning to Search (Chang et al. 2015)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nlgbench import compiled
from nlgbench_plugins.lols.arow import FORBIDDEN, Choice, Learner, update
from nlgbench_plugins.lols.corpus import Instance, References
from nlgbench_plugins.lols.expert import finish
from nlgbench_plugins.lols.lexicon import END, Floats, Integers, Tables
from nlgbench_plugins.lols.loss import Target, loss
from nlgbench_plugins.lols.policy import complete, count_slots, current_span, decide, expresses


class Search(NamedTuple):
    """Room for one step's alternatives."""

    trial: Integers  # an action sequence
    choice: Choice  # for the decisions inside a roll-out
    labels: Integers  # (explore + 1,) those tried
    costs: NDArray[np.float64]  # (explore + 1,)


@compiled()
def follow(tables: Tables, references: References, index: int, learner: Learner, choice: Choice, left: float) -> int:
    """Learn each action of a reference, with a cost of 1 for any other. Gives the number of mistakes."""
    actions = references.actions[references.starts[index] : references.starts[index + 1]]
    mistakes = 0
    for step in range(len(actions)):
        classifier, features, best = decide(tables, learner.weights, references.meanings[index], actions, step, choice)
        right = tables.labels[classifier, actions[step]]
        mistakes += right != best
        if right != best and right >= 0 and choice.own[right] >= 0:
            update(learner, choice, features, right, best, 1.0, left)
    return mistakes


@compiled()
def explore(
    tables: Tables,
    references: References,
    instance: Instance,
    target: Target,
    weights: Floats,
    actions: Integers,
    step: int,
    classifier: int,
    scores: Floats,
    by_expert: bool,
    search: Search,
) -> int:
    """Cost the alternatives at one step, into `search`, and give their number.

    Exploration is targeted (§3.2): the best-scoring actions, in order, then the expert's. Each is rolled out to a whole
    text, and costs what its loss exceeds the lowest by. To end a span before its value is expressed has a loss of 1.
    """
    trial, choice, labels, costs = search
    for at in range(step):
        trial[at] = actions[at]
    advised = tables.labels[classifier, finish(tables, references, instance, target, trial, step)[1]]
    tried = 0
    while tried < len(labels) - 1:
        best = -1
        for label in range(tables.sizes[classifier]):
            if scores[label] > (scores[best] if best >= 0 else FORBIDDEN):
                new = True
                for earlier in range(tried):
                    new &= labels[earlier] != label
                best = label if new else best
        if best < 0:
            break
        labels[tried], tried, advised = best, tried + 1, -1 if best == advised else advised
    if advised >= 0 and scores[advised] > FORBIDDEN:
        labels[tried], tried = advised, tried + 1
    start = current_span(actions, count_slots(instance.meaning), step)[1]
    unsaid = not expresses(tables.phrases, instance.meaning[classifier], actions, start, step)
    lowest = 1.0
    for index in range(tried):
        trial[step] = tables.actions[classifier, labels[index]]
        if trial[step] == END and unsaid:
            costs[index] = 1.0
        elif by_expert:
            costs[index] = finish(tables, references, instance, target, trial, step + 1)[0]
        else:
            length = complete(tables, weights, instance.meaning, trial, step + 1, choice)
            costs[index] = loss(tables, target, instance.meaning, trial, length)
        lowest = min(lowest, costs[index])
    for index in range(tried):
        costs[index] -= lowest
    return tried


@compiled()
def imitate(
    tables: Tables,
    references: References,
    instance: Instance,
    target: Target,
    learner: Learner,
    actions: Integers,
    by_expert: NDArray[np.bool_],
    choice: Choice,
    search: Search,
    left: float,
) -> float:
    """Roll in with the learnt policy, and at each step learn from the alternatives. Gives the roll-in's loss.

    The predicted action is set against each alternative, whichever is the cheaper. Moving only towards the cheapest
    would reward actions for being lucky, since one roll-out is a noisy measure.
    """
    meaning, weights = instance.meaning, learner.weights
    length = complete(tables, weights, meaning, actions, np.int64(0), choice)
    for step in range(length):
        classifier, features, best = decide(tables, weights, meaning, actions, step, choice)
        expert, scores = by_expert[step], choice.scores
        tried = explore(
            tables, references, instance, target, weights, actions, step, classifier, scores, expert, search
        )
        for other in range(1, tried):
            gain = search.costs[0] - search.costs[other]
            if gain > 0:
                update(learner, choice, features, search.labels[other], best, gain, left)
            elif gain < 0:
                update(learner, choice, features, best, search.labels[other], -gain, left)
    return loss(tables, target, meaning, actions, length)
