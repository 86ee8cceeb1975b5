"""A workspace that nlgbench 0.1 made, and what it printed from it. format1/make.sh says how."""

import csv
import json
import os
import re
import shlex
import shutil
import signal
import sys
import tarfile
from itertools import count
from pathlib import Path

import pytest

import nlgbench
from nlgbench.workspace.folder import Workspace

KEY = re.compile(rb"MadeUpKey|made.{1,2}up.{1,2}key")
ROWS = {"forecaster", "wordy", "listed", "limited", "remote", "unlucky", "edited", "outside", "human"}


@pytest.fixture
def old(empty_lab):
    with tarfile.open(Path(__file__).with_name("format1") / "made.tar.xz") as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall()
    Path("bench.toml").write_text("controls = []\n" + Path("bench.toml").read_text())
    return empty_lab


def results(dataset="towns", **options):
    return nlgbench.leaderboard(dataset=dataset, resamples=50, **options)[0]


def scores(dataset="towns", **options):
    boards = results(dataset, **options).boards
    return {(b.test_set, name): cells["chrf"].score for b in boards for name, cells in b.systems.items()}


def released_scores(dataset="towns"):
    boards = json.loads(Path(f"{dataset}.json").read_text())["boards"]
    return {(b["test_set"], name): cells["chrf"]["score"] for b in boards for name, cells in b["systems"].items()}


def upgrade():
    with Workspace().in_use():
        pass


def models():
    return {path.name for path in Path("runs").glob("datasets/*/models/*")}


def edit(path, **fields):
    Path(path).write_text(json.dumps(json.loads(Path(path).read_text()) | fields))


def test_every_row_keeps_its_scores_and_seeds(old):
    assert released_scores().items() <= scores().items()
    test, dev = results().boards
    seeds = {entrant.name: entrant.seeds for entrant in test.entrants}
    assert seeds.keys() == ROWS and dev.systems.keys() == ROWS - {"outside"} | {"untested"}
    assert (seeds["forecaster"], seeds["limited"], seeds["unlucky"]) == ((1, 2, 3), (1, 2), (1, 3))
    assert {each.name for each in test.absent if each.status == "failed"} == {"broken", "unlucky"}
    changed = {entrant.name: entrant.note for entrant in test.entrants if "since it was made" in entrant.note}
    assert changed == {"edited": "since it was made, its code changed"}


def test_a_sweep_shows_the_scores_of_its_values(old):
    [sweep] = results().sweeps
    assert sweep.values == ["it is", "today it is"]
    assert (
        sweep.board.systems["opening=it is"]["chrf"].score != sweep.board.systems["opening=today it is"]["chrf"].score
    )


def test_a_row_stands_while_its_test_data_is_the_same(old):
    assert scores("retrained") == released_scores("retrained")
    assert "the training data changed" in results("retrained").boards[0].entrants[0].note
    assert ("test", "forecaster") not in scores("retested") and ("dev", "forecaster") in scores("retested")


def test_a_model_writes_what_it_wrote(old):
    assert (
        nlgbench.generate("forecaster", dataset="towns", text="Leeds wet") == Path("generated.txt").read_text().strip()
    )


def test_a_control_finds_the_reviews_that_it_stored(old):
    [run] = json.loads(Path("runs/datasets/towns/rows/wordy.json").read_text())["runs"]
    model = Path("runs/datasets/towns/models", run["model"])
    (model / "files" / "reviews.json").write_text('["a fine book"]')
    edit(model / "record.json", system="random")
    edit("runs/datasets/towns/rows/wordy.json", plugin="random", settings={}, variant=None)
    Path("bench.toml").write_text('plugins = ["weather.py"]')
    assert nlgbench.generate("wordy", dataset="towns", text="Leeds wet") == "a fine book"


def test_the_ratings_are_all_there(old):
    exported = old.bench("human", "export", "--ratings", "--dataset", "towns").stdout.splitlines()
    before, after = (
        sorted(
            (row["item"], row["system"], row["rater"], row["text"], float(row["rating"])) for row in csv.DictReader(f)
        )
        for f in (Path("ratings.csv").read_text(encoding="utf-8-sig").splitlines(), exported)
    )
    assert after == before and len(before) == 24


def test_unchanged_systems_are_not_trained_again(old):
    before = models()
    nlgbench.run(["forecaster", "wordy", "listed"], dataset="towns")
    assert models() == before and released_scores().items() <= scores().items()
    assert len(results().runs) == 12


def test_a_decoding_setting_or_a_new_key_trains_nothing(old):
    before = models()
    nlgbench.run("wordy", dataset="towns", settings={"opening": "so", "api_key": "another"})
    nlgbench.sweep("forecaster", "opening", ["it is", "well"], dataset="towns")
    assert models() == before


