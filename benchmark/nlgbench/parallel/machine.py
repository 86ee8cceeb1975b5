"""The machine that a run is on."""

import os
import platform
import re
import resource
import sys
import time
from importlib.metadata import version
from pathlib import Path
from typing import Any

from nlgbench.api.errors import BenchError

LIBRARIES = ("torch", "numpy", "numba", "sklearn", "tokenizers", "transformers", "openai")
#: Where a container's limits are, under version 2 of Linux's control groups.
CGROUP = Path("/sys/fs/cgroup")


def cores() -> int:
    present = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    quota, period = _limit("cpu.max") or (present, 1)
    return min(present, max(1, quota // period))


def threads_asked() -> int | None:
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return int(asked) if asked.isdigit() else None


def threads() -> int:
    """How many this process's libraries use."""
    return threads_asked() or cores()


def processor_seconds() -> float:
    """The processor time of this process, and of its children that have ended."""
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def memory_gb() -> float:
    return min([os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"), *_limit("memory.max")]) / 2**30


def _limit(name: str) -> list[int]:
    """The numbers of one of this container's limits. There are none where it is unlimited."""
    words = (CGROUP / name).read_text().split() if os.access(CGROUP / name, os.R_OK) else []
    return [] if "max" in words else list(map(int, words))


def gpus() -> int:
    """How many NVIDIA cards this process may use, learnt without importing torch."""
    cards = len(list(Path("/dev").glob("nvidia[0-9]*")))
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    return cards if visible is None else min(cards, sum(name not in ("", "-1") for name in visible.split(",")))


def choose_device(asked: str, slot: int) -> str:
    """`auto` is a GPU where there is one. Runs side by side, each in its `slot`, take the GPUs in turn."""
    if asked == "cpu":
        return asked
    import torch

    # A card whose driver is too old is counted, but is not available.
    cards = torch.cuda.device_count() if torch.cuda.is_available() else 0
    if asked == "auto" and not cards:
        return "cpu"
    device = torch.device(f"cuda:{slot % max(cards, 1)}" if asked in ("auto", "cuda") else asked)
    if device.type == "cuda":
        if device.index >= cards:
            raise BenchError(f"there is no device {asked}: torch finds {cards} GPUs here. Leave --device out.")
        torch.cuda.set_device(device)
    return str(device)


def peak_memory_mb() -> float:
    """The most that this process or a child has held, plus the most that torch has held on its GPU."""
    own, children = (resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    if sys.platform == "linux":  # where that figure starts from the peak of the command that started this process
        own = int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0])
    return max(own, children) / (2**20 if sys.platform == "darwin" else 2**10) + peak_gpu_memory_mb()


def peak_gpu_memory_mb() -> float:
    """It neither imports torch nor wakes a card."""
    cuda = sys.modules.get("torch.cuda")
    return cuda.max_memory_reserved() / 2**20 if cuda and cuda.is_initialized() else 0.0


def describe_machine(device: str) -> dict[str, Any]:
    """The hardware, and the versions of the libraries that this process has used."""
    if device.startswith("cuda"):
        hardware = sys.modules["torch"].cuda.get_device_name(device)
    else:
        details = Path("/proc/cpuinfo")
        model = re.search(r"model name\s*: (.*)", details.read_text()) if details.exists() else None
        hardware = f"{model[1] if model else platform.machine()}, {threads()} thread" + "s" * (threads() > 1)
    used = {name: str(sys.modules[name].__version__) for name in LIBRARIES if name in sys.modules}
    return {
        "hardware": hardware,
        "versions": {"python": platform.python_version(), "nlgbench": version("nlgbench"), **used},
    }
