"""Workers that are forks of one process which has loaded torch. Loading it takes longer than many a small run."""

import gc
import os
import select
import signal
import socket
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from importlib import import_module
from typing import Self

_NUMBER = 8


class Fork:
    """As much of `subprocess.Popen` as `spawn` needs. Its parent writes its id to `news`, and then its status."""

    def __init__(self, news: int) -> None:
        self._news = news
        self.returncode: int | None = None
        self.pid = self._read()

    def poll(self) -> int | None:
        return self.wait() if self.returncode is not None or select.select([self._news], [], [], 0)[0] else None

    def wait(self) -> int:
        if self.returncode is None:
            status = self._read()
            self.returncode = -signal.SIGKILL if status is None else status
            os.close(self._news)
        return self.returncode

    def kill(self) -> None:
        if self.pid and self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, signal.SIGKILL)

    def _read(self) -> int | None:
        return int(text) if (text := os.read(self._news, _NUMBER)) else None


class ForkServer:
    """Each fork runs `module`'s main, in this environment. The server loads no plugin, and ends with the command."""

    def __init__(self, module: str, environment: Mapping[str, str]) -> None:
        self._socket, far_end = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        with far_end:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-u", "-X", "faulthandler", "-m", __spec__.name, module],
                stdin=far_end.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                process_group=0,
                env=environment,
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._socket.close()
        self._process.kill()
        self._process.wait()

    def start(self, orders: int, log: int, answers: int, group: int) -> Fork | None:
        """None if the server has ended, as where torch does not load. A worker that starts afresh can say why."""
        news, far_end = os.pipe()
        with suppress(OSError):
            socket.send_fds(self._socket, [b"%d" % group], [orders, log, answers, far_end])
        os.close(far_end)
        if (fork := Fork(news)).pid:
            return fork
        fork.wait()
        return None


def _serve() -> tuple[int, Sequence[int]]:
    """It returns only in a worker, with its process group and its files."""
    requests = socket.socket(fileno=0)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while (request := socket.recv_fds(requests, 32, 4))[0]:
        group, (*files, news), *_ = request
        # A process in between waits for the worker, which is not the command's child, and tells how it ended.
        if not os.fork():
            requests.close()
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            if not (worker := os.fork()):
                os.close(news)
                return int(group), files
            for file in files:
                os.close(file)
            with suppress(BrokenPipeError):
                os.write(news, b"%*d" % (_NUMBER, worker))
                os.write(news, b"%*d" % (_NUMBER, os.waitstatus_to_exitcode(os.waitpid(worker, 0)[1])))
            os._exit(0)
        for file in (*files, news):
            os.close(file)
    sys.exit()


def main() -> None:
    gc.disable()
    module = import_module(sys.argv.pop())
    torch = import_module("torch")
    torch.optim.Adam([torch.zeros(1)])  # the first optimiser imports as much again
    gc.freeze()
    gc.enable()
    group, (orders, log, answers) = _serve()
    os.setpgid(0, group)
    for standard, file in enumerate((orders, log, log)):
        os.dup2(file, standard)
    sys.argv.append(str(answers))
    module.main()


if __name__ == "__main__":
    main()