def test_the_commands_of_old_rows_name_the_same_models(old):
    commands = [command for command in results().commands if re.search("--as (wordy|listed|limited)", command)]
    before = models()
    Path("bench.toml").write_text('plugins = ["weather.py"]\ncontrols = []')
    for command in commands:
        assert old.bench(*shlex.split(command)[1:]).returncode == 0
    assert len(commands) == 3 and models() == before


@pytest.mark.parametrize("upgraded_first", [False, True])
def test_a_model_is_not_reused_once_a_file_that_it_names_has_changed(old, upgraded_first):
    if upgraded_first:
        upgrade()
    Path("endings.txt").write_text("brr brr")
    nlgbench.run("listed", dataset="towns")
    assert nlgbench.generate("listed", dataset="towns", text="Leeds wet") == "it is wet in Leeds brr brr"


def test_clean_loses_no_row(old):
    before = scores(), scores("retrained"), len(results().sweeps)
    assert nlgbench.clean(dataset="towns") and nlgbench.clean()
    assert (scores(), scores("retrained"), len(results().sweeps)) == before
    assert nlgbench.generate("remote", dataset="towns", text="Leeds wet")


def test_no_file_holds_a_key_after_the_upgrade(old):
    def holders():
        return {path.parent.name for path, content in old.snapshot().items() if KEY.search(content)}

    assert holders() >= {"runs", "rows", "logs", "boards"}
    upgrade()
    assert not holders()
    nlgbench.write_pages()
    assert not holders()


def test_a_key_in_a_plugins_own_file_is_named(old, caplog):
    path = next(Path("runs/datasets/towns/models").glob("*/files")) / "config.txt"
    path.write_text("made_up_key_2")
    upgrade()
    assert str(path) in caplog.text


def test_a_workspace_is_shown_without_its_plugins(old, tmp_path_factory, monkeypatch):
    released, elsewhere = released_scores(), tmp_path_factory.mktemp("elsewhere")
    shutil.move("runs", elsewhere)
    shutil.move("weather.py", elsewhere)
    monkeypatch.chdir(elsewhere)
    assert released.items() <= scores(plugins=["weather.py"]).items()


def test_a_read_only_workspace_is_shown_as_it_is(old, monkeypatch):
    monkeypatch.setattr(Workspace, "writable", False)  # permissions do not stop root
    before = old.snapshot()
    assert released_scores().items() <= scores().items()
    assert not KEY.search(repr(results()).encode())
    assert all(content == before[path] for path, content in old.snapshot().items() if "extras" not in path.parts)


def test_damaged_files_keep_no_other_from_the_upgrade(old, caplog):
    Path("runs/datasets/towns/rows/wordy.json").write_text('{"name": "wordy"}')
    Path("runs/datasets/towns/rows/listed.json").write_text('{"name": "lis')
    for path in Path("runs").glob("datasets/retested/versions/*/test.jsonl"):
        path.write_text("")
    assert results().boards[0].systems.keys() == ROWS - {"wordy", "listed"}
    assert "wordy.json is damaged" in caplog.text and "listed.json is damaged" in caplog.text


def test_a_fact_that_is_not_a_number_loses_no_result(old):
    for path in [*Path("runs").glob("datasets/*/models/*/record.json"), *Path("runs").glob("datasets/*/outputs/*")]:
        edit(path, facts={"perplexity": float("nan")})
    before = models()
    nlgbench.run("forecaster", dataset="towns")
    assert models() == before and released_scores().items() <= scores().items()


def upgrade_until_killed(changes):
    """In a child, which is killed as it is about to replace or delete one file more. Gives whether it was."""
    if not (child := os.fork()):
        done = count()

        def audit(event, arguments):
            if event in ("os.rename", "os.remove") and os.path.lexists(arguments[0]) and next(done) == changes:
                os.kill(os.getpid(), signal.SIGKILL)

        try:
            sys.addaudithook(audit)
            upgrade()
        finally:
            os._exit(0)
    return os.WIFSIGNALED(os.waitpid(child, 0)[1])


def test_a_kill_at_any_write_changes_nothing_in_the_end(old, monkeypatch):
    def start_again():
        shutil.rmtree("runs")
        shutil.copytree("format1", "runs", copy_function=os.link)

    def files():
        return {path: content for path, content in old.snapshot().items() if content and not path.name.startswith(".")}

    monkeypatch.setattr(os, "fsync", lambda _: None)
    shutil.copytree("runs", "format1", ignore=shutil.ignore_patterns("counts"))
    start_again()
    original = files()
    upgrade()
    unbroken = files()
    for changes in count():
        start_again()
        if not upgrade_until_killed(changes):
            break
        # Version 0.1 refuses any later format, so it never meets a file that it cannot read.
        assert files() == original or json.loads(Path("runs/workspace.json").read_text())["format"] == 2
        upgrade()
        assert files() == unbroken
        assert not any(map(KEY.search, old.snapshot().values()))
    assert changes > 30
