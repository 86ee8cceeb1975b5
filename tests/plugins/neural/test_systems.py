from dataclasses import replace

import pytest

from nlgbench import Example, Input, Progress, Task


def test_every_system_learns_the_rating_and_all_but_the_baselines_a_new_products_flavour(name, learn):
    right = learn(name)
    assert right["verdict"] == 6
    assert right["flavour"] <= 2 if name in ("product_id", "rating_only") else right["flavour"] == 6


def test_product_id_writes_the_same_for_any_new_product(trial):
    run = trial("product_id")
    run.train()
    other = {"product_id": "another", "keywords": "cherry"}
    swapped = [replace(input, fields={**input.fields, **other}) for input in run.inputs]
    assert run.generate(swapped, temperature=1.0) == run.generate(temperature=1.0)


@pytest.mark.parametrize("system", ["transformer", "lstm_att", "lstm_copy"])
def test_a_system_for_any_task_writes_readable_sentences_in_any_language(system, trial):
    sentences = {"food[Thai]": "X-name serves Thai food, cheaply.", "near[X-near]": "It's near X-near (£20)!"}
    sentences |= {"城市 北京": "北京很大。", "शहर दिल्ली": "दिल्ली बड़ा है।"}
    examples = [Example(Input(slots, slots, {}), (text,) * 32) for slots, text in sentences.items()]
    run = trial(system, train_set=examples, dev_set=examples, task=Task())
    run.train(max_epochs=14, min_epochs=14, learning_rate=0.02, anneal=0.2)
    assert run.generate(beam=2) == list(sentences.values())


def test_a_long_input_is_cut_and_counted(trial):
    run, progress = trial("lstm_att"), Progress()
    long = sum(len(example.input.text.split()) > 5 for example in run.train_set + run.dev_set)
    assert run.train(max_input=5).tallies == {"inputs cut off at max_input": long}
    inputs = [Input("1", "", {"keywords": "rich " * 4 + end, "rating": 5}) for end in ("mint", "mint cherry coffee")]
    texts = run.call("generate", {"max_input": 5}, inputs=inputs, device="cpu", seed=1, progress=progress)
    assert progress.tallies == {"inputs cut off at max_input": 1}
    first, second = run.log_probabilities([Example(input, (texts[0],)) for input in inputs], max_input=5)
    assert first == pytest.approx(second, rel=1e-6)


@pytest.mark.parametrize(("search", "samples"), [({}, True), ({"temperature": 0}, False), ({"beam": 2}, False)])
def test_a_system_says_whether_it_samples(name, trial, search, samples):
    run = trial(name)
    assert run.module.system().samples(run.config(**search)) == samples


@pytest.mark.parametrize(
    ("system", "own"),
    [
        ("product_id", {}),
        ("lstm_lstm", {"encoder_units": 256}),
        ("lstm_att", {"encoder_units": 256}),
        ("lstm_conc", {"encoder_units": 256}),
        ("lda_conc", {"topics": 144, "fewest_topics": 100, "most_topics": 200}),
    ],
)
def test_the_paper_preset_is_the_thesiss_section_6(trial, system, own):
    declared = trial(system).module.system()
    sizes = {"merges": 30_000, "embedding": 200, "layers": 2, "units": 512, "dropout": 0.2, "batch_size": 50}
    optimiser = {
        "learning_rate": 0.001,
        "decay": 0.998,
        "anneal": 0,
        "warmup": 0,
        "clip": 5,
        "min_epochs": 5,
        "patience": 2,
    }
    expected = sizes | optimiser | {"temperature": 0.3, "beam": 1, "max_length": 135} | own
    config = declared.settings(**declared.presets["paper"])
    assert {name: getattr(config, name) for name in expected} == expected
