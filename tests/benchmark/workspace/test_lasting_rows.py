"""Nothing finished is lost, not even by a `bench clean` afterwards."""

import shutil
from pathlib import Path

import pytest

import nlgbench
from nlgbench import BenchError

# Seed n gets 3n of the 12 items right, unless the file `fail` names it.
BY_SEED = """
if Path("fail").exists() and str(seed) in os.listdir("fail"):
    raise ValueError("no good")
return [i.text.upper() + config.suffix if n < 3 * seed else "" for n, i in enumerate(inputs)]
"""


@pytest.fixture
def three_seeds(lab):
    lab.system("mine", generate=BY_SEED)
    nlgbench.run("mine", seeds=3)
    lab.calls()
    return lab


def fail(*seeds):
    for seed in seeds:
        Path("fail", str(seed)).mkdir(parents=True)


def test_no_trial_failure_or_plain_run_takes_a_row_or_its_models(three_seeds, capsys):
    lab = three_seeds

    def check():
        nlgbench.clean()
        assert lab.score("mine") == 50 and lab.board().entrants[0].seeds == (1, 2, 3)

    nlgbench.run("mine", seeds=1)
    check()
    [dev] = nlgbench.run("mine", dev_only=True, settings={"suffix": "?"}).boards
    assert {name: dev.systems[name]["exact"].score for name in ("mine", "mine (trial)")} == {
        "mine": 50,
        "mine (trial)": 0,
    }
    assert "keeps its row" in capsys.readouterr().err
    check()
    [test] = nlgbench.run("mine", limit=2).boards
    assert test.systems["mine (trial)"]["exact"].score == 25 and [entrant.name for entrant in test.ranked] == ["mine"]
    check()
    fail(4)
    assert "seed 4: ValueError" in nlgbench.run("mine", seeds=4).failures[0].reason
    check()
    fail(2)
    assert nlgbench.run("mine", settings={"suffix": "?"}).failures
    check()
    lab.calls()
    assert not nlgbench.run("mine").failures and lab.calls() == [] and lab.board().absent == []


def test_the_seeds_that_finish_make_a_row_and_the_others_join_it_later(lab):
    lab.system("mine", generate=BY_SEED)
    fail(2)
    nlgbench.run("mine", seeds=3)
    assert lab.board().entrants[0].seeds == (1, 3) and lab.board().absent[0].status == "failed"
    fail(3)
    nlgbench.run("mine", settings={"suffix": "?"})
    assert lab.board().entrants[0].seeds == (1, 3), "one seed of three must not displace two"
    shutil.rmtree("fail")
    lab.calls()
    nlgbench.run("mine")
    assert lab.board().entrants[0].seeds == (1, 2, 3) and "mine train" not in lab.calls()


def test_a_replaced_row_is_named_and_can_be_restored_until_it_is_cleaned(three_seeds, capsys):
    lab = three_seeds
    nlgbench.run("mine", settings={"suffix": "?"})
    assert "bench restore mine --dataset toy" in capsys.readouterr().err
    assert lab.score("mine") == 0 and lab.board().entrants[0].seeds == (1, 2, 3)
    assert lab.bench("restore", "mine", "--dataset", "toy").returncode == 0
    assert lab.score("mine") == 50

    before = lab.snapshot()
    nlgbench.clean(dry_run=True)
    assert "would delete a replaced row mine of toy: the run with 3 seeds and suffix=?" in capsys.readouterr().err
    assert lab.snapshot() == before
    nlgbench.clean()
    with pytest.raises(BenchError, match="has replaced no row"):
        nlgbench.restore("mine")
    assert lab.score("mine") == 50


def test_as_keeps_a_second_configuration_and_force_redoes_one(lab):
    lab.system("mine")
    lab.system("other")
    nlgbench.run("mine")
    [results] = nlgbench.run("mine", name="asking", settings={"suffix": "?"}).results
    assert (lab.score("mine"), lab.score("asking")) == (100, 0)
    assert "bench run mine --dataset toy --as asking --plugin mine_system.py --set 'suffix=?'" in results.commands
    assert nlgbench.generate("asking", text="so") == "SO?"
    with pytest.raises(BenchError, match="another system"):
        nlgbench.run("mine", name="other")
    lab.calls()
    nlgbench.run("mine", force=True)
    assert lab.calls() == ["mine train", "mine generate", "mine generate"]
    nlgbench.run("mine")
    assert lab.calls() == []


def test_other_outputs_replace_submitted_ones_only_under_a_name_that_is_given(lab):
    Path("predictions.txt").write_text("".join(f"TEST WORD{n}\n" for n in range(12)))
    nlgbench.submit("predictions.txt")
    nlgbench.submit("predictions.txt")
    Path("predictions.txt").write_text("other\n" * 12)
    with pytest.raises(BenchError, match="--name predictions"):
        nlgbench.submit("predictions.txt")
    assert lab.score("predictions") == 100
    nlgbench.submit("predictions.txt", name="predictions")
    assert lab.score("predictions") == 0
    nlgbench.restore("predictions")
    assert lab.score("predictions") == 100


def test_outputs_for_dev_join_those_for_test_and_keep_their_warning(lab):
    Path("theirs.txt").write_text("other\n" * 12)
    nlgbench.submit("theirs.txt", pretrained=True)
    nlgbench.submit("theirs.txt", split="dev")
    assert lab.board().entrants[0].pretrained and lab.score("theirs", "dev") == 0


def test_other_test_data_replaces_a_dataset_only_under_a_name_that_is_given(empty_lab, capsys):
    empty_lab.system("mine")
    nlgbench.prepare("shout")
    nlgbench.run("mine")
    before = empty_lab.snapshot()
    with pytest.raises(BenchError, match="--name shout-2"):
        nlgbench.prepare("shout", size=15)
    assert empty_lab.snapshot() == before
    nlgbench.prepare("shout", size=15, name="shout")
    assert "mine left the boards" in capsys.readouterr().err and "mine" not in empty_lab.board().systems
    nlgbench.restore()
    assert empty_lab.score("mine") == 100


def test_rows_stay_when_only_the_training_data_changes(lab):
    lab.system("mine")
    nlgbench.run("mine")
    Path("theirs.txt").write_text("".join(f"TEST WORD{n}\n" for n in range(12)))
    nlgbench.submit("theirs.txt")
    task = Path("task.py")
    task.write_text(task.read_text().replace("split, options.size)", "split, options.size + (split == 'train'))"))
    nlgbench.prepare("shout", name="toy")
    nlgbench.clean()
    assert lab.score("mine") == lab.score("theirs") == 100 and "the training data changed" in lab.note("mine")
    lab.calls()
    nlgbench.run("mine")
    assert "mine train" in lab.calls() and lab.note("mine") == ""
