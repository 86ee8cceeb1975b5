"""Trials, debugging, and getting results out."""

import json
import shlex
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import nlgbench
from nlgbench import BenchError

COUNTING = """
from nlgbench import MeanMetric, hookimpl
class Paid(MeanMetric):
    name = "paid"
    def item(self, output, input, references):
        print(input.id, file=open("paid", "a"))
        {}
@hookimpl
def metrics(): return [Paid]
"""


def test_items_tries_a_system_beside_the_rows_and_changes_none(lab):
    lab.system("mine", generate="called(f'on {len(inputs)}'); return [i.text.upper() + config.suffix for i in inputs]")
    nlgbench.run("mine")
    lab.calls()
    before = lab.board("dev"), Path("runs/LEADERBOARD.md").read_text()
    [board] = nlgbench.run("mine", items=5, settings={"suffix": "?"}).boards
    assert lab.calls() == ["mine generate", "mine on 5"] and (board.items, board.test_set) == (5, "dev")
    assert [board.systems[name]["exact"].score for name in ("mine", "mine (trial)")] == [100, 0]
    assert (lab.board("dev"), Path("runs/LEADERBOARD.md").read_text()) == before


def test_debug_gives_the_terminal_to_print_and_breakpoint(lab):
    lab.system("mine", train="print('chatter'); hidden = 6 * 7; breakpoint(); pass")
    command = [sys.executable, "-m", "nlgbench", "run", "mine", "--debug"]
    result = subprocess.run(command, input="p hidden\ncontinue\n", capture_output=True, text=True, check=True)
    assert "chatter" in result.stdout and "(Pdb) 42" in result.stdout and lab.score("mine") == 100


def test_a_leaderboard_can_be_narrowed_to_a_paper_s_table(lab):
    for name, right in [("first", 12), ("second", 6), ("third", 0)]:
        Path(f"{name}.txt").write_text("".join(f"TEST WORD{n}\n" if n < right else "x\n" for n in range(12)))
    nlgbench.submit(["first.txt", "second.txt", "third.txt"])
    whole = Path("runs/LEADERBOARD.md").read_text()
    words = "--systems first,third --metrics chrF++,exact --baseline third --test-set test --format json"
    [board] = json.loads(lab.bench("leaderboard", *words.split()).stdout)["boards"]
    assert {name: list(row) for name, row in board["systems"].items()} == {
        n: ["chrfpp", "exact"] for n in ("first", "third")
    }
    assert board["systems"]["first"]["exact"]["beats_baseline"]
    assert Path("runs/LEADERBOARD.md").read_text() == whole
    for arguments in ({"systems": ["frist"]}, {"metrics": "blue"}, {"baseline": "thrid"}, {"test_set": "tset"}):
        with pytest.raises(BenchError, match="Did you mean"):
            nlgbench.leaderboard(**arguments)


def test_export_gives_each_seed_s_outputs_with_their_scores_or_inputs_alone(lab):
    lab.system("mine", generate="return [i.text.upper() if n < seed else '' for n, i in enumerate(inputs)]")
    [results] = nlgbench.run("mine", seeds=2).results
    lines = lab.bench("export", "toy", "test", "--outputs", "mine").stdout.splitlines()
    frame = pd.DataFrame(map(json.loads, lines))
    assert frame.groupby("seed")["exact"].sum().to_dict() == {1: 100, 2: 200} and frame["output"][0] == "TEST WORD0"
    assert "WORD" not in (inputs := lab.bench("export", "toy", "test", "--no-references").stdout) and "word" in inputs
    items = pd.DataFrame(results.items("test").records())
    assert items.groupby("system")["exact"].sum().to_dict() == {"mine": 100, "human": 0}
    assert {"run", "tune", "score", "Board", "System"} <= set(dir(nlgbench))


def test_a_plugin_s_metric_measures_only_the_dataset_that_is_asked_for_and_never_for_a_page(lab):
    nlgbench.prepare("shout", name="mini", size=2)
    lab.system("mine")
    nlgbench.run("mine")
    Path("paying.py").write_text(COUNTING.format("return 1"))
    nlgbench.run("mine", dataset="mini", plugins=["paying.py"])
    # Two items, on dev and test, for the system and the human control.
    assert len(Path("paid").read_text().splitlines()) == 2 * 2 * 2
    assert "toy / test" in Path("runs/LEADERBOARD.md").read_text()


def test_a_metric_that_times_out_loses_only_its_column(lab):
    lab.system("mine")
    Path("paying.py").write_text(COUNTING.format("raise TimeoutError(429)"))
    outcome = nlgbench.run("mine", plugins=["paying.py"])
    assert [(each.name, each.reason) for each in outcome.failures] == [("the metric paid", "TimeoutError: 429")]
    assert outcome.boards[0].systems["mine"]["exact"].score == 100


def test_the_next_command_names_the_workspace_and_plugins_that_it_needs(empty_lab):
    Path("bench.toml").unlink()
    said = empty_lab.bench("prepare", "shout", "--plugin", "task.py", "--workspace", "my runs").stderr
    words = shlex.split(said.partition("Next: ")[2])
    assert words == ["bench", "run", "--all", "--dataset", "shout", "--workspace", "my runs", "--plugin", "task.py"]


def test_the_command_of_a_variant_needs_no_bench_toml(lab):
    lab.system("mine")
    lab.configure('[systems.wordy]\nplugin = "mine"\npreset = "paper"\nsuffix = "/no_think see https://a.org now"')
    [results] = nlgbench.run("wordy").results
    lab.configure()
    lab.calls()
    assert lab.bench(*shlex.split(results.commands[-1])[1:]).returncode == 0 and lab.calls() == []
