import json
import lzma
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from typer.testing import CliRunner

import nlgbench
from nlgbench import BenchError, Table
from nlgbench.cli.app import build_app
from nlgbench.formats import render
from nlgbench_leaderboard import read
from nlgbench_leaderboard.human import board_tables


def git(folder, *words, check=True):
    command = ["git", "-C", folder, "-c", "user.name=a", "-c", "user.email=a@example.org", *words]
    return subprocess.run(command, check=check, capture_output=True, text=True).stdout


def board(folder="site"):
    return read(folder)[0].boards[0]


def entrant(name):
    return next(each for each in board().entrants if each.name == name)


def test_two_people_and_one_repository_give_the_board_of_one_workspace(people):
    """Both begin from an empty repository, so each brings the dataset's description, `constant` and `human`."""
    runs = {"ann": ("quiet", {"seeds": 2, "swap": True}), "bob": ("loud", {"samples": 3})}
    git(".", "init", "-b", "main", "origin")
    git("origin", "commit", "--allow-empty", "-m", "Begin")
    for who, (name, options) in runs.items():
        for workspace in (who, "all"):
            people.run(workspace, name, size=260, **options)
            people.run(workspace, "constant", samples=None)
        git(".", "clone", "origin", f"{who}-clone")
        people.share(who, f"{who}-clone/site", outputs=True)
        git(f"{who}-clone", "add", "site/*/rows/*", "site/*/about/*")
        git(f"{who}-clone", "commit", "-m", "Add a row")
        git("origin", "pull", "--no-rebase", "--no-edit", f"../{who}-clone", "main")

    Path("bench.toml").rename("away.toml")  # neither the task nor its metrics are at hand
    people.share("nobody", "origin/site")
    Path("away.toml").rename("bench.toml")
    merged = json.loads(Path("origin/site/toy/boards.json").read_text())["boards"]
    [whole] = nlgbench.leaderboard(workspace="all")
    expected = json.loads(render(whole.boards, "json"))["boards"]
    for ours, theirs in zip(merged, expected, strict=True):
        assert len(ours["pairs"]) == 6 * 4 and ours["swap"] and any(0.001 < pair["p"] < 1 for pair in ours["pairs"])
        assert ours["notes"].pop().endswith("checks the scores: every system.")
        for each in (*ours["entrants"], *theirs["entrants"]):
            del each["train_seconds"]
        assert ours == theirs
    assert len(list(Path("origin/site/toy/rows").glob("*.json"))) == 4 and not Path("nobody").exists()


def test_pages_in_conflict_are_rebuilt_to_the_same_bytes_as_in_any_order(people):
    people.run("ann", "quiet")
    people.run("bob", "loud")
    git(".", "init", "-b", "main", "site")
    git("site", "commit", "--allow-empty", "-m", "Begin")
    for who in ("ann", "bob"):
        git("site", "switch", "-c", who, "main")
        people.share(who)
        git("site", "add", "--all")
        git("site", "commit", "-m", who)
    git("site", "merge", "ann", check=False)
    conflicts = git("site", "diff", "--name-only", "--diff-filter=U").split()
    assert conflicts and not [name for name in conflicts if "/rows/" in name or "/about/" in name]
    people.share("nobody")
    for who in ("bob", "ann", "bob"):
        people.share(who, "other")
    assert people.contents() == people.contents("other")


def test_other_test_data_and_a_taken_name_are_refused_and_change_nothing(people):
    people.run("ann", "quiet")
    people.share("ann")
    before = people.contents()
    people.run("bob", "loud", size=21)
    with pytest.raises(BenchError, match=r"(?s)other test data.*bench prepare shout --size 20 --name toy"):
        people.share("bob")
    people.run("cat", "quiet", settings={"rate": 0.9})
    people.run("cat", "loud")
    with pytest.raises(BenchError, match=r"quiet is the name of another system there \(it differs in rate\)"):
        people.share("cat")
    people.share("cat", systems=["loud"], dry_run=True)
    assert people.contents() == before
    people.share("cat", systems=["loud"])
    assert set(board().systems) == {"quiet", "loud", "human"} and entrant("quiet").note == ""


def test_two_systems_that_git_merged_under_one_name_are_named_and_neither_is_dropped(people):
    for who, rate in (("ann", 0.1), ("bob", 0.9)):
        people.run(who, "quiet", settings={"rate": rate})
        people.share(who, f"{who}-site")
        shutil.copytree(f"{who}-site", "site", dirs_exist_ok=True)
    with pytest.raises(BenchError, match="two different systems are called quiet"):
        people.share("nobody")


