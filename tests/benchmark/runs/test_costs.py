import os

import pytest

import nlgbench
from nlgbench.parallel import machine


def test_time_in_which_a_one_thread_training_was_not_running_is_not_its_cost(lab):
    work = "time.sleep(1)\nstart = time.process_time()\nwhile time.process_time() < start + 0.1: pass"
    lab.system("remote", train=work)
    path = lab.system("local", train=work)
    path.write_text(path.read_text().replace("seed, progress):", "seed, progress, device):"))

    nlgbench.run(["local", "remote"], device="cpu", threads=1)

    seconds = {entrant.name: entrant.train_seconds for entrant in lab.board().entrants}
    assert 0.1 <= seconds["local"] < 1 < seconds["remote"]  # one that takes no device may be waiting for another's


def test_a_runs_peak_memory_is_not_that_of_the_program_that_started_it(lab):
    lab.system("light")
    lab.system("heavy", train="held = b'x' * 300_000_000")
    held = b"x" * 300_000_000

    nlgbench.run(["light", "heavy"])

    [results] = nlgbench.leaderboard()
    peaks = {run.name: run.peak_memory_mb for run in results.runs}
    assert peaks["light"] < len(held) / 2**20 < peaks["heavy"]


@pytest.mark.parametrize(
    ("quota", "limit", "cores", "gigabytes"),
    [("450000 100000", 2**33, 4, 8), ("50000 100000", 2**30, 1, 1), ("max 100000", "max", 64, 256)],
)
def test_a_container_has_only_its_share_of_the_machine(tmp_path, monkeypatch, quota, limit, cores, gigabytes):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.setattr(os, "sysconf", lambda _: 2**19)
    monkeypatch.setattr(machine, "CGROUP", tmp_path)
    (tmp_path / "cpu.max").write_text(f"{quota}\n")
    (tmp_path / "memory.max").write_text(f"{limit}\n")
    assert (machine.cores(), machine.memory_gb()) == (cores, gigabytes)
