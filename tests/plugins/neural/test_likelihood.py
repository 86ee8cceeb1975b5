from dataclasses import replace
from itertools import product
from math import exp, log

import pytest
import torch
from torch import nn

from nlgbench import Example, Input, Progress, Task
from nlgbench_plugins.neural import END, UNKNOWN, Generator, Settings, Trained

INPUT = Input("1", "", {})


class Unigrams(Generator):
    def __init__(self, config, sizes):
        super().__init__()
        self.output = nn.Linear(1, sizes.target)

    def encode(self, source):
        return {}

    def decode(self, words, state):
        return self.output.weight.new_zeros(*words.shape, 1), state


@pytest.fixture
def score():
    """The vocabulary is two of the 257 subwords, a space and "a". The other 255 share UNKNOWN's tenth."""
    task = Task()
    task.tokenised = True
    trained = Trained.new(Unigrams, [Example(INPUT, ("a",))], Settings(merges=0, max_length=2), task, 0)
    space, letter = trained.lexicon.target_ids("a")
    chances = torch.zeros(6)
    chances[[UNKNOWN, END, space, letter]] = torch.tensor([0.1, 0.4, 0.2, 0.3])
    trained.model.output.bias.data = chances.log()
    return lambda *texts: trained.log_probabilities([Example(INPUT, texts)], Progress())[0]


@pytest.mark.parametrize(
    ("text", "chance"),
    [
        ("", 0.4),
        ("aa a", 0.2 * 0.3 * 0.3 * 0.2 * 0.3 * 0.4),
        ("b", 0.2 * 0.1 / 255 * 0.4),
        ("aé", 0.2 * 0.3 * (0.1 / 255) ** 2 * 0.4),
        ("<num>", 0.1 / 255 * 0.4),
        ("a\na", (0.2 * 0.3) ** 2 * 0.4 * 1e-9 / 30**4),
    ],
    ids=["empty", "beyond max_length", "unseen subword", "two unseen bytes", "unseen whole token", "line break"],
)
def test_a_texts_log_probability_is_that_worked_by_hand(score, text, chance):
    assert score(text) == pytest.approx([log(chance)])


def test_strings_that_have_the_same_ids_share_their_probability(score):
    unseen = [chr(code) for code in range(33, 127) if chr(code) != "a"]
    assert sum(map(exp, score(*unseen))) == pytest.approx(0.2 * 0.1 * 0.4 * len(unseen) / 255)
    spaced = [before + "a" + after for before, after in product(["", " ", "\n", "\t "], repeat=2)]
    assert sum(map(exp, score(*spaced))) == pytest.approx(0.2 * 0.3 * 0.4)


def test_every_system_has_a_likelihood_and_only_the_baselines_is_exactly_the_same_for_any_description(trained):
    own = [Example(example.input, (*example.references, "süß 😀")) for example in trained.dev_set]
    swapped = [
        replace(example, input=replace(example.input, fields={**example.input.fields, "keywords": "cherry pint"}))
        for example in own
    ]
    first, second = trained.log_probabilities(own), trained.log_probabilities(swapped)
    assert [len(each) for each in first] == [4] * len(own)
    assert all(-1000 < value < 0 for each in first for value in each)
    assert (first == second) == (trained.name in ("product_id", "rating_only"))
