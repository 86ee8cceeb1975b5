"""The files that a plugin reads, such as a prompt or a word list. A result is reused only while they are the same."""

import os
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from hashlib import file_digest
from importlib.util import source_from_cache
from pathlib import Path
from typing import Any

from nlgbench.api.hashing import fingerprint
from nlgbench.discovery.syntax import read_syntax
from nlgbench.files import cache_folder

#: For each path, its content's digest; None where there was no such file. Relative paths start in the plugin's folder.
FileDigests = dict[str, str | None]

OWN_PACKAGES = {"nlgbench", "nlgbench_tasks", "nlgbench_plugins", "nlgbench_leaderboard"}
_SYSTEM_FOLDERS = ("/dev", "/proc", "/sys", "/etc", "/usr", "/lib", "/run", "/System", "/Library", "/private/etc")
#: A larger file is identified by its size and modification time, and is not hashed.
_LARGEST_READ = 64 << 20


@dataclass(eq=False)
class Opened:
    """Paths that Python opened. Compiled libraries and other processes open files unseen."""

    read: set[str] = field(default_factory=set)
    written: set[str] = field(default_factory=set)
    listed: set[str] = field(default_factory=set)

    def inputs(self, home: Path, ignored: Collection[Path] = ()) -> set[Path]:
        """What was only read, and belongs to no library, cache or operating system. `home` is the plugin's folder."""
        paths = {found for path in self.read - self.written if (found := _input_at(path, home))}
        # A folder that was listed is tracked as `FOLDER/*`. Not so the plugin's own, which holds unrelated files.
        folders = {Path(folder) for folder in self.listed} - {Path(path).parent for path in self.written}
        paths |= {folder / "*" for folder in folders if home in folder.parents and _is_input(folder, home)}
        return {path for path in paths if not any(map(path.is_relative_to, [cache_folder().resolve(), *ignored]))}


_watching: list[Opened] = []


@contextmanager
def watching(opened: Opened | None = None) -> Iterator[Opened]:
    _add_audit_hook()
    _watching.append(opened := opened or Opened())
    try:
        yield opened
    finally:
        _watching.remove(opened)


def digests_of(paths: Iterable[Path], home: Path) -> FileDigests:
    return {stored_name(path, home): digest_of(path) for path in paths}


def stored_name(path: Path, home: Path) -> str:
    """The path's key in `FileDigests`."""
    return str(path.relative_to(home) if path.is_relative_to(home) else path)


def changed_files(digests: Mapping[str, str | None], home: Path) -> list[str]:
    """The files that differ now. One whose whole folder is missing is taken to be on another machine, unchanged."""
    return [path for path, was in digests.items() if (home / path).parent.exists() and digest_of(home / path) != was]


def digest_of(path: Path) -> str | None:
    try:
        if path.name == "*":
            return fingerprint(sorted(each.name for each in path.parent.glob("[!.]*") if each.name != "__pycache__"))
        if path.is_dir() or path.stat().st_size > _LARGEST_READ:
            return stamp(path)
        if not path.is_file():  # reading a pipe would wait for ever
            return None
        if path.suffix == ".py":
            return read_syntax(path.read_bytes()).digest
        with path.open("rb") as file:
            return file_digest(file, "sha256").hexdigest()[:16]
    except OSError:
        return None


def stamp(path: Path) -> str:
    """A fingerprint of the size and modification time of a file, or of all the files in a folder."""
    files = {str(file.relative_to(path)): file.stat() for file in (path, *path.rglob("*")) if file.is_file()}
    return fingerprint({name: (stat.st_size, int(stat.st_mtime)) for name, stat in files.items()})


def named_paths(values: Iterable[Any], workspace: Path, opened: Collection[str] = ()) -> set[Path]:
    """The files and folders that settings name, such as a pretrained model's, which compiled code may read.

    A bare word, such as the revision `main`, names a folder of that name only if a file in it was opened.
    """
    paths = set()
    for value in (part for each in values for part in (each if isinstance(each, list | tuple) else [each])):
        if isinstance(value, str | Path) and os.path.exists(value):  # noqa: PTH110, since any text may come
            path = Path(value).resolve()
            is_path = isinstance(value, Path) or os.sep in value or (path.suffix and path.is_file())
            was_read = any(file.startswith(f"{path}{os.sep}") for file in opened)
            if (is_path or was_read) and not workspace.is_relative_to(path):
                paths.add(path)
    return paths


@cache
def _add_audit_hook() -> None:
    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and _watching and not isinstance(arguments[0], int):
            with suppress(OSError, ValueError):
                path, writing = os.path.realpath(os.fsdecode(arguments[0])), arguments[2] & (os.O_WRONLY | os.O_RDWR)
                for opened in _watching:
                    (opened.written if writing else opened.read).add(path)
        elif event in ("os.listdir", "os.scandir") and _watching and isinstance(arguments[0], str | Path):
            if "importlib" not in sys._getframe(1).f_code.co_filename:
                for opened in _watching:
                    opened.listed.add(os.path.realpath(arguments[0]))
        elif event == "os.rename":
            for opened in _watching:
                opened.written.add(os.path.realpath(os.fsdecode(arguments[1])))

    sys.addaudithook(audit)


@cache
def _input_at(opened: str, home: Path) -> Path | None:
    path = Path(opened)
    with suppress(ValueError):  # importing a module opens its compiled form
        path = Path(source_from_cache(path)) if path.suffix == ".pyc" else path
    return path if _is_input(path, home) and not path.is_dir() else None


def _is_input(path: Path, home: Path) -> bool:
    beside = path.is_relative_to(home) and home.name not in OWN_PACKAGES
    parts = path.relative_to(home).parts if beside else path.parts
    if any(part.startswith(".") or part.endswith(("-packages", ".egg-info", ".dist-info")) for part in parts):
        return False
    if (OWN_PACKAGES & {*parts[-5:-1]} and path.suffix in (".py", ".pyi", ".nbi", ".nbc")) or "__pycache__" in parts:
        return False
    caches = filter(None, map(os.environ.get, ("HF_HOME", "XDG_CACHE_HOME", "TORCH_HOME", "NUMBA_CACHE_DIR")))
    foreign: list[str | Path] = [
        *_SYSTEM_FOLDERS,
        sys.prefix,
        sys.base_prefix,
        Path.home() / "Library" / "Caches",
        *caches,
    ]
    return beside or not any(map(path.is_relative_to, foreign))
