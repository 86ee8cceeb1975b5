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
    nlgbench.clean("mine")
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


def edit(path, old, new):
    assert old in Path(path).read_text()
    Path(path).write_text(Path(path).read_text().replace(old, new))


def test_only_the_code_that_a_step_runs_counts(lab):
    top = "MARK = ''\ndef loud(text):\n    return text.upper() + MARK\n"
    path = lab.system("mine", top=top, generate="return [loud(i.text) for i in inputs]")
    nlgbench.run("mine")
    lab.calls()
    for file, old, new, calls in [
        (path, "def loud(text):", '# A comment.\n\n\ndef loud( text ):\n    """Shout."""', []),
        (path, "A training setting.", "Another help.", []),
        ("task.py", 'f"{split} word{number}"', 'f"{split} " + f"word{number}"', []),
        (path, "MARK = ''", "MARK = ' !'", GENERATED),
        (path, "text.upper()", "text.upper().strip()", GENERATED),
        (path, 'called("train")', 'called("train"); loud("")', TRAINED),
        (path, "MARK = ' !'", "MARK = ''", TRAINED),
    ]:
        edit(file, old, new)
        assert bool(lab.note("mine")) == bool(calls), new
        nlgbench.run("mine")
        assert lab.calls() == calls, new


def test_a_file_that_a_hook_reads_counts_for_that_step_and_going_back_costs_nothing(lab):
    for name in ("prompt.txt", "words.txt", "early.txt"):
        Path(name).write_text("")
    lab.system(
        "mine",
        top="Path('early.txt').read_text()",
        train="Path('words.txt').read_text()",
        generate="return [i.text.upper() + (Path(__file__).parent / 'prompt.txt').read_text() for i in inputs]",
    )
    nlgbench.run("mine")
    lab.calls()
    for name, text, calls, score in [
        ("prompt.txt", "?", GENERATED, 0),
        ("prompt.txt", "", [], 100),
        ("words.txt", "more", TRAINED, 100),
        ("early.txt", "more", TRAINED, 100),
    ]:
        Path(name).write_text(text)
        assert lab.note("mine") == f"since it was made, {name} changed"
        nlgbench.run("mine")
        assert (lab.calls(), lab.score("mine"), lab.note("mine")) == (calls, score, "")


@pytest.mark.parametrize("where", ["on import", "while measuring"])
def test_a_metric_s_word_list_counts(lab, where):
    Path("weight.txt").write_text("100")
    reading = "float(open('weight.txt').read())"
    edit("task.py", "100.0 *", "WEIGHT *" if where == "on import" else f"{reading} *")
    edit("task.py", "class Exact", f"WEIGHT = {reading}\nclass Exact" if where == "on import" else "class Exact")
    lab.system("mine")
    nlgbench.run("mine")
    Path("weight.txt").write_text("7")
    assert lab.score("mine") == 7


def test_a_bare_word_is_no_path_and_a_folder_that_a_setting_names_counts(lab):
    for folder in ("main", "a/final", "b/final"):
        Path(folder).mkdir(parents=True)
    lab.system("mine")
    for value, calls in [("main", []), ("a/final", GENERATED)]:
        nlgbench.run("mine", settings={"suffix": value})
        lab.calls()
        Path(value, "weights").write_text("new")
        nlgbench.run("mine", settings={"suffix": value})
        assert lab.calls() == calls
    [board] = nlgbench.sweep("mine", "suffix", ["./a/final", "./b/final"]).boards
    assert len(board.systems) == 2


def test_a_model_from_one_kind_of_device_is_not_passed_off_as_from_another(lab):
    path = lab.system("mine")
    edit(path, "checkpoint_dir, config", "checkpoint_dir, device, config")
    nlgbench.run("mine", device="cpu")
    lab.calls()
    nlgbench.run("mine")
    assert lab.calls() == []
    nlgbench.run("mine", device="mps")
    assert lab.calls() == TRAINED


def test_a_plugin_may_extend_the_path_and_spawn_processes(lab):
    Path("lib").mkdir()
    Path("lib/far.py").write_text("MARK = ''\n")
    top = """
    import multiprocessing
    sys.path.insert(0, str(Path(__file__).parent / "lib"))
    import far
    def loud(text):
        return text.upper() + far.MARK
    """
    generate = """
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.map(loud, [i.text for i in inputs])
    """
    lab.system("mine", top=top, generate=generate)
    assert not nlgbench.run("mine", dev_only=True).failures and lab.score("mine", "dev") == 100
    Path("lib/far.py").write_text("MARK = '?!'\n")
    nlgbench.run("mine", dev_only=True)
    assert lab.score("mine", "dev") == 0


def test_a_trial_and_a_search_see_an_edited_prompt_too(lab):
    lab.system("mine", generate="return [i.text.upper() + Path('prompt.txt').read_text() for i in inputs]")
    for prompt, score in [("", 100), ("?", 0)]:
        Path("prompt.txt").write_text(prompt)
        assert nlgbench.run("mine", items=3).boards[0].systems["mine (trial)"]["exact"].score == score
        assert nlgbench.tune("mine", {"suffix": ["a"]}).trials[0].score == score


def test_a_new_file_in_a_searched_folder_counts_and_so_does_a_docstring_that_a_library_reads(lab):
    Path("shots").mkdir()
    Path("prompting.py").write_text("def prompt(function):\n    return function.__doc__[1:]\n")
    path = lab.system(
        "mine",
        top='from prompting import prompt\n@prompt\ndef ending():\n    """."""',
        generate="return [i.text.upper() + ending + ''.join(p.stem for p in Path('shots').glob('*')) for i in inputs]",
    )
    for change, score in [
        (lambda: None, 100),
        (lambda: edit(path, '"""."""', '""".?"""'), 0),
        (lambda: edit(path, '""".?"""', '"""."""'), 100),
        (Path("shots/new.txt").touch, 0),
    ]:
        change()
        nlgbench.run("mine", dev_only=True)
        assert lab.score("mine", "dev") == score


def test_a_costly_metric_s_word_list_counts(lab):
    Path("paid.py").write_text(
        "from nlgbench import CostlyMetric, hookimpl\n"
        "class Paid(CostlyMetric):\n"
        "    name, uses_device = 'paid', False\n"
        "    def score_segments(self, segments, device, progress):\n"
        "        yield dict.fromkeys(range(len(segments)), float(open('words.txt').read()))\n"
        "@hookimpl\n"
        "def metrics(): return [Paid]\n"
    )
    lab.files.append("paid.py")
    lab.system("mine")
    for words in "12":
        Path("words.txt").write_text(words)
        assert not lab.board("dev") or "paid" not in lab.board("dev").systems["mine"]
        assert nlgbench.run("mine", metrics="paid", dev_only=True).boards[0].systems["mine"]["paid"].score == int(words)


def test_a_limit_that_cuts_nothing_is_no_limit(lab):
    lab.system("mine")
    nlgbench.run("mine")
    lab.calls()
    nlgbench.run("mine", limit=24)
    assert lab.calls() == [] and lab.note("mine") == ""
