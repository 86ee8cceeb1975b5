"""What a run does with GPUs, where torch's answers about them are made up."""

from threading import Barrier, Event
from types import SimpleNamespace
from unittest.mock import MagicMock

import pytest
import torch

from nlgbench import BenchError
from nlgbench.parallel import machine
from nlgbench.runs import local
from nlgbench.runs.reporter import Reporter


@pytest.fixture
def two_cards(monkeypatch):
    monkeypatch.setattr(local, "gpus", lambda: 2)
    for name, answer in {"device_count": 2, "is_available": True, "set_device": None}.items():
        monkeypatch.setattr(torch.cuda, name, lambda *_, answer=answer: answer)


def test_auto_is_the_cpu_where_the_driver_is_too_old(two_cards, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert machine.choose_device("auto", 1) == "cpu"
    with pytest.raises(BenchError, match="finds 0 GPUs"):
        machine.choose_device("cuda", 0)


def test_each_run_takes_the_card_that_a_long_run_leaves_free(two_cards, monkeypatch):
    cards, both_started, last_done = {}, Barrier(2), Event()

    def supervise(job, progress, slot, *_):
        cards[job.label] = machine.choose_device(job.device, slot)
        if job.label < 2:
            both_started.wait(60)
        if job.label == 0:
            last_done.wait(60)
        if job.label == 4:
            last_done.set()

    monkeypatch.setattr(local, "supervise", supervise)
    jobs = [(SimpleNamespace(key=number, label=number, small=False, device="auto"), "") for number in range(5)]
    assert len(list(local.Local()(jobs, MagicMock()))) == 5
    assert {cards.pop(0)} == {"cuda:0", "cuda:1"} - set(cards.values())


def test_peak_memory_counts_the_card(monkeypatch, tmp_path):
    on_host = machine.peak_memory_mb() - machine.peak_gpu_memory_mb()
    monkeypatch.setattr(torch.cuda, "is_initialized", lambda: True)
    monkeypatch.setattr(torch.cuda, "max_memory_reserved", lambda: 2**35)
    hooks = {"files": dict, "resumable": lambda _: True, "on_point": print, "clock": float}
    record = Reporter(lambda *_: None, "training", tmp_path, "cuda", **hooks).summary()
    assert record.peak_memory_mb == pytest.approx(on_host + 32768, abs=100)
    assert record.facts == {"peak_gpu_memory_mb": 32768}
