import json
import os
import random
import re
import subprocess
import sys
from pathlib import Path

import pytest

import nlgbench
from nlgbench import BenchError, Example, Input
from nlgbench.runs.system_steps import cut


def test_a_run_prints_its_board_with_marks_and_writes_the_leaderboard(lab):
    lab.system("loud")
    lab.system("quiet", generate="return [i.text for i in inputs]")
    result = lab.bench("run", "loud", "quiet")
    assert result.returncode == 0
    assert re.search(r"loud +1 +100.00.*\*†", result.stdout) and "starting" not in result.stdout
    assert "loud leads" in Path("runs/LEADERBOARD.md").read_text()


def test_the_demo_serves_an_empty_workspace_and_gives_way_to_real_data(empty_lab):
    empty_lab.system("mine")
    result = empty_lab.bench("run", "mine")
    assert "synthetic" in result.stdout and "synthetic" in Path("runs/LEADERBOARD.md").read_text()
    nlgbench.prepare("shout", name="toy")
    assert [board.dataset for board in nlgbench.run("mine").boards] == ["toy"]
    assert "demo-shout" not in Path("runs/LEADERBOARD.md").read_text()
    assert [board.dataset for board in nlgbench.run("mine", dataset="demo").boards] == ["demo-shout"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"systems": "mien"}, 'Did you mean "mine"'),
        ({"settings": {"rte": 1}}, 'Did you mean "rate"'),
        ({"settings": {"rate": "fast"}}, "It takes a number"),
        ({"settings": {"other.rate": 1}}, "no chosen system"),
        ({"settings": {"rate": -1}}, "mine: rate must not be negative"),
        ({"systems": "api", "settings": {"model": "m", "base_url": "http://me:key@localhost/v1"}}, "no user name"),
        ({"preset": "papr"}, 'Did you mean "paper"'),
        ({"dataset": "tyo"}, 'Did you mean "toy"'),
        ({"dataset": "../x"}, "cannot be a dataset's name"),
        ({"device": "gpu"}, "no device"),
        ({"seeds": 0}, "--seeds is 0, but must be above 0"),
        ({"systems": ()}, "--all"),
        ({"systems": "template"}, "serves e2e"),
        ({"plugins": ["absent.py"]}, "no plugin file"),
    ],
)
def test_a_mistake_is_named_before_anything_starts(lab, arguments, message):
    lab.system("mine")
    before = lab.snapshot()
    with pytest.raises(BenchError, match=message):
        nlgbench.run(**{"systems": "mine", **arguments})
    assert lab.snapshot() == before


def test_bad_usage_exits_with_2_and_no_traceback(lab):
    for words in (["run", "mine", "--set", "rate"], ["export", "toy", "tset"], ["prepare", "shout", "--size", "x"]):
        result = lab.bench(*words)
        assert (result.returncode, result.stdout) == (2, "") and "Traceback" not in result.stderr


def test_a_failed_prepare_leaves_the_workspace_as_it_was(lab):
    before = lab.snapshot()
    for workspace in ("runs", "new/deeper"):
        with pytest.raises(BenchError, match="no `train` examples"):
            nlgbench.prepare("shout", name="toy", size=0, workspace=workspace)
    assert lab.snapshot() == before and not Path("new").exists()


def test_a_task_s_options_become_flags_and_export_lists_the_result(empty_lab):
    assert "Examples in each split" in empty_lab.bench("prepare", "shout", "--help").stdout
    empty_lab.bench("--workspace", "there", "prepare", "shout", "--size", "2")
    lines = empty_lab.bench("export", "shout", "dev", env={**os.environ, "BENCH_WORKSPACE": "there"}).stdout
    text = "dev word1"
    assert json.loads(lines.splitlines()[-1]) == {
        "id": text,
        "text": text,
        "fields": {"text": text},
        "references": ["DEV WORD1", "DEV WORD1 !"],
    }


def test_no_hook_is_handed_a_test_reference_and_dev_only_leaves_test_unseen(lab):
    record = "open('seen', 'a').write(repr(locals()))"
    lab.system("mine", train=record, generate=f"{record}; return [''] * len(inputs)")
    assert [board.test_set for board in nlgbench.run("mine", dev_only=True).boards] == ["dev"]
    assert "test word" not in Path("seen").read_text() and lab.board("test") is None
    nlgbench.run("mine")
    assert "test word" in Path("seen").read_text() and "TEST WORD" not in Path("seen").read_text()


def test_a_variant_s_preset_and_plugin_are_read_in_any_letter_case(lab):
    lab.system("mine")
    lab.configure('[systems.big]\nPlugin = "Mine"\nPreset = "PAPER"\nWorkers = "3"')
    [record] = nlgbench.run("big").results[0].runs
    assert record.settings == {"rate": 0.25, "suffix": "", "workers": 3}


def test_several_seeds_are_averaged(lab):
    lab.system("mine", generate="return [i.text.upper() if n < 3 * seed else '' for n, i in enumerate(inputs)]")
    [board] = nlgbench.run("mine", seeds=3, jobs=2).boards
    assert board.systems["mine"]["exact"].score == pytest.approx((25 + 50 + 75) / 3)


def test_a_sweep_of_a_decoding_setting_trains_once_and_leaves_the_row_alone(lab):
    lab.system("mine")
    nlgbench.run("mine", dev_only=True)
    lab.calls()
    [board] = nlgbench.sweep("mine", "suffix", ["?", " !"]).boards
    assert lab.calls() == ["mine generate"] * 2
    assert {name: row["exact"].score for name, row in board.systems.items()} == {"suffix=?": 0, "suffix= !": 100}
    assert set(lab.board("dev").systems) == {"mine", "human"}


