import compileall
import os
import shutil
import sys
from pathlib import Path

import pytest
from lab import Lab

import nlgbench

ROOT = Path(__file__).parents[1]
MEMORY, NOEXEC = "/dev/shm", getattr(os, "ST_NOEXEC", 0)

# Tests run side by side, and their models are tiny: more threads would only wait for each other.
os.environ.setdefault("OMP_NUM_THREADS", "1")


def pytest_configure():
    # Thousands of files are flushed and replaced, which can take a slow disk far longer than the tests' own work.
    if os.access(MEMORY, os.W_OK) and shutil.disk_usage(MEMORY).free > 2**32 and not os.statvfs(MEMORY).f_flag & NOEXEC:
        os.environ.setdefault("PYTEST_DEBUG_TEMPROOT", MEMORY)


def pytest_sessionstart():
    # Hundreds of workers import the packages. Where Python writes no bytecode, each would compile them again.
    for folder in ("benchmark", "tasks", "plugins", "leaderboard") if sys.dont_write_bytecode else ():
        compileall.compile_dir(ROOT / folder, quiet=2)


@pytest.fixture(scope="session")
def reference():
    """The folder of real data and official scores, which is not part of the repository."""
    folder = Path(os.environ.get("NLGBENCH_REFERENCE", ROOT.parent / "shared"))
    if not (folder / "golden").is_dir():
        pytest.skip("no reference data: set NLGBENCH_REFERENCE to the folder that holds data/ and golden/")
    return folder.resolve()


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu"):
        import torch

        if not torch.cuda.is_available():
            pytest.skip("no CUDA device")


@pytest.fixture(autouse=True)
def _one_thread():
    """The variable above does not hold for a whole session, and two threads make a tiny training far slower."""
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(1)


@pytest.fixture(autouse=True)
def _terminal_width(monkeypatch):
    """Tables are laid out for the terminal's width, which must not be that of whoever runs the tests."""
    monkeypatch.setenv("COLUMNS", "120")


@pytest.fixture
def empty_lab(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("BENCH_WORKSPACE", raising=False)
    monkeypatch.setattr(sys, "path", list(sys.path))
    return Lab(tmp_path)


@pytest.fixture
def lab(empty_lab):
    nlgbench.prepare("shout", name="toy")
    return empty_lab
