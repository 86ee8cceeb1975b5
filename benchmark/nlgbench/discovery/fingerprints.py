"""Fingerprints of code. It is read, never imported, so that checking a board never loads torch."""

import site
import sys
from collections.abc import Collection, Iterator
from functools import cache
from hashlib import sha256
from importlib.util import find_spec
from pathlib import Path

import msgspec

from nlgbench.api.hashing import fingerprint
from nlgbench.api.task import Task
from nlgbench.discovery.sources import PluginSource, installed, source_of
from nlgbench.discovery.syntax import read_syntax

STEPS = ("train", "generate", "log_probabilities")
#: The parts of the core that count as a plugin's code when it imports them.
#: The rest is interfaces and plumbing, whose upgrades must not retrain everybody's models.
_DECIDING_PARTS = {"text", "metrics", "statistics", "tables", "boards"}
#: What a system that takes the `task` argument may learn from it.
_SHOWN_TO_SYSTEMS = ("mask", "unmask", "normalise", "content", "instruction", "tokenised")


class Code(msgspec.Struct, frozen=True):
    """The code that each of a system's steps runs, and the task's code that shapes what the system sees."""

    train: str
    generate: str
    log_probabilities: str
    task: str | None = None


def system_code(source: PluginSource, task_code: str | None = None) -> Code | None:
    """None where the plugin is not on this machine."""
    codes = {step: code for step in STEPS if (code := code_of(source, without={*STEPS} - {step}))}
    return Code(**codes, task=task_code) if codes else None


def code_seen_by_system(task: Task, takes_task: bool) -> str | None:
    """The fingerprint of the task's code that runs with a system. The dataset's own covers the rest of the task."""
    kind = type(task)
    if takes_task:
        return task_code(task, *_SHOWN_TO_SYSTEMS)
    return None if (kind.mask, kind.unmask) == (Task.mask, Task.unmask) else task_code(task, "mask", "unmask")


def task_code(task: Task, *members: str) -> str | None:
    """The code behind some of a task's members."""
    return code_of(source_of(type(task)), without={*vars(Task), *Task.__annotations__} - {*members, "__init__"})


def code_of_class(kind: type) -> str | None:
    return code_of(source_of(kind))


def code_of(source: PluginSource, without: Collection[str] = ()) -> str | None:
    """The fingerprint of a plugin's module, `without` some of its definitions, and of the code that it imports."""
    digests = {module: digest for module, _, digest in modules_of(source, without)}
    return fingerprint(digests) if digests else None


def bytes_of(source: PluginSource) -> str:
    """Unlike `code_of`, this changes with any edit, such as to a description."""
    return fingerprint({module: sha256(path.read_bytes()).hexdigest() for module, path, _ in modules_of(source)})


def home_of(source: PluginSource) -> Path:
    """The folder of a plugin's file, or of its top-level package."""
    top = source.module.partition(".")[0]
    file = Path(source.target) if source.is_file else _locate(top, top, None)
    return file.parent.resolve() if file else Path("/nonexistent", top)


def modules_of(source: PluginSource, without: Collection[str] = ()) -> Iterator[tuple[str, Path, str]]:
    """The name, file and digest of each module that a plugin runs.

    Imports count wherever they stand, inside functions too. They are followed into the plugin's own package, packages
    that provide systems, and anything that is not an installed library: files beside it, and editable installs.
    """
    start, own = source.module, source.module.partition(".")[0]
    beside = Path(source.target).parent if source.is_file else None
    file = Path(source.target) if source.is_file else _locate(start, own, None)
    waiting, seen = [(start, file)] if file and file.is_file() else [], {start}
    while waiting:
        module, path = waiting.pop()
        package = module if path.name == "__init__.py" else module.rpartition(".")[0]
        digest, imports = read_syntax(path.read_bytes(), package, frozenset(without if module == start else ()))
        yield module, path, digest
        for name in {above for used in (module, *imports) for above in _with_parents(used)} - seen:
            seen.add(name)
            if _decides_results(name) and (found := _locate(name, own, beside)):
                waiting.append((name, found))


def _decides_results(module: str) -> bool:
    top, part, *_ = [*module.split("."), ""]
    return top != "nlgbench" or part in _DECIDING_PARTS


def _with_parents(module: str) -> Iterator[str]:
    while module:
        yield module
        module = module.rpartition(".")[0]


def _locate(module: str, own: str, beside: Path | None) -> Path | None:
    top, *rest = module.split(".")
    for root in _roots(top, own, beside, tuple(sys.path)):
        stem = root.joinpath(top, *rest)
        for path in (stem / "__init__.py", stem.with_suffix(".py")):
            if path.is_file():
                return path
    return None


@cache
def _roots(top: str, own: str, beside: Path | None, _search_path: tuple[str, ...]) -> list[Path]:
    """The folders that hold a top-level module, if imports are followed into it."""
    if top in sys.stdlib_module_names or top == "__main__" or not top.isidentifier():
        return []
    if (spec := find_spec(top)) is None:
        return [beside] if beside else []
    roots = [Path(place).parent for place in spec.submodule_search_locations or [spec.origin or ""]]
    if top in {own, "nlgbench", *(source.target.split(".")[0] for source in installed("systems"))}:
        return roots
    libraries = [*site.getsitepackages(), site.getusersitepackages()]
    return [root for root in roots if "site-packages" not in root.parts and str(root) not in libraries]
