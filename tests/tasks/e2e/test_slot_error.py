import csv
import random

import pytest

from nlgbench import Inapplicable, Input, TestSet
from nlgbench.tables.texts import read_outputs, read_references
from nlgbench_plugins import template
from nlgbench_tasks.e2e.meaning import as_input, parse, write
from nlgbench_tasks.e2e.plugin import E2E
from nlgbench_tasks.e2e.slot_error import Checker, SlotError, metrics
from nlgbench_tasks.e2e.slot_patterns import PATTERNS


def rate(metric, inputs, outputs):
    built = metric(TestSet(inputs, [["a reference"]] * len(inputs)))
    return built.score(built.counts(outputs).sum(0))


@pytest.mark.parametrize(
    ("mr", "text", "added_missing_wrong_repeated"),
    [
        ("name[Zed], food[Italian]", "ZED serves Italian food.", (0, 0, 0, 0)),
        ("name[Zed], food[Italian]", "", (0, 2, 0, 0)),
        ("name[Zed], food[Italian]", "Zed is a French pub.", (1, 0, 1, 0)),
        ("name[Zed], food[Italian]", "Zed has French and Chinese food.", (1, 0, 1, 0)),
        ("name[Zed], food[Italian]", "Zed has French and Italian food. Zed is Italian.", (1, 0, 0, 0)),
        ("name[Zed], food[Thai]", "Zed is public and Thai.", (0, 0, 0, 0)),
        ("name[Zed], familyFriendly[yes]", "Zed is not family-friendly.", (0, 0, 1, 0)),
        ("name[Zed], familyFriendly[no]", "Zed isn't kid friendly.", (0, 0, 0, 0)),
        ("name[Zed], near[Raja Indian Café]", "Zed is near Raja Indian Café.", (0, 0, 0, 0)),
        ("name[Zed], priceRange[less than £20]", "Zed is cheap.", (0, 0, 0, 0)),
        ("name[Zed], customer rating[3 out of 5]", "Zed has 3 out of 5 stars.", (0, 0, 0, 0)),
        ("name[Zed], customer rating[low]", "Zed is low rated. It has one star.", (0, 0, 0, 1)),
    ],
)
def test_errors_are_those_worked_by_hand(mr, text, added_missing_wrong_repeated):
    assert Checker([parse(mr)]).errors(0, text) == added_missing_wrong_repeated


def test_rates_are_per_hundred_slots_of_all_the_inputs():
    inputs = [as_input("name[Zed], food[Italian], area[riverside]"), as_input("name[Abe], eatType[pub]")]
    rates = {metric.name: rate(metric, inputs, ["Zed is French.", "Zed is a cheap pub."]) for metric in metrics()}
    assert rates == {"slot_error": 80, "slot_added": 20, "slot_missing": 20, "slot_wrong": 40, "slot_repeated": 0}


def test_it_does_not_apply_without_meaning_representations():
    with pytest.raises(Inapplicable):
        SlotError(TestSet([Input("item 1", "", {})], [["a"]]))


def test_the_template_says_every_combination_of_values_without_error():
    values = {"name": ["The Mill"], "near": ["Café Rouge"], **{slot: list(known) for slot, known in PATTERNS.items()}}
    chance = random.Random(0)
    inputs = [
        as_input(
            write({slot: chance.choice(values[slot]) for slot in chance.sample(list(values), chance.randint(1, 8))})
        )
        for _ in range(500)
    ]
    assert rate(SlotError, inputs, template.generate(inputs, E2E())) == 0


def test_the_template_writes_readable_sentences_and_drops_no_unknown_slot():
    assert template.describe(
        parse("name[Zed], eatType[inn], food[Fast food], customer rating[average], wifi[free]")
    ) == ("Zed is an inn that serves fast food. It has an average customer rating. Its wifi is free.")


@pytest.mark.parametrize("file", ["devset.csv", "testset_w_refs.csv"])
def test_the_template_has_no_errors_on_the_official_data(reference, file):
    inputs = [as_input(example.input.text) for example in read_references([reference / "data/e2e" / file])]
    assert rate(SlotError, inputs, template.generate(inputs, E2E())) == 0


def test_each_challenge_system_is_within_a_third_of_a_point_of_the_organisers_script(reference):
    inputs = [example.input for example in read_references([reference / "data/e2e/testset_w_refs.csv"])]
    with (reference / "golden/e2e/slot_errors.tsv").open() as file:
        official = {row["system"]: 100 * float(row["SER"]) for row in csv.DictReader(file, delimiter="\t")}
    files = list((reference / "data/e2e/outputs").glob("*.tsv"))
    ours = {path.stem: rate(SlotError, inputs, read_outputs(path, inputs, against="test")) for path in files}
    assert len(ours) == 21
    assert ours == pytest.approx({name: official[name] for name in ours}, abs=0.3)
