"""Running jobs on this machine."""

import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack, suppress
from queue import SimpleQueue
from threading import Event

from nlgbench.api.progress import Progress
from nlgbench.formats.display import Display
from nlgbench.formats.wording import duration
from nlgbench.parallel.machine import cores
from nlgbench.parallel.processes import Died, spawn
from nlgbench.runs.plan import Job
from nlgbench.workspace.folder import Workspace
from nlgbench.workspace.records import locked

#: Takes jobs, each with a sentence on why it runs. Gives each back as it ends, with the reason if it failed.
Executor = Callable[[Sequence[tuple[Job, str]], Display], Iterator[tuple[Job, str | None]]]
THREAD_LIMITS = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS", "RAYON_NUM_THREADS")


def run_here(jobs: Sequence[tuple[Job, str]], display: Display, at_once: int = 1) -> Iterator[tuple[Job, str | None]]:
    """The `Executor` for one machine. Runs side by side share out its cores."""
    at_once = max(1, min(at_once, len(jobs)))
    threads = max(1, cores() // at_once) if at_once > 1 else None
    stop, slots = Event(), SimpleQueue[int]()
    for slot in range(at_once):
        slots.put(slot)

    def run(job: Job, why: str) -> tuple[Job, str | None]:
        slot, started = slots.get(), time.monotonic()
        try:
            display.say(f"{job.label}: {why}")
            with display.bar(job.label) as progress:
                failure = supervise(job, progress, slot, threads, stop)
        finally:
            slots.put(slot)
        if not failure:
            display.say(f"{job.label}: done in {duration(time.monotonic() - started)}")
        return job, failure

    with ThreadPoolExecutor(at_once) as pool:
        try:
            for future in as_completed([pool.submit(run, job, why) for job, why in jobs]):
                yield future.result()
        finally:
            stop.set()
            pool.shutdown(cancel_futures=True)


def supervise(
    job: Job, progress: Progress, slot: int = 0, threads: int | None = None, stop: Event | None = None
) -> str | None:
    """Do one job in a process of its own, wherever this is called. Give the reason if it failed."""
    space, stop, failure = Workspace(job.workspace), stop or Event(), None
    log = space.root / job.log
    try:
        with space.in_use(), ExitStack() as held:
            while not _take(held, space, job):
                progress(0, None, "waiting for another run of the same model")
                if stop.wait(0.2):
                    raise KeyboardInterrupt
            log.parent.mkdir(exist_ok=True)
            messages = spawn(
                "nlgbench.runs.worker",
                (job, slot),
                held.enter_context(log.open("ab")),
                timeout=job.timeout,
                stop=stop,
                environment=dict.fromkeys(THREAD_LIMITS, str(threads)) if threads else None,
            )
            held.callback(messages.close)
            for message in messages:
                if "progress" in message:
                    progress(*message["progress"])
                else:
                    failure = message["error"]
    except (Died, OSError) as death:
        failure = failure or str(death)
        with suppress(OSError), log.open("a") as file:
            print(failure, file=file)
    return failure


def _take(held: ExitStack, space: Workspace, job: Job) -> bool:
    try:
        held.enter_context(locked(space.lock(job.model), wait=False))
    except BlockingIOError:
        return False
    return True
