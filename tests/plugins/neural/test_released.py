"""`released` holds a model that version 0.1.0 trained, with its settings and the texts that it wrote then."""

import json
from pathlib import Path

import pytest

from nlgbench import Input, Progress
from nlgbench_plugins import lstm_att

FOLDER = Path(__file__).with_name("released")


@pytest.mark.parametrize(("name", "search"), [("sampled", {"temperature": 1.0}), ("beam", {"beam": 3})])
def test_a_model_of_the_first_release_writes_what_it_wrote_then(name, search):
    stored = json.loads((FOLDER / "run.json").read_text())
    config = lstm_att.system().settings(**stored["settings"] | search)
    inputs = [Input(*each) for each in stored["inputs"]]
    assert lstm_att.generate(inputs, FOLDER, config, "cpu", 1, Progress()) == stored[name]
