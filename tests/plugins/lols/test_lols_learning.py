"""AROW, the loss and roll-outs, against cases worked by hand."""

from statistics import harmonic_mean

import numpy as np
import pytest
from sacrebleu import sentence_bleu

from nlgbench_plugins.lols.alignment import Span
from nlgbench_plugins.lols.arow import Choice, Learner, predict, update
from nlgbench_plugins.lols.corpus import Instance, collect, number
from nlgbench_plugins.lols.expert import finish
from nlgbench_plugins.lols.imitation import Search, explore, follow
from nlgbench_plugins.lols.lexicon import END, LONGEST_SPAN
from nlgbench_plugins.lols.loss import loss, new_target
from nlgbench_plugins.lols.policy import complete, decide, new_choice

SLOTS = {"name": "X-name", "eatType": "pub"}


class Case:
    """One input, whose references are written with a bar between the name's words and the type's."""

    def __init__(self, *texts):
        aligned = [
            (
                SLOTS,
                [
                    Span(a, tuple(span.split()), (SLOTS[a].lower(),))
                    for a, span in zip(SLOTS, t.split("|"), strict=True)
                ],
            )
            for t in texts
        ]
        self.lexicon = collect(aligned)
        self.tables, self.references = self.lexicon.tables, number(self.lexicon, aligned)
        self.meaning = self.lexicon.meaning(SLOTS)
        self.instance, self.target = Instance(self.meaning, 0, len(texts)), new_target(self.references, 0, len(texts))
        self.names = ["|", *self.lexicon.dictionaries, *self.lexicon.words]
        self.weights = np.zeros((1 << 14) + self.tables.actions.shape[1], np.float32)

    def state(self, text):
        actions, numbers = self.lexicon.blank(), [self.names.index(name) for name in text.split()]
        actions[: len(numbers)] = numbers
        return actions, len(numbers)

    def loss(self, text):
        return loss(self.tables, self.target, self.meaning, *self.state(f"name eatType {text} |"))

    def learn(self, index):
        learner = Learner(self.weights, np.ones_like(self.weights), self.weights.copy(), 1.0)
        while follow(self.tables, self.references, index, learner, new_choice(self.tables), 1.0):
            pass

    def costs(self, text, by_expert, explored=20):
        (actions, step), choice = self.state(text), new_choice(self.tables)
        classifier, _, _ = decide(self.tables, self.weights, self.meaning, actions, step, choice)
        labels, costs = np.zeros(explored + 1, np.int64), np.zeros(explored + 1)
        search = Search(self.lexicon.blank(), new_choice(self.tables), labels, costs)
        given = (self.tables, self.references, self.instance, self.target, self.weights)
        tried = explore(*given, actions, step, classifier, choice.scores, by_expert, search)
        return {self.names[self.tables.actions[classifier, labels[at]]]: costs[at] for at in range(tried)}


def two_labels():
    """One feature of the state in row 0, and each label's own in row 2. Label 1 leads by 0.25."""
    weights, variances = np.array([0, 0.25, 0, 0], np.float32), np.array([1, 1, 0.5, 0.5], np.float32)
    choice = Choice(np.array([0]), np.array([2, 2]), np.zeros(2, np.float32))
    assert predict(weights, choice, 1, 2) == 1
    return Learner(weights, variances, weights.copy(), 2.0), choice


def test_an_arow_update_equals_the_one_worked_by_hand():
    learner, choice = two_labels()
    update(learner, choice, 1, 0, 1, 0.25, 0.5)
    # loss = 0.25 − 0 + √0.25 = 0.75; b = 1 / (1.5 + 1.5 + 2) = 0.2; Δw = ±0.15 Σ; ΔΣ = −0.2 Σ²
    assert learner.weights == pytest.approx([0.15, 0.1, 0.075, -0.075])
    assert learner.variances == pytest.approx([0.8, 0.8, 0.45, 0.45])
    assert learner.mean == pytest.approx([0.075, 0.175, 0.0375, -0.0375])  # half the round had the old weights
    assert choice.scores == pytest.approx([0.225, 0.025])


def test_arow_leaves_a_sufficient_margin_alone():
    learner, choice = two_labels()
    update(learner, choice, 1, 1, 0, 0.04, 1.0)  # a lead of 0.25, where √0.04 is asked
    assert (learner.weights.tolist(), learner.variances.tolist()) == ([0, 0.25, 0, 0], [1, 1, 0.5, 0.5])


