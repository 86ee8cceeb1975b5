"""lstm-copy against a plain search of every way in which its steps can write a text."""

from math import exp

import numpy as np
import pytest
import torch

from nlgbench import Example, Input, Progress, Task
from nlgbench_plugins.lstm_copy import CopySettings, LstmCopy
from nlgbench_plugins.neural import END, START, Trained, copying

INPUTS = ["ab (abc) c ab", "xy", ""]
TEXTS = ("abc ab", "c ab c abc", "xyz", "d")


def untrained(**changes):
    examples = [Example(Input(text, text, {}), TEXTS) for text in INPUTS]
    config = CopySettings(merges=2, embedding=6, units=8, encoder_units=4, dropout=0.0, max_length=30, **changes)
    trained = Trained.new(LstmCopy, examples, config, Task(), 0)
    trained.model.gate.bias.data.fill_(-5)  # copying is then about as likely as spelling a word out
    trained.model.merge.reset_parameters()
    trained.model.double()
    return trained, examples


def every_way(model, state, last, rest):
    """The probability that the model's steps write exactly the ids in `rest`."""
    if not rest:
        return 1.0
    logits, state = model.step(torch.tensor([last]), state)
    written = model.resolve(torch.arange(logits.shape[1])[None], state["ids"])[0]
    chances = logits[0].exp()
    choices = [choice for choice in (written == rest[0]).nonzero()[:, 0].tolist() if chances[choice] > 0]
    return sum(chances[choice] * every_way(model, state, choice, rest[1:]) for choice in choices)


def test_the_likelihood_and_its_gradient_are_those_of_the_sum_over_all_ways_of_writing_a_text(monkeypatch):
    trained, examples = untrained(copy_bonus=0.0)
    model, corpus, keep_whole = trained.model, trained.corpus(examples), copying.keep_whole
    # Only generation forbids a word to go on after a copy.
    monkeypatch.setattr(copying, "keep_whole", lambda logits, *rest: keep_whole(logits, *rest[:2], logits.shape[1]))
    alone = [corpus.take(np.array([row])) for row in range(len(corpus))]
    ways = [every_way(model, model.encode(each.source), START, each.target.ids[0, 1:].tolist()) for each in alone]
    expected, batch = torch.stack(ways).log(), corpus.take(np.arange(len(corpus)))
    torch.testing.assert_close(model.score(batch), expected)
    weights = list(model.parameters())
    ours, right = (torch.autograd.grad(total, weights) for total in (model.loss(batch)[0], -expected.sum()))
    torch.testing.assert_close(ours, right)


def test_a_steps_choices_sum_to_one():
    trained, examples = untrained(copy_bonus=0.0)
    state = trained.model.encode(trained.corpus(examples).take(np.array([0, 4, 8])).source)
    logits, _ = trained.model.step(torch.full((3,), START), state)
    assert list(map(exp, logits.logsumexp(1).tolist())) == pytest.approx([1, 1, 1])


@pytest.mark.parametrize("search", [{"temperature": 1.0}, {"beam": 3}])
def test_with_a_large_bonus_every_word_is_copied_once_and_whole(search):
    trained, _ = untrained(copy_bonus=50.0, **search)
    trained.model.output.bias.data[END] = 20
    trained.model.output.bias.data[trained.sizes.word_starts :] = 25  # it would rather go on with a word than end
    inputs = [Input(str(number), "Ærø 1964 Ærø Москва Ær", {}) for number in range(4)]
    for text in trained.generate(inputs, 1, Progress()):
        assert sorted(text.split()) in (["1964", "Ærø", "Москва"], ["1964", "Ær", "Ærø", "Москва"])
