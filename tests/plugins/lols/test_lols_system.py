import subprocess
import sys
from itertools import product

import numpy as np
import pytest

from nlgbench import BenchError, Example, Input, Progress
from nlgbench.api.settings import describe_settings
from nlgbench_plugins.lols import plugin
from nlgbench_plugins.lols.model import Model
from nlgbench_plugins.lols.settings import Settings
from nlgbench_plugins.lols.training import fit

KINDS, FOODS, AREAS = ("pub", "bistro", "diner"), ("Thai", "Greek", "Mexican"), ("riverside", "harbour", "suburbs")
HELD_OUT = {"name": "X-name", "eatType": "pub", "food": "Greek", "area": "suburbs"}


def examples(write=lambda kind, food, area: [f"X-name is a {kind} serving {food} food. It is in the {area}."]):
    slots = [dict(zip(HELD_OUT, ("X-name", *values), strict=True)) for values in product(KINDS, FOODS, AREAS)]
    return [Example(Input(str(s), "", s), tuple(write(*list(s.values())[1:]))) for s in slots * 3 if s != HELD_OUT]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return fit(examples(), Settings(), 0, tmp_path_factory.mktemp("checkpoint"), Progress())


def test_a_saved_model_writes_a_sentence_for_slots_that_it_never_saw_together(tmp_path):
    (tmp_path / "model").mkdir()
    plugin.train(examples(), tmp_path / "model", tmp_path / "checkpoint", Settings(), 0, Progress())
    assert plugin.generate([Input("", "", HELD_OUT)], tmp_path / "model") == [
        "X-name is a pub serving Greek food. It is in the suburbs."
    ]


def test_a_value_that_training_never_saw_is_copied_not_replaced_by_a_known_one(model):
    text = model.write({**HELD_OUT, "food": "Sri Lankan"})
    assert text == "X-name is a pub serving Sri Lankan food. It is in the suburbs."


@pytest.mark.parametrize("seed", range(5))
def test_no_weights_can_write_another_values_word(model, seed):
    weights = np.random.default_rng(seed).normal(size=len(model.weights)).astype(np.float32)
    text = Model(model.lexicon, {}, weights).write(HELD_OUT).lower()
    assert [
        other for other in (*KINDS, *FOODS, *AREAS) if other.lower() in text and other not in HELD_OUT.values()
    ] == []


def test_an_attribute_that_training_never_saw_is_left_out(model):
    assert model.write({**HELD_OUT, "parking": "free"}) == model.write(HELD_OUT)
    assert model.write({"parking": "free"}) == ""


def test_imitation_learns_to_express_a_value_that_most_references_only_allude_to(tmp_path):
    def write(kind, food, area):
        return [f"X-name is a {kind}. Its rating is {rating}." for rating in ("fine", "fine", "fine", area)]

    rated = [
        Example(
            Input("", "", {"name": "X-name", "eatType": e.input.fields["eatType"], "rating": e.input.fields["area"]}),
            e.references,
        )
        for e in examples(write)
    ]
    texts = [
        fit(rated, Settings(epochs=n), 0, tmp_path / str(n), Progress()).write(rated[0].input.fields) for n in (0, 2)
    ]
    assert ["riverside" in text.lower() for text in texts] == [False, True]


class Killed(Progress):
    def __init__(self, stage=None):
        super().__init__()
        self.stage, self.seen = stage, set()

    def __call__(self, done, total=None, stage=""):
        self.seen.add(stage)
        if stage == self.stage and done == 20:
            raise KeyboardInterrupt


def varied():
    return examples(lambda k, f, a: [f"X-name is a {f} {k} in the {a}.", f"In the {a}, the {k} X-name has {f} food."])


@pytest.mark.parametrize("stage", ["pass 2 of 2", "imitating 1 of 2", "imitating 2 of 2"])
def test_a_killed_run_resumes_to_the_identical_model(stage, tmp_path):
    whole, resumed = Progress(), Killed()
    expected = fit(varied(), Settings(), 1, tmp_path / "whole", whole)
    with pytest.raises(KeyboardInterrupt):
        fit(varied(), Settings(), 1, tmp_path, Killed(stage))
    assert np.array_equal(fit(varied(), Settings(), 1, tmp_path, resumed).weights, expected.weights)
    assert stage in resumed.seen and "pass 1 of 2" not in resumed.seen
    assert (resumed.curves, resumed.facts) == (whole.curves, whole.facts)


def test_another_seed_gives_another_model(tmp_path):
    one, two = (fit(varied(), Settings(), seed, tmp_path / str(seed), Progress()) for seed in (1, 2))
    assert not np.array_equal(one.weights, two.weights)


def test_single_learns_nothing_from_the_other_references(tmp_path):
    data = examples(lambda k, f, a: [f"X-name is a {k}.", f"X-name is a {k}, {f}-style zone of {a}-land."])
    assert "zone" in fit(data, Settings(epochs=0), 0, tmp_path / "multi", Progress()).lexicon.words
    assert "zone" not in fit(data, Settings("single", 0), 0, tmp_path / "single", Progress()).lexicon.words


def test_references_that_express_no_value_are_refused(tmp_path):
    with pytest.raises(BenchError, match="nothing to learn from"):
        fit(examples(lambda *_: ["Zzz.", ""]), Settings(), 0, tmp_path, Progress())


@pytest.mark.parametrize("bad", [{"epochs": -1}, {"passes": 0}, {"explore": 0}, {"expert": 2}, {"regularisation": 0}])
def test_a_setting_out_of_range_is_refused(bad):
    ((name, value),) = bad.items()
    (declared,) = (each for each in describe_settings(Settings) if each.name == name)
    with pytest.raises(BenchError, match=f"{name} is {value}"):
        declared.parse(value)


def test_a_model_survives_its_files(model, tmp_path):
    model.save(tmp_path)
    unseen = {**HELD_OUT, "area": "Old Town"}
    assert Model.load(tmp_path).write(unseen) == "X-name is a pub serving Greek food. It is in the Old Town."


def test_the_plugin_loads_without_numba_and_trains_without_torch_or_the_benchmarks_scorers():
    code = """import sys, nlgbench_plugins.lols.plugin
assert not {'numba', 'numpy'} & set(sys.modules)
import nlgbench_plugins.lols.training
assert not {'torch', 'nlgbench_tasks', 'nlgbench.metrics'} & set(sys.modules)"""
    subprocess.run([sys.executable, "-c", code], check=True)
