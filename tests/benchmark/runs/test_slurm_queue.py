"""Waiting for Slurm, with a made-up queue and clock. tests/drills/slurm.py tries a real one."""

from types import SimpleNamespace

import pytest

import nlgbench
from nlgbench.runs import slurm


class Cluster:
    """Jobs leave the queue at once, and what they write is seen `delay` seconds later; with None, never."""

    def __init__(self):
        self.now, self.delay, self.submitted, self.waiting = 1.0, 0, [], []

    def submit(self, work, job):
        self.submitted.append(job)
        self.waiting.append((work, job, self.now, dict(slurm.os.environ)))
        return SimpleNamespace(job_id="1")

    def sleep(self, seconds):
        self.now += seconds
        if self.waiting and self.delay is not None and self.now >= self.waiting[0][2] + self.delay:
            work, job, _, environment = self.waiting.pop(0)
            with pytest.MonkeyPatch.context() as node:
                node.setattr(slurm.os, "environ", environment)
                work(job)


@pytest.fixture
def cluster(lab, monkeypatch):
    submitit, cluster = pytest.importorskip("submitit"), Cluster()
    cluster.parameters = {}
    executor = SimpleNamespace(update_parameters=cluster.parameters.update, submit=cluster.submit)
    monkeypatch.setattr(submitit, "SlurmExecutor", lambda *_, **__: executor)
    monkeypatch.setattr(slurm, "shutil", SimpleNamespace(which=str))
    monkeypatch.setattr(slurm, "time", SimpleNamespace(sleep=cluster.sleep, monotonic=lambda: cluster.now))
    monkeypatch.setattr(slurm, "_queue", dict)
    lab.system("loud")
    return cluster


def test_a_job_is_not_called_killed_while_the_disk_is_slow(lab, cluster):
    cluster.delay = 20
    assert not nlgbench.run("loud", on="slurm").failures
    assert lab.score("loud") == 100


def test_a_job_that_leaves_nothing_was_killed(cluster):
    cluster.delay = None
    [failure] = nlgbench.run("loud", on="slurm").failures
    assert "was killed" in failure.reason and 30 < cluster.now < 60


def test_a_job_whose_results_never_show_is_a_failure(cluster, monkeypatch):
    monkeypatch.setattr(slurm, "supervise", lambda *_: None)
    [failure] = nlgbench.run("loud", on="slurm").failures
    assert "the shared disk does not show its results" in failure.reason and cluster.now > 30


def test_srun_is_told_the_number_of_cpus(lab, cluster):
    lab.configure("[slurm]\ncpus = 3")
    nlgbench.run("loud", on="slurm")
    assert cluster.parameters["cpus_per_task"] == 3 and "--cpus-per-task=3" in cluster.parameters["srun_args"]


def test_a_secret_reaches_the_node_outside_the_job(lab, cluster):
    key = "sk-MadeUpKey000000000001"
    lab.system("loud", train=f"assert config.suffix == '{key}'", generate="return [i.text for i in inputs]")
    assert not nlgbench.run("loud", on="slurm", settings={"suffix": key}).failures
    assert key not in repr(cluster.submitted)
