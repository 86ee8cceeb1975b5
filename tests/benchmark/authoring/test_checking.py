from pathlib import Path

import pytest

import nlgbench

RANDOM = "import random; "
FAULTS = {
    "returned 1 outputs": {"generate": "return ['a']"},
    "of type bytes": {"generate": "return [b'a' for _ in inputs]"},
    "does not load in a new process": {
        "train": "global model; model = 'a'",
        "generate": "return [model] * len(inputs)",
    },
    "from a moved folder": {
        "train": "(model_dir / 'path').write_text(str(model_dir / 'path'))",
        "generate": "return [Path((model_dir / 'path').read_text()).read_text()[:0] for _ in inputs]",
    },
    "the same seed does not repeat": {
        "train": "(model_dir / 'w').write_text(os.urandom(8).hex())",
        "generate": "return [(model_dir / 'w').read_text()] * len(inputs)",
    },
    "texts change with order": {"generate": RANDOM + "return [str(random.random()) for _ in inputs]"},
    "texts change with the batch": {"generate": "return [i.text + '.' * len(inputs) for i in inputs]"},
    'Did you mean "generate"': {"top": "@hookimpl\ndef generat(inputs): pass"},
}


def problems(system, **arguments):
    return "\n".join(finding.message for finding in nlgbench.check(system, **arguments) if not finding.passed)


def test_a_sound_system_passes_and_no_workspace_is_made(empty_lab):
    empty_lab.system("mine", generate="return [str(item_seed(seed, i.id)) for i in inputs]")
    result = empty_lab.bench("check", "mine")
    assert result.returncode == 0 and result.stdout.count("ok ") == 6
    assert not Path("runs").exists()


@pytest.mark.parametrize("message", FAULTS)
def test_a_fault_is_put_in_plain_words(empty_lab, message):
    empty_lab.system("mine", **FAULTS[message])
    assert message in problems("mine")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("inputs, model_dir,", "inputs, modeldir,", 'Did you mean "model_dir"'),
        ("@hookimpl\ndef train", "def train", "`train` has no @hookimpl"),
        ("@hookimpl\ndef generate", "def generate", "put @hookimpl above `generate`"),
        ('["shout"]', '["shuot"]', 'it serves "shuot"'),
    ],
)
def test_a_slip_in_the_declaration_is_named(empty_lab, old, new, message):
    path = empty_lab.system("mine")
    path.write_text(path.read_text().replace(old, new))
    assert message in problems("mine")


def test_an_argument_with_a_default_is_filled_too(lab):
    path = lab.system("mine", generate="return [str(seed)] * len(inputs)")
    path.write_text(path.read_text().replace("config, seed):", "config, seed=0):"))
    nlgbench.run("mine")
    assert nlgbench.generate("mine", text="x") == "1"