def test_ones_own_row_is_replaced_but_never_by_less(people, capsys):
    people.run("ann", "quiet", seeds=2)
    people.share("ann")
    people.run("ann", "quiet", settings={"rate": 0.9})
    shutil.copytree("site", "earlier")
    people.share("ann")
    shutil.copytree("earlier", "site", dirs_exist_ok=True)  # as if it had been killed before it deleted the old row
    people.share("ann")
    assert "replaced your quiet" in capsys.readouterr().err and len(list(Path("site/toy/rows").glob("quiet*"))) == 2
    before = people.contents()
    people.run("ann", "quiet", settings={"rate": 0.1}, seeds=1)
    people.run("ann", "quiet", settings={"rate": 0.2}, limit=3)
    people.share("ann")
    assert "kept the published quiet, which has 2 seeds" in capsys.readouterr().err
    people.run("bob", "quiet", settings={"rate": 0.9}, seeds=3, limit=3)
    people.share("bob")
    assert "which has more training data" in capsys.readouterr().err and people.contents() == before
    people.run("bob", "quiet", settings={"rate": 0.9}, seeds=3)
    people.share("bob")
    assert entrant("quiet").seeds == (1, 2, 3)


def test_having_run_anothers_system_gives_no_right_to_replace_their_row_with_a_different_one(people):
    people.run("ann", "quiet")
    people.share("ann")
    people.run("bob", "quiet", samples=3)
    people.share("bob")
    before = people.contents()
    people.run("bob", "quiet", samples=3, settings={"rate": 0.9})
    with pytest.raises(BenchError, match="quiet is the name of another system there"):
        people.share("bob")
    assert people.contents() == before


def test_every_systems_option_of_the_command_counts(monkeypatch, tmp_path):
    asked = {}
    monkeypatch.setattr("nlgbench_leaderboard.publish", lambda folder, **options: asked.update(options))
    CliRunner().invoke(build_app(), ["publish", str(tmp_path), "--systems", "a, b", "--systems", "c"])
    assert asked["systems"] == ["a", "b", "c"]


def test_what_others_published_stays_and_only_remove_removes(people, monkeypatch):
    people.run("ann", "quiet")
    nlgbench.sweep("quiet", "suffix", ["a", "b"], workspace="ann", quiet=True)
    people.lab.configure('[credits]\ntoy = "Thanks to Ann."')
    rated = [Table("Ratings", ["System", "Mean"], [["quiet", 3.5]])], ["By two raters."]
    with monkeypatch.context() as patch:
        patch.setattr(board_tables, "human_tables", lambda board, results: rated)
        people.share("ann", examples=2)
    people.lab.configure()
    people.run("bob", "loud", more=1)
    people.share("bob")
    [results] = read("site")
    assert (results.credit, results.sweeps[0].values) == ("Thanks to Ann.", ["a", "b"])
    assert board().tables == rated[0] and "By two raters." in board().notes
    assert "training data differs" in entrant("loud").note and entrant("quiet").note == ""
    assert len(re.findall(r"\| quiet +\| test word", Path("site/toy/README.md").read_text(), re.IGNORECASE)) == 2

    assert b"loud" not in b"".join(path.read_bytes() for path in Path("site/toy/about").iterdir())
    people.share("bob", outputs=True)
    assert len(re.findall(r"\| (loud|quiet) +\| test word", Path("site/toy/README.md").read_text(), re.IGNORECASE)) == 4

    people.share("ann", remove="quiet")
    assert set(board().systems) == {"loud", "human"} and "since replaced or removed: quiet." in board().notes[-1]
    assert not any(b"quiet" in path.read_bytes() for path in Path("site/toy/about").glob("examples*"))
    with pytest.raises(BenchError, match="loud"):
        people.share("ann", remove="lout")
    people.share("ann", remove="loud")
    assert list(people.contents()) == [".nlgbench-files"]


def test_an_old_folder_is_written_over_only_by_a_workspace_that_has_all_its_rows(people):
    people.run("ann", "quiet")
    people.share("ann")
    for records in ("rows", "about"):
        shutil.rmtree(f"site/toy/{records}")
    before = people.contents()
    people.run("bob", "quiet", settings={"rate": 0.9})
    for who in ("bob", "nobody"):
        with pytest.raises(BenchError, match=r"(?s)would drop or change rows \(toy: .*quiet.*Its owner can"):
            people.share(who)
    assert people.contents() == before
    people.share("ann")
    assert before.items() < people.contents().items()


