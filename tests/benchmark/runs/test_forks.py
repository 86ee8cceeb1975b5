import os
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest

from nlgbench.parallel.forks import ForkServer
from nlgbench.parallel.processes import Died, environment_with, spawn

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="workers are forked only on Linux")

WORKER = """
import os, subprocess, sys, time
from nlgbench.parallel.processes import Channel

def main():
    channel = Channel(str)
    exec(channel.request)
    channel.send(done=True)

if __name__ == "__main__":
    main()
"""
TORCH = "from types import SimpleNamespace\noptim, zeros = SimpleNamespace(Adam=list), int\n"


@pytest.fixture
def environment(tmp_path):
    """With a stand-in for torch, which loads at once."""
    (tmp_path / "forked_worker.py").write_text(WORKER)
    (tmp_path / "torch.py").write_text(TORCH)
    return {"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])}


@pytest.fixture
def start(environment, tmp_path):
    with ForkServer("forked_worker", environment_with(environment)) as server, (tmp_path / "log").open("ab") as log:
        yield lambda code, **more: spawn("forked_worker", code, log, environment=environment, server=server, **more)


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().split()[2] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def test_each_fork_has_torch_loaded_and_nothing_of_the_one_before(start, tmp_path):
    code = "print('hello'); channel.send(torch='torch' in sys.modules, marked=hasattr(sys, 'mark')); sys.mark = 1"
    assert [*start(code), *start(code)] == [{"torch": True, "marked": False}] * 2
    assert (tmp_path / "log").read_text() == "hello\nhello\n"


@pytest.mark.parametrize(
    ("code", "timeout", "how"),
    [
        ("os._exit(3)", None, "status 3"),
        ("os.kill(os.getpid(), 9)", None, "signal 9"),
        ("time.sleep(60)", 0.1, "time limit"),
    ],
)
def test_a_fork_that_does_not_finish_says_how_and_spares_the_next(start, code, timeout, how):
    with pytest.raises(Died, match=how):
        list(start(code, timeout=timeout))
    assert list(start("channel.send(torch='torch' in sys.modules)")) == [{"torch": True}]


def test_a_fork_and_its_children_end_with_the_step(start):
    code = "channel.send(pids=[os.getpid(), subprocess.Popen(['sleep', '600']).pid]); time.sleep(600)"
    with closing(start(code)) as messages:
        pids = next(messages)["pids"]
    deadline = time.monotonic() + 30
    while any(map(is_running, pids)):
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_where_torch_does_not_load_a_worker_starts_afresh(environment, tmp_path, request):
    (tmp_path / "torch.py").write_text("raise ImportError")
    start = request.getfixturevalue("start")
    assert list(start("channel.send(torch='torch' in sys.modules)")) == [{"torch": False}]
