"""Time contenders side by side, and print their ratio with its spread and the hardware.

A contender is a command (a list of arguments) or a callable without arguments:

    ours, peer = race({"nlgbench": ["bench", "score", ...], "sacrebleu": run_sacrebleu}, repeats=3)
    assert same_scores(ours.result, peer.result)
    report("BLEU, 5 systems", ours, peer)
"""

import json
import os
import platform
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from typing import Any

# Installed packages have bytecode. An editable install gets it on its first run, unless this is set.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

#: The variable by which `targets.py` tells a script where to put its figures.
RECORD = "PERF_RECORD"

Contender = Callable[[], Any] | Sequence[str | Path]


@dataclass
class Timing:
    """The wall-clock seconds of each repeat, and the last result: a command's output, or what a callable returned."""

    name: str
    seconds: list[float] = field(default_factory=list)
    result: Any = None

    def summary(self) -> tuple[float, float, float]:
        """The median, least and most seconds."""
        return median(self.seconds), min(self.seconds), max(self.seconds)

    def __str__(self) -> str:
        spread = f"{min(self.seconds):.2f} to {max(self.seconds):.2f}, {len(self.seconds)} runs"
        return f"{self.name}: {median(self.seconds):.2f} s ({spread if len(self.seconds) > 1 else '1 run'})"


def run(contender: Contender) -> Any:
    """Run a contender once, untimed, for example to warm its caches."""
    if callable(contender):
        return contender()
    done = subprocess.run([str(part) for part in contender], capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{contender[0]} ended with status {done.returncode}:\n{done.stderr or done.stdout}")
    return done.stdout


def race(contenders: Mapping[str, Contender], repeats: int | Mapping[str, int] = 3) -> list[Timing]:
    """Time each contender, taking turns so that a slow spell of the machine falls on all of them.

    `repeats` may be given by name, to run a slow peer less often. Nothing is warmed up here.
    """
    wanted = dict.fromkeys(contenders, repeats) if isinstance(repeats, int) else repeats
    timings = [Timing(name) for name in contenders]
    for turn in range(max(wanted.values())):
        for timing in timings:
            if turn < wanted[timing.name]:
                start = time.perf_counter()
                timing.result = run(contenders[timing.name])
                timing.seconds.append(time.perf_counter() - start)
    return timings


def report(work: str, ours: Timing, *peers: Timing) -> None:
    """Print the median times, and each peer's over ours. The spread pairs the fastest run with the slowest."""
    print(f"{work}\n  {ours}")
    for peer in peers:
        ratio = median(peer.seconds) / median(ours.seconds)
        low, high = min(peer.seconds) / max(ours.seconds), max(peer.seconds) / min(ours.seconds)
        print(f"  {peer}\n    {ours.name} is {ratio:.1f}x as fast ({low:.1f}x to {high:.1f}x)")
        times = f"{median(ours.seconds):.2f} s against {median(peer.seconds):.2f} s for {peer.name}"
        record("speed", f"{work}: {times}", ratio, low, high)
    print(f"  on {hardware()}", flush=True)


def record(kind: str, work: str, figure: float, *spread: float) -> None:
    """Hand a figure to the table, if one is being made. It is of speed (a ratio), growth, seconds or gigabytes."""
    if path := os.environ.get(RECORD):
        with Path(path).open("a") as file:
            print(json.dumps([kind, work, figure, spread]), file=file)


def cost(work: str, command: Sequence[str | Path], environment: Mapping[str, str] | None = None) -> tuple[float, float]:
    """Run a command once, and print and give its seconds and its peak megabytes."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, env=environment)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    seconds, megabytes = time.perf_counter() - start, usage.ru_maxrss / 1024
    print(f"{work}: {seconds:.1f} s, {megabytes:.0f} MB", flush=True)
    return seconds, megabytes


def record_growth(work: str, usual: tuple[float, float], tenfold: tuple[float, float]) -> None:
    """From the `cost` of a job, and of one that is ten times as large."""
    for name, unit, before, after in zip(("time", "peak memory"), ("s", "MB"), usual, tenfold, strict=True):
        record("growth", f"{work}, {name}: from {before:.1f} to {after:.1f} {unit}", after / before)


def hardware() -> str:
    """The processor, the cores that this process may use, and the Python version."""
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    processor = next((line.split(":")[1].strip() for line in lines if line.startswith("model name")), None)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return f"{processor or platform.machine()}, {cores} cores, Python {platform.python_version()}"
