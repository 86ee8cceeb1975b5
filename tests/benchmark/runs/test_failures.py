import json
from pathlib import Path

import nlgbench

# For each way to fail: the plugin's parts, and what the board must say.
FAILURES = {
    "import-error": ({"top": "import no_such_module"}, "No module named 'no_such_module'"),
    "syntax-error": ({"top": "def ("}, "SyntaxError"),
    "import-crash": ({"top": "os._exit(3)"}, "on import, its process exited with status 3"),
    "misspelt-hook": ({"top": "@hookimpl\ndef trian(): pass"}, 'Did you mean "train"?'),
    "raises": ({"train": "raise ValueError('no good')"}, "ValueError: no good"),
    "exits": ({"train": "sys.exit(0)"}, "sys.exit(0)"),
    "exits-hard": ({"generate": "os._exit(0)"}, "exited with status 0 before it had finished"),
    "killed": ({"train": "os.kill(os.getpid(), signal.SIGKILL)"}, "killed by signal 9"),
    "too-few": ({"generate": "return ['a']"}, "returned 1 outputs for 12 inputs"),
    "endless": ({"generate": "return iter(lambda: 'a', None)"}, "more than 24 outputs for 12 inputs"),
    "not-text": ({"generate": "return [1 for _ in inputs]"}, "of type int"),
    "one-string": ({"generate": "return 'a' * len(inputs)"}, "returned a str"),
    "nothing": ({"generate": "pass"}, "returned nothing"),
    "half-a-character": ({"generate": "return ['\\ud800' for _ in inputs]"}, "UnicodeEncodeError"),
    "sorts": ({"generate": "inputs.sort(key=lambda i: i.text[::-1]); return [i.text for i in inputs]"}, "Sort a copy"),
    "nan-loss": ({"train": "progress.record('loss', epoch=1, train=float('nan'))"}, "loss is not finite"),
}


def test_each_kind_of_failure_is_named_with_its_log_and_the_rest_finish(lab):
    for name, (parts, _) in FAILURES.items():
        lab.system(name, **parts)
    lab.system("sound", train="print('chatter on standard output')")
    # A file that does not load goes by the file's name.
    names = {name: f"{name}_system" if "top" in parts else name for name, (parts, _) in FAILURES.items()}

    result = lab.bench("run", *names.values(), "sound")

    assert result.returncode == 1
    assert "Traceback" not in result.stderr and "chatter" not in result.stdout
    [board] = json.loads(lab.bench("leaderboard", "--format", "json", "--test-set", "test").stdout)["boards"]
    assert board["systems"]["sound"]["exact"]["score"] == 100
    assert set(board["systems"]) == {"sound", "human"}
    absent = {each["name"]: each for each in board["absent"]}
    for name, (_, reason) in FAILURES.items():
        assert reason in absent[names[name]]["reason"]
        assert Path("runs", absent[names[name]]["log"]).read_text()
    assert "no good" in Path("runs/LEADERBOARD.md").read_text()


def test_a_run_past_the_time_limit_fails_alone(lab):
    lab.system("slow", train="time.sleep(600)")
    lab.system("sound")
    outcome = nlgbench.run(["slow", "sound"], timeout=4, jobs=2)
    assert [(each.name, each.reason) for each in outcome.failures] == [("slow", "it passed the time limit of 4 s")]
    assert "sound" in outcome.boards[0].systems


def test_a_mended_plugin_leaves_no_failure_on_the_board(lab):
    lab.system("mine", top="import no_such_module")
    assert nlgbench.run("mine_system").failures
    lab.system("mine")
    [board] = nlgbench.run("mine").boards
    assert board.absent == [] and "mine" in board.systems


def test_a_metric_that_raises_costs_its_column_only(lab):
    Path("bad.py").write_text(
        "from nlgbench import MeanMetric, hookimpl\n"
        "class Bad(MeanMetric):\n"
        "    name, tasks = 'bad', ['shout']\n"
        "    def item(self, output, input, references): return 1 / 0\n"
        "@hookimpl\n"
        "def metrics(): return [Bad]\n"
    )
    lab.system("sound")
    outcome = nlgbench.run("sound", plugins=["bad.py"])
    assert [failure.name for failure in outcome.failures] == ["the metric bad"]
    assert [column.name for column in outcome.boards[0].columns] == ["exact"]
    assert "ZeroDivisionError" in outcome.boards[0].absent[0].reason


def test_code_edited_while_a_run_waits_is_not_stored_as_the_old_code(lab):
    second = lab.system("second")
    lab.system("first", train=f"open('{second.name}', 'a').write('EDITED = 1')")
    [failure] = nlgbench.run(["first", "second"], jobs=1).failures
    assert failure.name == "second" and "edited" in failure.reason
