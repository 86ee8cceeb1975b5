from math import log

import numpy as np
import pytest

from nlgbench import Entrant, Input, Likelihoods, TestSet
from nlgbench.formats import render
from nlgbench.metrics.likelihood import Bits, InputGain
from nlgbench.statistics import Measured, compare


def items(references):
    return TestSet([Input(str(item), "", {}) for item in range(len(references))], references)


def counts(metric, own, swapped):
    return metric.counts_of_likelihoods(Likelihoods(metric.test_set.references, own, swapped))


def score(metric, own, swapped):
    return metric.score(counts(metric, own, swapped).sum(axis=0))


def test_bits_are_those_of_all_references_over_all_their_characters():
    # Seven letters and the end, all equally likely: three bits for each character, and three to stop.
    references = [["abc", "g"], ["défacd"]]
    own = [[(len(text) + 1) * log(1 / 8) for text in texts] for texts in references]
    assert score(Bits(items(references)), own, own) == pytest.approx((12 + 6 + 21) / 10)


def test_the_gain_is_the_mean_over_texts_in_nats():
    own, swapped = [[-10.0, -20.0], [-5.0]], [[-13.0, -19.0], [-9.0]]
    assert score(InputGain(items([["a", "b"], ["c"]])), own, swapped) == pytest.approx((3 - 1 + 4) / 3)


def test_a_blind_system_gains_exactly_nothing_even_where_batches_round_differently():
    random = np.random.default_rng(0)
    own = random.uniform(-400, -50, (30, 2))
    swapped = {"blind": own * (1 + 2e-7), "reader": own - random.normal(2, 1, own.shape)}
    metric = InputGain(items([["a", "b"]] * 30))
    rows = [Measured(Entrant(name), {metric.name: [counts(metric, own, other)] * 3}) for name, other in swapped.items()]
    board = compare([metric], [*rows, Measured(Entrant("no hook"), {})], list(map(str, range(30))), primary=metric.name)
    blind = board.systems["blind"][metric.name]
    assert (blind.low, blind.score, blind.high, blind.p_chance) == (0, 0, 0, 1)
    assert "±0.00" not in render([board], "table")
    assert board.notes[-1].startswith("Only reader gains significantly from the input")
    assert board.notes[-1].endswith("Systems that give no probabilities are not tested.")
