"""Running jobs on this machine."""

import os
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack, closing, nullcontext, suppress
from dataclasses import dataclass
from queue import SimpleQueue
from threading import Event

from nlgbench.api.progress import Progress
from nlgbench.discovery.fingerprints import modules_of
from nlgbench.discovery.opened_files import OWN_PACKAGES
from nlgbench.discovery.syntax import read_syntax
from nlgbench.formats.display import Display
from nlgbench.formats.wording import duration
from nlgbench.parallel.forks import ForkServer
from nlgbench.parallel.machine import cores, gpus, memory_gb, threads_asked
from nlgbench.parallel.processes import Died, environment_with, spawn
from nlgbench.runs.job import Job, SystemJob
from nlgbench.workspace.folder import Workspace
from nlgbench.workspace.locks import locked

#: Takes jobs, each with a sentence on why it runs. Gives each back as it ends, with the reason if it failed.
Executor = Callable[[Sequence[tuple[Job, str]], Display], Iterator[tuple[Job, str | None]]]

THREAD_LIMITS = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS", "RAYON_NUM_THREADS")
_GB_FOR_A_SMALL_MODEL = 2
_WORKER = "nlgbench.runs.worker"


@dataclass(frozen=True)
class Local:
    """The `Executor` for one machine.

    Small models run side by side with one thread each. That is faster than one after another on all the cores, other
    programs cannot stall them, and their results do not depend on the number of cores. Large ones share out the cores.
    """

    jobs: int | None = None
    threads: int | None = None

    def __call__(self, jobs: Sequence[tuple[Job, str]], display: Display) -> Iterator[tuple[Job, str | None]]:
        for small in (True, False):
            if not (group := [pair for pair in jobs if pair[0].small == small]):
                continue
            threads, device = self.threads or (threads_asked() or small or None), group[0][0].device
            usual = min(cores() // threads, int(memory_gb() // _GB_FOR_A_SMALL_MODEL)) if small and threads else 1
            if device != "cpu" and gpus():
                usual = gpus() if device in ("auto", "cuda") else 1
            at_once = max(1, min(self.jobs or usual, len(group)))
            yield from _side_by_side(group, display, at_once, int(threads or max(1, cores() // at_once)))


def in_terminal(jobs: Sequence[tuple[Job, str]], display: Display) -> Iterator[tuple[Job, str | None]]:
    """The `Executor` of --debug: this very process, where `print`, `breakpoint()` and tracebacks reach the user."""
    from nlgbench.runs.worker import work

    for job, why in jobs:
        display.say(f"{job.label}: {why}")
        failure = None
        with locked(Workspace(job.workspace).lock(job.lock)):
            for step in job.steps():
                failure = failure or work(job, step, 0, lambda *progress: None)
        yield job, failure


def supervise(
    job: Job,
    progress: Progress,
    slot: int = 0,
    threads: int | None = None,
    stop: Event | None = None,
    server: ForkServer | None = None,
) -> str | None:
    """Do one job, each step in a process of its own, wherever this is called. Give the reason if it failed."""
    space, stop, failure = Workspace(job.workspace), stop or Event(), None
    log = space.root / job.log
    threads = threads or threads_asked() or (1 if job.small else None)
    environment = _environment(threads)
    try:
        with space.in_use(), ExitStack() as held:
            while not _take(held, space, job):
                progress(0, None, "waiting for another run of the same model")
                if stop.wait(0.2):
                    raise KeyboardInterrupt
            log.parent.mkdir(exist_ok=True)
            file = held.enter_context(log.open("ab"))
            for step in job.steps():
                request = job, step, slot
                messages = spawn(
                    _WORKER, request, file, timeout=job.timeout, stop=stop, environment=environment, server=server
                )
                with closing(messages):
                    for message in messages:
                        if "progress" in message:
                            progress(*message["progress"])
                        else:
                            failure = message["error"]
                if failure:
                    break
    except (Died, OSError) as death:
        failure = failure or str(death)
        with suppress(OSError), log.open("a") as text:
            print(failure, file=text)
    return failure


def _side_by_side(
    jobs: Sequence[tuple[Job, str]], display: Display, at_once: int, threads: int
) -> Iterator[tuple[Job, str | None]]:
    stop, slots = Event(), SimpleQueue[int]()
    for slot in range(at_once):
        slots.put(slot)
    forked = {job.key for job, _ in jobs if _may_fork(job, threads)}
    # Loading torch once saves time only where some jobs wait for others.
    forks = ForkServer(_WORKER, environment_with(_environment(threads))) if len(forked) > at_once else nullcontext()

    def run(job: Job, why: str) -> tuple[Job, str | None]:
        slot, started = slots.get(), time.monotonic()
        try:
            display.say(f"{job.label}: {why}")
            with display.bar(job.label) as progress:
                failure = supervise(job, progress, slot, threads, stop, server if job.key in forked else None)
        finally:
            slots.put(slot)
        if not failure:
            display.say(f"{job.label}: done in {duration(time.monotonic() - started)}")
        return job, failure

    with forks as server, ThreadPoolExecutor(at_once) as pool:
        try:
            for future in as_completed([pool.submit(run, job, why) for job, why in jobs]):
                yield future.result()
        finally:
            stop.set()
            pool.shutdown(cancel_futures=True)


def _environment(threads: int | None) -> dict[str, str]:
    environment = dict.fromkeys(THREAD_LIMITS, str(threads)) if threads else {}
    # Threads that spin while they wait take the cores from those that they wait for, on any busy machine.
    environment["GOMP_SPINCOUNT"] = os.environ.get("GOMP_SPINCOUNT", "1000")
    environment["KMP_BLOCKTIME"] = os.environ.get("KMP_BLOCKTIME", "0")
    return environment


def _may_fork(job: Job, threads: int) -> bool:
    """A fork has no threads and no card, and comes too late for a plugin that sets variables before it loads torch."""
    if sys.platform != "linux" or threads > 1 or gpus() or not isinstance(job, SystemJob):
        return False
    if job.source.module.partition(".")[0] not in OWN_PACKAGES:
        return False
    return any("torch" in read_syntax(path.read_bytes()).imports for _, path, _ in modules_of(job.source))


def _take(held: ExitStack, space: Workspace, job: Job) -> bool:
    try:
        held.enter_context(locked(space.lock(job.lock), wait=False))
    except BlockingIOError:
        return False
    return True