def test_the_loss_equals_the_one_worked_by_hand():
    case = Case("x-name is | a nice pub .")
    assert case.loss("x-name is | a nice pub .") == pytest.approx(0)
    # Of 5, 4, 3 and 2 n-grams, 5, 3, 1 and 0 match. The reference has 6 words and 18 n-grams.
    bleu = (5 / 5 * 4 / 5 * 2 / 4 * 1 / 3) ** 0.25 * np.exp(1 - 6 / 5)
    assert case.loss("x-name is | a pub .") == pytest.approx(1 - harmonic_mean([bleu, 2 * 9 / (14 + 18), 1]))
    # 5, 3, 2 and 1 match, and one value of two is expressed.
    bleu = (5 / 5 * 4 / 5 * 3 / 4 * 2 / 3) ** 0.25 * np.exp(1 - 6 / 5)
    assert case.loss("x-name is | a nice .") == pytest.approx(1 - harmonic_mean([bleu, 2 * 11 / (14 + 18), 1 / 2]))


@pytest.mark.parametrize("seed", range(20))
def test_the_loss_agrees_with_sacrebleu_and_plain_counting_on_random_texts(seed):
    random = np.random.default_rng(seed)
    *references, text = [
        f"x-name | pub a b {' '.join(random.choice(['a', 'b'], random.integers(9)))}" for _ in range(4)
    ]
    *plain, words = [each.replace("| ", "").split() for each in (*references, text)]

    def grams(words):
        found = [tuple(words[at : at + n]) for n in range(1, 5) for at in range(len(words) - n + 1)]
        return {(gram, found[:at].count(gram)) for at, gram in enumerate(found)}

    bleu = sentence_bleu(" ".join(words), [" ".join(r) for r in plain], "add-k", 1, tokenize="none").score / 100
    rouge = 2 * sum(len(grams(words) & grams(r)) for r in plain) / sum(len(grams(words)) + len(grams(r)) for r in plain)
    assert Case(*references).loss(text) == pytest.approx(1 - harmonic_mean([bleu, rouge, 1]))


def test_expert_roll_outs_cost_what_their_finished_texts_lose():
    case = Case("x-name is | a nice pub .")
    costs = case.costs("name eatType x-name is | a", by_expert=True)
    # After `a nice` the expert follows the reference; after anything else it ends the span. `a pub` matches 4, 2, 1
    # and 0 of its 4, 3, 2 and 1 n-grams.
    bleu = (4 / 4 * 3 / 4 * 2 / 3 * 1 / 2) ** 0.25 * np.exp(1 - 6 / 4)
    assert costs["nice"] == 0
    assert costs["pub"] == pytest.approx(1 - harmonic_mean([bleu, 2 * 7 / (10 + 18), 1]))
    assert costs["."] == pytest.approx(case.loss("x-name is | a ."))
    assert costs["|"] == pytest.approx(1)  # the value is not yet expressed


def test_learnt_roll_outs_finish_as_the_policy_would():
    case = Case("x-name is | a nice pub .", "x-name is | a pub")
    case.learn(0)
    costs = case.costs("name eatType x-name is | a nice pub", by_expert=False)
    assert costs["."] == pytest.approx(
        max(0, case.loss("x-name is | a nice pub .") - case.loss("x-name is | a nice pub"))
    )
    assert costs["|"] == pytest.approx(case.loss("x-name is | a nice pub") - case.loss("x-name is | a nice pub ."))
    assert costs["|"] > 0


def test_a_content_action_costs_what_the_words_after_it_lose():
    case = Case("x-name is | a nice pub .")
    # `a nice pub . x-name is` matches 6, 4, 2 and 1 n-grams.
    bleu = (6 / 6 * 5 / 6 * 3 / 5 * 2 / 4) ** 0.25
    expected = {"name": 0, "eatType": 1 - harmonic_mean([bleu, 2 * 13 / 36, 1])}
    assert case.costs("", by_expert=True) == pytest.approx(expected)


def test_targeted_exploration_tries_the_best_scoring_action_and_the_experts():
    case = Case("x-name is | a nice pub .", "x-name is | a nice pub .", "x-name is | one pub")
    case.learn(2)
    assert list(case.costs("name eatType x-name is |", by_expert=True, explored=1)) == ["one", "a"]


def test_the_expert_recovers_from_a_state_that_no_reference_reaches():
    case = Case("x-name is | a nice pub .")
    actions, step = case.state("eatType name pub a nice")
    assert case.names[finish(case.tables, case.references, case.instance, case.target, actions, step)[1]] == "pub"


@pytest.mark.parametrize("seed", range(10))
def test_any_weights_give_each_attribute_one_span_within_the_limit(seed):
    case = Case("x-name is so very good | a nice little pub , by far the best .")
    weights = np.random.default_rng(seed).normal(size=len(case.weights)).astype(np.float32)
    actions = case.lexicon.blank()
    length = complete(case.tables, weights, case.meaning, actions, 0, new_choice(case.tables))
    ends = np.flatnonzero(actions[:length] == END)
    assert sorted(actions[:2]) == [1, 2] and len(ends) == 2
    assert all(1 <= words <= LONGEST_SPAN for words in np.diff([1, *ends]) - 1)
