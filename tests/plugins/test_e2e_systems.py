from dataclasses import replace
from math import exp, log
from random import Random

import pytest
import torch

from nlgbench import Example, Progress
from nlgbench.discovery.registry import call, hooks_of
from nlgbench_plugins import cnn2lstm, lstm2lstm, pragmatic, seq2seq_rerank
from nlgbench_plugins.neural import Trained
from nlgbench_plugins.slots import missing_slots, proposals
from nlgbench_plugins.slots.consensus import agreement, typical
from nlgbench_plugins.slots.forecast import Forecast
from nlgbench_plugins.slots.listener import Listener, SlotPrediction, predict_slots
from nlgbench_plugins.slots.speaker import Attending, Settings, symbols
from nlgbench_tasks.e2e.meaning import as_input
from nlgbench_tasks.e2e.plugin import E2E
from nlgbench_tasks.e2e.slot_error import Checker

TASK = E2E()
DEMO = {name: [TASK.mask(example) for example in split] for name, split in TASK.demo(None, Progress()).splits.items()}
INPUTS = [example.input for example in DEMO["test"][:20]]
PUB = as_input("name[X-name], eatType[pub], food[French]")


def untrained(architecture):
    trained = Trained.new(architecture, DEMO["dev"], Settings(units=6, embedding=5), TASK, seed=1)
    trained.model.double().eval()
    return trained


def run(plugin, folder, train_set, **changes):
    """Train a plugin through its hooks, and give a function that generates."""
    hooks = hooks_of(plugin)
    config = hooks["system"]().settings(**changes)
    given = {"model_dir": folder, "checkpoint_dir": folder / "checkpoints", "task": TASK, "device": "cpu", "seed": 1}
    call(hooks["train"], train_set=train_set, dev_set=DEMO["dev"], config=config, progress=Progress(), **given)
    return lambda inputs, **changes: call(
        hooks["generate"], inputs=inputs, config=replace(config, **changes), progress=Progress(), **given
    )


