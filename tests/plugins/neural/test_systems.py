from dataclasses import replace

import pytest

from nlgbench import Example, Input, Task


def test_every_system_learns_the_rating_and_all_but_the_baseline_a_new_products_flavour(name, learn):
    right = learn(name)
    assert right["verdict"] == 6
    assert right["flavour"] <= 2 if name == "product_id" else right["flavour"] == 6


def test_product_id_writes_the_same_for_any_new_product(trial):
    run = trial("product_id")
    run.train()
    other = {"product_id": "another", "keywords": "cherry"}
    swapped = [replace(input, fields={**input.fields, **other}) for input in run.inputs]
    assert run.generate(swapped, temperature=1.0) == run.generate(temperature=1.0)


def test_the_transformer_writes_readable_sentences_from_slots(trial):
    sentences = {"food[Thai]": "X-name serves Thai food, cheaply.", "near[X-near]": "It's near X-near (£20)!"}
    examples = [Example(Input(slots, slots, {}), (text,) * 32) for slots, text in sentences.items()]
    run = trial("transformer", train_set=examples, dev_set=examples, task=Task())
    run.train(max_epochs=10, learning_rate=0.02, decay=1.0, warmup=0)
    assert run.generate(beam=2) == list(sentences.values())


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
    optimiser = {"learning_rate": 0.001, "decay": 0.998, "warmup": 0, "clip": 5, "min_epochs": 5, "patience": 2}
    expected = sizes | optimiser | {"temperature": 0.3, "beam": 1, "max_length": 135} | own
    config = declared.settings(**declared.presets["paper"])
    assert {name: getattr(config, name) for name in expected} == expected
