import shutil
from pathlib import Path

import pytest

import nlgbench
from nlgbench import BenchError

TRAINED = ["mine train", "mine generate", "mine generate"]
GENERATED = TRAINED[1:]


def test_only_what_a_change_touches_is_redone_and_the_run_says_why(lab, capsys):
    lab.system("mine")
    steps = [
        ({}, TRAINED, "starting"),
        ({}, [], "reused mine"),
        ({"settings": {"workers": 8}}, [], "reused mine"),
        ({"settings": {"suffix": "?"}}, GENERATED, "reusing its model, generating dev and test, because suffix"),
        ({"settings": {"rate": "0.1"}}, TRAINED, "rate changed from 0.5 to 0.1"),
        ({}, [], "reused mine"),
        ({"seeds": 2}, TRAINED, "seed 2: starting, because this seed is new"),
        ({"limit": 3}, TRAINED, "--limit changed"),
    ]
    for arguments, calls, message in steps:
        nlgbench.run("mine", **arguments)
        assert lab.calls() == calls, arguments
        assert message in capsys.readouterr().err


def test_editing_a_module_that_the_plugin_imports_labels_its_row_then_retrains(lab, capsys):
    Path("parts").mkdir()
    Path("parts/__init__.py").write_text("")
    Path("parts/outer.py").write_text("def value():\n    from .inner import VALUE\n    return VALUE\n")
    Path("parts/inner.py").write_text("VALUE = 1\n")
    Path("parts/unused.py").write_text("")
    lab.system("mine", train="from parts import outer; outer.value()")
    nlgbench.run("mine")
    lab.calls()

    Path("parts/unused.py").write_text("VALUE = 2\n")
    assert lab.note("mine") == ""

    Path("parts/inner.py").write_text("VALUE = 22\n")
    assert lab.note("mine") == "since it was made, its code changed"
    nlgbench.run("mine")
    assert lab.calls() == TRAINED and "its code changed" in capsys.readouterr().err


def test_changing_a_file_that_a_setting_names_labels_its_row_then_reruns(lab):
    Path("prompt.txt").write_text("one")
    lab.system("mine")
    nlgbench.run("mine", settings={"suffix": "prompt.txt"})
    lab.calls()
    Path("prompt.txt").write_text("another")
    assert "prompt.txt changed" in lab.note("mine")
    nlgbench.run("mine", settings={"suffix": "prompt.txt"})
    assert lab.calls() == GENERATED


def test_a_board_never_mixes_versions_of_a_dataset(lab):
    lab.system("old")
    lab.system("mine")
    nlgbench.run(["old", "mine"])
    nlgbench.prepare("shout", name="toy", size=15)
    [board] = nlgbench.run("mine").boards
    assert board.items == 15 and "old" not in board.systems
    assert "earlier version of the dataset" in board.absent[0].reason

    nlgbench.prepare("shout", name="toy")
    lab.calls()
    nlgbench.run(["old", "mine"])
    assert lab.calls() == []


def test_editing_a_metric_scores_again_and_runs_nothing(lab):
    lab.system("mine")
    nlgbench.run("mine")
    lab.calls()
    Path("task.py").write_text(Path("task.py").read_text().replace("100.0 *", "50.0 *"))
    assert lab.board().systems["mine"]["exact"].score == 50
    nlgbench.run("mine")
    assert lab.calls() == []


def test_a_variant_edited_in_bench_toml_says_so(lab):
    lab.system("mine")
    lab.configure('[systems.asking]\nplugin = "mine"\nsuffix = "?"')
    assert nlgbench.run("asking").boards[0].systems["asking"]["exact"].score == 0
    lab.configure('[systems.asking]\nplugin = "mine"\nsuffix = " !"')
    assert "bench.toml" in lab.note("asking")
    assert nlgbench.run("asking").boards[0].systems["asking"]["exact"].score == 100


def test_a_moved_workspace_keeps_its_results_and_holds_no_pickle(lab):
    lab.system(
        "mine",
        train="(model_dir / 'w').write_text('!')",
        generate="return [(model_dir / 'w').read_text()] * len(inputs)",
    )
    [before] = nlgbench.run("mine").boards
    Path("elsewhere").mkdir()
    shutil.move("runs", "elsewhere/moved")
    lab.calls()
    assert nlgbench.run("mine", workspace="elsewhere/moved").boards == [before]
    assert lab.calls() == []
    assert nlgbench.generate("mine", workspace="elsewhere/moved", text="x") == "!"
    for path in filter(Path.is_file, Path("elsewhere").rglob("*")):
        assert not path.read_bytes().startswith((b"\x80", b"PK")), path


def test_a_workspace_from_a_later_release_is_refused(lab):
    Path("runs/workspace.json").write_text('{"format": 99}')
    with pytest.raises(BenchError, match="Upgrade nlgbench"):
        nlgbench.leaderboard()


def test_superseded_runs_stay_until_cleaned_and_current_ones_stay_after(lab):
    lab.system("mine")
    nlgbench.run("mine", settings={"rate": 0.1})
    [board] = nlgbench.run("mine").boards

    def states():
        return [row[3] for row in nlgbench.inventory()[-1].rows]

    assert nlgbench.clean(dry_run=True) > 0
    assert states() == ["current", "superseded"]
    nlgbench.clean()
    assert states() == ["current"]
    lab.calls()
    assert nlgbench.run("mine").boards == [board] and lab.calls() == []
    nlgbench.clean(["mine"])
    assert lab.board() is None


def test_a_run_records_what_it_was_and_what_it_cost(lab):
    lab.system(
        "mine",
        train="""
        ballast = b"x" * 150_000_000
        progress.note(parameters=7)
        progress.record("loss", epoch=1, train=2.5)
        time.sleep(0.1)
        """,
    )
    [record] = nlgbench.run("mine", preset="paper").results[0].runs
    assert (record.seed, record.settings["rate"], record.facts) == (1, 0.25, {"parameters": 7})
    assert record.curves == {"loss": [{"epoch": 1, "train": 2.5}]}
    assert record.train_seconds >= 0.1 and record.peak_memory_mb > 140
    assert record.hardware and {"python", "nlgbench"} <= record.versions.keys()
