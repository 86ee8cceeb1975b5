"""JSON files and locks in a workspace."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path


def file_name(name: str) -> str:
    """A row's name as a file's, which no other name shares, even on a disk that ignores letter case."""
    safe = re.sub(r"[^a-z0-9_-]", "_", name.lower())
    return name if safe == name else f"{safe}.{sha256(name.encode()).hexdigest()[:8]}"


@contextmanager
def locked(path: Path, *, shared: bool = False, wait: bool = True) -> Iterator[None]:
    """Hold a lock that ends with the process, however it ends. Without `wait`, a busy one raises BlockingIOError."""
    import fcntl

    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a+") as file:
        fcntl.flock(file, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | (0 if wait else fcntl.LOCK_NB))
        yield
