import csv
import re

import pytest

from nlgbench import Example, Input, Items
from nlgbench_leaderboard.human.evaluation import Design
from nlgbench_leaderboard.human.presentation import Presenter
from nlgbench_leaderboard.human.study import plan


def items(input, references, *outputs):
    example = Example(Input("1", input, {}), tuple(references))
    return Items([example], {str(at): [output] for at, output in enumerate(outputs)}, {})


def shown(items):
    return Presenter(items).texts(0, list(items.outputs))


def test_no_habit_of_spacing_or_case_survives():
    clean = 'Try The Mill, a kid-friendly Indian pub by the river. It isn\'t dear (£20-25), and I say, "go".'
    tokens = (
        'Try The Mill , a kid - friendly indian pub by the river . It is n\'t dear ( £ 20 - 25 ) , and I say , " go " .'
    )
    curly = clean.replace("'", "’").replace('"go"', "“go”")
    found = items("The Mill", ["It serves Indian food."], clean, tokens, clean.lower(), tokens.lower(), curly)
    assert shown(found) == [clean] * 5


@pytest.mark.parametrize(
    "text",
    [
        "Der Hund jagt die Katze. Sie flieht.",
        "Oggi Anna vede i gatti.",
        "NASA paid Acme Inc. about $1,200.50 at 10:30 - in the U.S. state of Ohio.",
        "iPhones from McDonald's",
        "这家餐厅很好。",
    ],
)
def test_a_well_written_text_is_left_as_it_is(text):
    assert shown(items("iPhones", [text], text)) == [text]


def test_the_inputs_spelling_of_a_longer_part_gives_way_to_the_texts():
    text = "Ann joined NASA in Ohio."
    assert shown(items("nasa in Ohio: Joined In 1963", [text, text], text.lower())) == [text]


def test_outputs_that_look_the_same_are_rated_once_and_keep_their_own_text():
    found = items("x", ["It is good."], "It is good.", "it is good .")
    study = plan("s", Design(), found, ["0", "1"])
    (screen,) = study.screens
    assert [r.text for r in study.ratings("ann", screen, "quality", [6])] == ["It is good.", "it is good ."]
    verbatim = plan("s", Design(verbatim=True), found, ["0", "1"])
    assert {screen.texts[0] for screen in verbatim.screens} == {"It is good.", "it is good ."}


def test_the_e2e_systems_that_stood_out_no_longer_do(reference):
    outputs = {}
    for system in ("adapt", "chen", "tr1", "zhang", "slug"):
        with (reference / f"data/e2e/outputs/{system}.tsv").open(encoding="utf-8") as file:
            inputs, outputs[system] = zip(*list(csv.reader(file, delimiter="\t"))[1::10], strict=True)
    with (reference / "data/e2e/testset_w_refs.csv").open(encoding="utf-8") as file:
        pairs = list(csv.reader(file))
    examples = [Example(Input(mr, mr, {}), tuple(text for own, text in pairs if own == mr)) for mr in inputs]
    presenter = Presenter(Items(examples, outputs, {}))
    for at, mr in enumerate(inputs):
        name = re.match(r"name\[(?:The )?(.*?)\]", mr)[1]
        for text in presenter.texts(at, list(outputs)):
            assert not re.search(r" [.,]|£ |\. [a-z]|^[a-z]| - ", text)
            assert name in text or name.lower() not in text.lower()
