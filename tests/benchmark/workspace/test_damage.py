import errno
import fcntl
import os
from pathlib import Path

import pytest

import nlgbench
from nlgbench import BenchError

TOY = Path("runs/datasets/toy")


def cut(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


@pytest.fixture
def ran(lab):
    lab.system("mine", train="(model_dir / 'w').write_text('weights')")
    nlgbench.run("mine")
    lab.calls()
    return lab


def test_a_damaged_file_is_named_and_made_again_with_the_least_work(ran, caplog):
    redone = {
        "boards/test.json": [],
        "counts/*/*.npy": [],
        "rows/mine.json": [],
        "../../workspace.json": [],
        "outputs/*.json": ["mine generate"] * 2,
        "models/*/record.json": ["mine train"],
        "models/*/files/w": ["mine train"],
    }
    for pattern, calls in redone.items():
        caplog.clear()
        for board in TOY.glob("boards/*") if "counts" in pattern else ():
            board.unlink()
        for path in (paths := list(TOY.glob(pattern))):
            cut(path)
        assert nlgbench.run("mine").boards[0].systems["mine"]["exact"].score == 100
        assert ran.calls() == calls and f"{paths[0].name} is damaged" in caplog.text, pattern


def test_nothing_is_cleaned_while_a_row_cannot_be_read(ran):
    cut(TOY / "rows/mine.json")
    with pytest.raises(BenchError, match="nothing was deleted"):
        nlgbench.clean()
    assert list(TOY.glob("models/*/files/w"))


def test_cut_training_data_is_not_trained_on_and_preparing_mends_it(ran):
    [path] = TOY.glob("versions/*/train.jsonl")
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:5]))
    with pytest.raises(BenchError, match=r"(?s)train\.jsonl is damaged.*bench prepare shout --name toy"):
        nlgbench.run("mine", seeds=2)
    with pytest.raises(BenchError, match="5 of its 12 examples"):
        nlgbench.export("toy", "train")
    assert ran.calls() == []
    nlgbench.prepare("shout", name="toy")
    assert not nlgbench.run("mine", seeds=2).failures and ran.calls().count("mine train") == 1


def test_a_read_only_workspace_is_scored_and_shown_and_never_written(ran, monkeypatch):
    for path in [*TOY.glob("boards/*"), *TOY.glob("counts/*/*")]:
        path.unlink()
    before, access = ran.snapshot(), os.access
    # Permissions do not bind root, who may be running the tests.
    monkeypatch.setattr(
        os, "access", lambda path, mode, **more: "runs" not in Path(path).parts and access(path, mode, **more)
    )
    assert nlgbench.write_pages()[0].boards[0].systems["mine"]["exact"].score == 100
    with pytest.raises(BenchError, match="read-only"):
        nlgbench.run("mine")
    assert ran.snapshot() == before


def test_a_disk_without_locks_gets_advice(ran, monkeypatch):
    def no_locks(*arguments):
        raise OSError(errno.ENOSYS, "Function not implemented")

    monkeypatch.setattr(fcntl, "flock", no_locks)
    with pytest.raises(BenchError, match=r"(?s)no file locks.*--workspace"):
        nlgbench.run("mine")


def test_git_ignores_a_new_workspace_but_not_a_folder_with_the_user_s_own_files(lab):
    assert Path("runs/.gitignore").read_text().endswith("\n*\n")
    nlgbench.prepare("shout", workspace=".")
    assert not Path(".gitignore").exists()
