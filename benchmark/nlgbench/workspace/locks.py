"""Locks that end with their process, however it ends."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from nlgbench.api.errors import BenchError

_NO_LOCKS = {errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP, errno.EINVAL}


@contextmanager
def locked(path: Path, *, shared: bool = False, wait: bool = True) -> Iterator[None]:
    """Without `wait`, a busy lock raises BlockingIOError."""
    import fcntl

    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a+") as file:
        try:
            fcntl.flock(file, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | (0 if wait else fcntl.LOCK_NB))
        except OSError as error:
            if error.errno not in _NO_LOCKS:
                raise
            raise BenchError(
                f"the disk of {path.parents[1]} has no file locks (flock: {error.strerror}), which keep commands from "
                "spoiling each other's work.\nPut the workspace on another disk with --workspace, or mount this one "
                "with locks, as `-o flock` does for Lustre."
            ) from None
        yield