def test_the_printed_commands_give_the_same_board_with_no_settings_at_hand(people):
    prompt = 'It\'s $HOME; `a`, "b"'
    people.lab.configure(f'[systems.mine]\nplugin = "quiet"\nrate = 0.8\nsuffix = {json.dumps(prompt)}')
    people.run("ann", "mine", seeds=2, swap=True)
    people.run("ann", "loud", preset="paper", limit=5)
    Path("out put.txt").write_text("".join(f"TEST WORD{number % 7}\n" for number in range(20)))
    nlgbench.submit(Path("out put.txt").resolve(), name="from afar", workspace="ann", quiet=True)
    people.share("ann")
    people.lab.configure()
    page = Path("site/toy/README.md").read_text().partition("## To reproduce")[2]
    for line in "".join(re.findall(r"(?s)```sh\n(.*?)```", page)).splitlines():
        program, *words = shlex.split(line)
        assert program == "bench" and CliRunner().invoke(build_app(), words).exit_code == 0, line
    again = people.lab.board()
    assert len(again.systems) == 4 and (again.systems, again.pairs, again.swap) == (
        board().systems,
        board().pairs,
        board().swap,
    )


def test_no_text_secret_path_or_failure_is_published(people, capsys):
    people.lab.system("broken", train="raise ValueError('ERROR-WORDS')")
    path = people.lab.folder / "quiet_system.py"
    private = {"pw": "hunter2", "gateway": "intranet:8000", "peer": "10.1.2.3", "vectors": "/home/alice/v.txt"}
    private |= {"url": "https://alice:hunter@intranet.example/v1", "magic": "sk-hunter0123456789abcdeF"}
    private |= {"user": "alice", "windows": "C:\\Users\\alice\\w.txt"}
    public = {
        "revision": "9f2c1ab77e0d4c3b8a6f5e4d3c2b1a0918273645",
        "prompt": "/no_think Say it: now",
        "key_dim": "128",
    }
    fields = "".join(f"    {key}: str = ''\n" for key in private | public)
    path.write_text(path.read_text().replace("    rate: float", f"{fields}    rate: float"))
    people.run("ann", "quiet", settings=private | public)
    people.run("ann", "broken")
    capsys.readouterr()
    people.share("ann")
    said = capsys.readouterr().err
    held = [
        lzma.decompress(content) if name.endswith(".xz") else content for name, content in people.contents().items()
    ]
    text = b"".join(held).decode(errors="replace") + said
    assert re.findall(r"(?i)hunter|alice|intranet|10\.1\.2|ERROR-WORDS|test word", text) == []
    for kept in (*(f"{key}={value}" for key, value in public.items()), "pw=HIDDEN", "vectors=v.txt"):
        assert kept in said and kept in read("site")[0].commands[1]


def test_a_sweep_of_addresses_is_numbered(people):
    people.run("ann", "quiet")
    nlgbench.sweep("quiet", "suffix", ["intranet:8000", "intranet:9000"], workspace="ann", quiet=True)
    people.share("ann")
    [sweep] = read("site")[0].sweeps
    assert (sweep.values, sorted(sweep.board.systems)) == (["#1", "#2"], ["suffix=#1", "suffix=#2"])
    assert b"intranet" not in b"".join(people.contents().values())


def test_a_plugins_own_score_asks_for_the_resamples_that_it_was_stored_with(people):
    people.run("ann", "quiet")
    people.share("ann")
    with pytest.raises(BenchError, match="Give --resamples 1000"):
        people.share("nobody", resamples=200)


def test_the_workflow_gives_a_pull_request_no_right_to_write(people):
    yaml = pytest.importorskip("yaml")
    people.run("ann", "quiet")
    git(".", "init", "repository")
    people.share("ann", "repository/the site", workflow=True)
    path = Path("repository/.github/workflows/leaderboard.yml")
    workflow = yaml.safe_load(path.read_text())
    verify, pages = workflow["jobs"]["verify"], workflow["jobs"]["pages"]
    assert set(workflow[True]) == {"pull_request", "push"} and workflow["env"]["FOLDER"] == "the site"
    assert verify["permissions"] == {"contents": "read"} and pages["if"].startswith("github.event_name == 'push' &&")
    assert verify["steps"][3]["run"] == "bench prepare shout --size 20 --name toy\n"
    if shutil.which("actionlint"):
        subprocess.run(["actionlint", path], check=True)
    path.write_text("mine")
    with pytest.raises(BenchError, match="is there already"):
        people.share("ann", "repository/the site", workflow=True)