def test_generate_uses_the_trained_model_and_refuses_to_retrain(lab):
    lab.system("mine")
    with pytest.raises(BenchError, match="bench run mine"):
        nlgbench.generate("mine", text="hello")
    nlgbench.run("mine")
    lab.calls()
    assert lab.bench("generate", "mine", "--text", "hello", "--set", "suffix=?").stdout == "HELLO?\n"
    assert lab.calls() == ["mine generate"]
    with pytest.raises(BenchError, match="not a decoding setting"):
        nlgbench.generate("mine", text="hello", settings={"rate": 1})


def test_the_swap_test_drops_a_system_that_reads_its_input_and_no_other(lab):
    lab.system("reads")
    lab.system("ignores", generate="return ['TEST WORD0'] * len(inputs)")
    [board] = nlgbench.run(["reads", "ignores"], swap=True).boards
    assert {drop.system: drop.drop for drop in board.swap} == {"reads": 100, "ignores": 0}


def test_human_is_scored_without_its_own_reference(lab):
    lab.system("mine")
    assert nlgbench.run("mine").boards[0].systems["human"]["exact"].score == 0


def test_submitted_outputs_join_the_board_all_or_none(lab):
    Path("a|b <i>.txt").write_text("".join(f"TEST WORD{n * (n < 6)}\n" for n in range(12)))
    Path("short.txt").write_text("one\n")
    before = lab.snapshot()
    with pytest.raises(BenchError, match=r"(?s)short\.txt has 1 outputs.*bench export toy test"):
        nlgbench.submit(["a|b <i>.txt", "short.txt"])
    assert lab.snapshot() == before
    [board] = nlgbench.submit("a|b <i>.txt")
    assert board.systems["a|b <i>"]["exact"].score == 50 and board.entrants[0].submitted
    assert "Submitted as outputs" in Path("runs/LEADERBOARD.md").read_text()


def test_a_run_and_a_submission_never_replace_each_other(lab):
    lab.system("mine")
    lab.system("theirs")
    for name in ("mine", "theirs"):
        Path(f"{name}.txt").write_text("x\n" * 12)
    nlgbench.run("mine")
    nlgbench.submit("theirs.txt")
    with pytest.raises(BenchError, match="--name"):
        nlgbench.submit("mine.txt")
    with pytest.raises(BenchError, match="submitted outputs"):
        nlgbench.run("theirs")


def test_published_commands_name_no_local_path_or_address(lab):
    lab.system("mine")
    for value, shown in [("/home/someone/secret.txt", "secret.txt"), ("http://user:key@host/v1", "URL")]:
        [results] = nlgbench.run("mine", settings={"suffix": value}).results
        assert results.commands[-1] == f"bench run mine --dataset toy --plugin mine_system.py --set suffix={shown}"


def test_looking_and_scoring_do_not_import_torch(lab):
    lab.system("mine")
    nlgbench.run("mine")
    Path("texts.txt").write_text("a b c\n")
    for words in (["--help"], ["leaderboard"], ["score", "texts.txt", "--refs", "texts.txt", "--metrics", "length"]):
        command = [sys.executable, "-X", "importtime", "-m", "nlgbench", *words]
        imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr
        assert "nlgbench.cli" in imported and " torch\n" not in imported


def test_a_limit_keeps_exactly_that_many_texts_spread_over_the_examples():
    rng = random.Random(0)
    for _ in range(50):
        sizes = [rng.randint(1, 6) for _ in range(rng.randint(1, 9))]
        examples = [Example(Input(str(n), "", {}), ("x",) * size) for n, size in enumerate(sizes)]
        limit = rng.randint(1, 40)
        kept = cut(examples, limit)
        assert sum(len(example.references) for example in kept) == min(limit, sum(sizes))
        assert len(kept) == min(limit, len(sizes))


def test_the_command_under_a_board_asks_for_all_of_a_row_s_outputs(lab):
    lab.system("mine")
    start = "bench run mine --dataset toy --plugin mine_system.py"
    for arguments, ending in [
        ({"dev_only": True}, " --dev-only"),
        ({}, ""),
        ({"swap": True}, " --swap"),
        ({}, " --swap"),
    ]:
        assert nlgbench.run("mine", **arguments).results[0].commands[-1] == start + ending


def test_a_credit_in_bench_toml_reaches_the_published_pages_as_text(lab):
    lab.system("mine")
    lab.configure('[Credits]\nToy = "By *Ann* <b>."')
    assert lab.bench("run", "mine").returncode == lab.bench("publish", "site").returncode == 0
    for page in ("README.md", "toy/README.md"):
        assert r"By \*Ann\* &lt;b&gt;." in Path("site", page).read_text()
    lab.configure("[credits]\ntoy = 3")
    with pytest.raises(BenchError, match="in quotes"):
        nlgbench.leaderboard()


def test_scoring_finds_the_plugins_in_bench_toml(empty_lab):
    board = nlgbench.score({"mine": ["A", "b"]}, [["A"], ["B"]], task="shout")
    assert board.systems["mine"]["exact"].score == 50


def test_a_tasks_option_with_the_name_of_the_commands_own_is_named(empty_lab):
    task = empty_lab.folder / "task.py"
    task.write_text(task.read_text().replace("size: int", "name: str = ''\n    size: int"))
    result = empty_lab.bench("prepare", "shout")
    assert result.returncode == 2 and 'has its own option "name"' in result.stderr


def test_a_misspelt_format_is_refused_before_the_workspace_is_read(empty_lab):
    assert 'Did you mean "latex"' in empty_lab.bench("leaderboard", "--format", "latx").stderr