@pytest.fixture(scope="module")
def learnt(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pragmatic")
    return folder, run(pragmatic, folder, DEMO["train"], units=48, embedding=32, max_epochs=4, beam=3)


def slot_errors(inputs, outputs):
    checker = Checker([input.fields for input in inputs])
    return sum(sum(checker.errors(item, text)) for item, text in enumerate(outputs))


def test_the_order_of_the_slots_does_not_reach_a_model():
    assert symbols(as_input("food[French], eatType[pub]")) == ["eatType", "eattype=pub", "food", "food=french"]


@torch.no_grad()
def test_cnn2lstm_equals_the_papers_equations_written_plainly():
    trained = untrained(cnn2lstm.Convolutional)
    model, batch = trained.model, trained.corpus(DEMO["dev"][:1]).take(torch.arange(1).numpy())
    model.bias.normal_()
    ids, words = batch.source.words.ids[0], batch.target.ids[0]
    x, v = model.components(ids) / 6**0.5, model.latent(ids) / 6
    kernel = model.convolution.weight
    convolved = [
        sum(kernel[:, :, k] @ x[i + k - 1] for k in range(3) if 0 <= i + k - 1 < len(x)) for i in range(len(x))
    ]
    e = torch.stack([(h + model.bias).relu() for h in convolved]).max(0).values
    state, c, total = (e.tanh()[None], torch.zeros(1, 6).double()), model.first_memory, 0.0
    for word, following in words.unfold(0, 2, 1):
        (h,), state = model.lstm(model.words(word)[None], state)
        z = sum((v[i] * (h + convolved[i])).sum() * x[i] for i in range(len(x)))
        c = (model.memory.weight_hh_l0 @ c + model.memory.weight_ih_l0 @ z).tanh()
        merged = model.merge[0](c + h + z)
        normalised = (merged - merged.mean()) / (merged.var(correction=0) + 1e-5).sqrt()
        total += model.output(normalised.tanh()).log_softmax(0)[following].item()
    assert model.score(batch).item() == pytest.approx(total)


@pytest.mark.parametrize("architecture", [Attending, cnn2lstm.Convolutional])
def test_a_search_scores_a_text_word_by_word_as_training_scores_it_whole_and_padding_changes_neither(architecture):
    trained = untrained(architecture)
    with torch.no_grad():
        for example, together in zip(DEMO["dev"][:4], trained.score(DEMO["dev"][:4])[::4], strict=True):
            batch = trained.corpus([example]).take(torch.arange(1).numpy())
            state, total = trained.model.encode(batch.source), 0.0
            for word, following in batch.target.ids[0].unfold(0, 2, 1):
                logits, state = trained.model.step(word[None], state)
                total += logits.log_softmax(1)[0, following].item()
            assert together == pytest.approx(total)


def test_a_long_neighbour_does_not_change_what_the_listener_hears():
    listener, short = untrained(Listener), "It is a pub."
    beside = predict_slots(listener, [short, "It is near X-near. " * 9])[short]
    assert beside.logits == pytest.approx(predict_slots(listener, [short])[short].logits)


def test_a_prediction_is_judged_as_worked_by_hand():
    prediction = SlotPrediction({"food": log(9), "food=french": log(1 / 3), "food=thai": log(4), "area": log(1 / 9)})
    assert prediction.mistakes(PUB) == 2
    assert prediction.log_likelihood(PUB) == pytest.approx(log(0.9 * 0.25 * 0.2 * 0.9))


def test_reranking_takes_the_likeliest_of_the_texts_with_the_fewest_mistakes():
    right, wrong = SlotPrediction({"food=french": 1.0}), SlotPrediction({"food=french": -1.0})
    beam, predictions = [("a", -1.0), ("b", -2.0), ("c", -3.0)], {"a": wrong, "b": right, "c": right}
    assert [seq2seq_rerank.best(PUB, beam, predictions, penalty) for penalty in (0, 100)] == ["a", "b"]


def test_agreement_is_smoothed_bleu_against_the_other_references():
    scores = agreement(["a b c d", "A b c e", "f"])
    assert scores[0] == scores[1] == pytest.approx((4 / 5 * 3 / 4 * 2 / 3 * 1 / 2) ** 0.25)
    assert scores[2] == pytest.approx(0.5**0.25 * exp(1 - 3))


def test_the_odd_reference_is_left_out_and_every_input_keeps_one():
    examples = [
        Example(PUB, ("An odd way to put it.", "It is a French pub.", "It is a French inn.")),
        Example(PUB, ("A",)),
    ]
    assert [kept.references for kept in typical(examples, 0.5)] == [examples[0].references[1:], ("A",)]
    assert typical(examples, 1) == examples


def test_the_forecast_is_the_ridge_regression_worked_by_hand(tmp_path):
    # Three features, each on in all ten examples: the forecast is 30 / (30 + 10) of the target.
    input = as_input("food[French]")
    Forecast.learn([Example(input, ("a b c d", "e"))] * 10).save(tmp_path / "forecast")
    chance = 0.75 * (1 - 0.5**8)
    expected = sum(log((chance * (count - 1) + 0.01) / (count + 0.01)) for count in (5, 4, 3, 2)) / 4
    found = Forecast.load(tmp_path / "forecast").log_precisions(input, ["A b c d z"])
    assert found == pytest.approx([expected], abs=1e-3)


def test_only_a_slot_that_was_left_out_gets_a_sentence():
    sentences = {"eattype=pub": "It is a pub.", "food=french": "It is French.", "area=riverside": "By the river."}
    wrong_food = SlotPrediction({"food=thai": 1.0, "eattype=pub": -1.0})
    assert missing_slots.complete("X-name is Thai", PUB, wrong_food, sentences) == "X-name is Thai. It is a pub."


def test_the_listener_learns_what_texts_say(learnt):
    listener = Trained.load(Listener, learnt[0] / "listener", Settings(), "cpu")
    predictions = predict_slots(listener, [example.references[0] for example in DEMO["test"]])
    texts, inputs = [example.references[0] for example in DEMO["test"]], [example.input for example in DEMO["test"]]
    likeliest = [max(inputs, key=predictions[text].log_likelihood) for text in texts]
    assert sum(found.text == input.text for found, input in zip(likeliest, inputs, strict=True)) >= 54  # of 60


def test_listening_makes_a_weak_speaker_more_faithful(learnt):
    _, generate = learnt
    assert slot_errors(INPUTS, generate(INPUTS, listener_weight=10)) < slot_errors(
        INPUTS, generate(INPUTS, listener_weight=0)
    )


@pytest.mark.parametrize("changes", [{}, {"length_penalty": 0.0}, {"max_length": 14}])
def test_a_text_is_chosen_as_if_both_speakers_had_scored_every_one(learnt, changes):
    config, random = Settings(units=48, embedding=32, beam=5, **changes), Random(0)
    speakers = [Trained.load(kind, learnt[0] / name, config, "cpu") for name, kind in pragmatic._SPEAKERS.items()]
    pools = proposals.propose(speakers, INPUTS, Progress())
    merits = [{text: random.gauss(0, 0.2) for text in pool.origins} for pool in pools]
    for pool, own, chosen in zip(pools, merits, proposals.choose(speakers, pools, merits), strict=True):
        totals = dict(own)
        for number, speaker in enumerate(speakers):
            for text, score in zip(
                own, speaker.apply(speaker.model.score, [Example(pool.input, tuple(own))]), strict=True
            ):
                fluency = score / (len(speaker.lexicon.target_ids(text)) + 1)
                assert pool.fluencies[text].get(number, fluency) == pytest.approx(fluency, abs=1e-5)
                totals[text] += fluency / 2
        assert chosen == max(totals, key=totals.get)


def test_pragmatic_gives_an_input_the_same_text_in_any_company_even_with_unknown_values(learnt):
    _, generate = learnt
    inputs = [*INPUTS[:5], as_input("name[X-name], food[Martian], wifi[free]")]
    assert generate(inputs[::-1] * 2)[::-1] == (generate(inputs[:2]) + generate(inputs[2:])) * 2
    assert generate([]) == []


@pytest.mark.parametrize("plugin", [lstm2lstm, cnn2lstm, seq2seq_rerank])
def test_a_system_trains_and_writes_a_text_for_each_input(plugin, tmp_path):
    generate = run(plugin, tmp_path, DEMO["train"][:40], units=16, embedding=16, max_epochs=1, max_length=8)
    assert [bool(text) for text in generate(INPUTS[:3])] == [True] * 3
