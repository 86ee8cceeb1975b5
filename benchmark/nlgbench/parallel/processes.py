"""Plugin code runs in a process of its own, which never outlives the command that started it."""

import gc
import os
import select
import signal
import subprocess
import sys
import time
from collections.abc import Generator, Iterator, Mapping
from contextlib import suppress
from tempfile import TemporaryFile
from threading import Event
from typing import IO, Any

import msgspec

from nlgbench.files import to_json
from nlgbench.parallel.forks import Fork, ForkServer


class Died(Exception):
    """The process ended, or was ended, without finishing. The message says how."""


def spawn(
    module: str,
    request: Any,
    log: IO[bytes] | int,
    *,
    timeout: float | None = None,
    stop: Event | None = None,
    environment: Mapping[str, str] | None = None,
    server: ForkServer | None = None,
) -> Generator[dict[str, Any], None, None]:
    """Run `module`'s main, which talks through a `Channel`, and give its messages until it says `done`.

    A `server` must have the same module and environment.
    """
    # The guard leads the process group and reads a pipe from us. When we are gone, even by kill -9, the read ends and
    # it kills the group: the worker, and whatever that started.
    guard = subprocess.Popen(["/bin/sh", "-c", "read line; kill -9 0"], stdin=subprocess.PIPE, process_group=0)
    reading, writing = os.pipe()
    with (
        guard,
        os.fdopen(reading, "rb", buffering=0) as pipe,
        os.fdopen(writing, "wb") as far_end,
        TemporaryFile() as orders,
    ):
        orders.write(to_json(request))
        orders.seek(0)
        fork = (
            server.start(orders.fileno(), log.fileno(), writing, guard.pid)
            if server and not isinstance(log, int)
            else None
        )
        worker = fork or subprocess.Popen(
            [sys.executable, "-P", "-u", "-X", "faulthandler", "-m", module, str(writing)],
            stdin=orders,
            stdout=log,
            stderr=subprocess.STDOUT,
            pass_fds=[writing],
            process_group=guard.pid,
            env=environment_with(environment or {}),
        )
        far_end.close()
        try:
            yield from _messages(worker, pipe, timeout, stop or Event())
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(guard.pid, signal.SIGKILL)
            worker.kill()
            worker.wait()


def environment_with(changes: Mapping[str, str]) -> dict[str, str]:
    return {**os.environ, "PYTHONHASHSEED": "0", **changes}


def _messages(
    worker: subprocess.Popen[bytes] | Fork, pipe: IO[bytes], timeout: float | None, stop: Event
) -> Iterator[dict[str, Any]]:
    started, pending = time.monotonic(), b""
    while not stop.is_set():
        if timeout is not None and time.monotonic() - started > timeout:
            raise Died(f"it passed the time limit of {timeout:g} s")
        status = worker.poll()
        if select.select([pipe], [], [], 0.1)[0] and (chunk := pipe.read(1 << 16)):
            *lines, pending = (pending + chunk).split(b"\n")
            for message in map(msgspec.json.decode, lines):
                if "done" in message:
                    return
                yield message
        elif status is not None:
            raise Died(_how(status))
        else:
            time.sleep(0.005)
    raise KeyboardInterrupt


def _how(status: int) -> str:
    if status >= 0:
        return f"its process exited with status {status} before it had finished"
    hint = ", as happens when memory runs out" if -status == signal.SIGKILL else ""
    return f"its process was killed by signal {-status} ({signal.strsignal(-status)}){hint}"


class Channel:
    """The worker's end: the request that it was started with, and a way to answer."""

    def __init__(self, kind: Any) -> None:
        gc.set_threshold(50_000)  # importing torch makes many objects and no garbage
        self.request = msgspec.json.decode(sys.stdin.buffer.read(), type=kind)
        self.pipe = os.fdopen(int(sys.argv.pop()), "wb")
        os.set_inheritable(self.pipe.fileno(), False)

    def send(self, **message: Any) -> None:
        self.pipe.write(to_json(message) + b"\n")
        self.pipe.flush()
