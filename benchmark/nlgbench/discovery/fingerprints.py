"""Fingerprints of values and of code. Code is read, never imported, so that a board can be checked without torch."""

import ast
import os
import site
import sys
from collections.abc import Iterator
from functools import cache
from hashlib import sha256
from importlib.util import find_spec, resolve_name
from pathlib import Path

from nlgbench.api.hashing import fingerprint
from nlgbench.api.task import Task
from nlgbench.discovery.sources import PluginSource, installed


def code_of(source: PluginSource) -> str | None:
    """The fingerprint of a plugin's module and of the code that it imports; None where it is not to be found.

    Imports count wherever they stand, inside functions too. They are followed into the plugin's own package, packages
    that provide systems, and anything that is not an installed library: files beside it, and editable installs.
    """
    if source.is_file:
        path = Path(source.target)
        return _closure("", path, beside=path.parent) if path.is_file() else None
    module = source.target.partition(":")[0]
    file = _locate(module, own=module.partition(".")[0], beside=None)
    return _closure(module, file, beside=None) if file else None


def code_of_class(kind: type) -> str | None:
    """`code_of` the module that defines a task or a metric."""
    if kind.__module__.startswith("nlgbench_file_"):
        return code_of(PluginSource("", str(sys.modules[kind.__module__].__file__), is_file=True))
    return code_of(PluginSource("", kind.__module__))


def masking_code(task: Task) -> str | None:
    """A task's code shapes a model only where it masks examples. All else that it does is in the dataset."""
    kind = type(task)
    return None if (kind.mask, kind.unmask) == (Task.mask, Task.unmask) else code_of_class(kind)


def stamp_of(value: object, workspace: Path) -> str | None:
    """Where a setting's value names a file or a folder, such as a pretrained model: its files' sizes and times."""
    if not (isinstance(value, str) and value and os.path.exists(value)):  # noqa: PTH110, since any text may come
        return None
    path = Path(value).resolve()
    if workspace.is_relative_to(path):
        return None
    files = {str(file.relative_to(path)): file.stat() for file in (path, *path.rglob("*")) if file.is_file()}
    return fingerprint({name: (stat.st_size, int(stat.st_mtime)) for name, stat in files.items()})


def _closure(start: str, file: Path, beside: Path | None) -> str:
    own = start.partition(".")[0]
    digests: dict[str, str] = {}
    waiting, seen = [(start, file)], {start}
    while waiting:
        module, path = waiting.pop()
        code = path.read_bytes()
        digests[module] = sha256(code).hexdigest()
        package = module if path.name == "__init__.py" else module.rpartition(".")[0]
        for name in {above for used in (module, *_imports(code, package)) for above in _with_parents(used)} - seen:
            seen.add(name)
            # The core's front door leads to interfaces only: an upgrade must not retrain everybody's models.
            if name != "nlgbench" and (found := _locate(name, own, beside)):
                waiting.append((name, found))
    return fingerprint(digests)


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


@cache
def _imports(code: bytes, package: str) -> frozenset[str]:
    """Every name that might be a module which this code imports."""
    names: set[str] = set()
    try:
        waiting: list[ast.AST] = [ast.parse(code)]
        while waiting:
            match node := waiting.pop():
                case ast.Import(names=aliases):
                    names.update(alias.name for alias in aliases)
                case ast.ImportFrom(module=module, names=aliases, level=level) if package or not level:
                    base = resolve_name("." * level + (module or ""), package)
                    names.update(f"{base}.{alias.name}" for alias in aliases)
                case ast.Call(
                    func=ast.Name(id="import_module") | ast.Attribute(attr="import_module"),
                    args=[ast.Constant(value=str(name)), *_],
                ):
                    names.add(resolve_name(name, package))
                case ast.If(test=ast.Name(id="TYPE_CHECKING")):
                    waiting.extend(node.orelse)
                case _:
                    waiting.extend(ast.iter_child_nodes(node))
    except (SyntaxError, ValueError, ImportError):
        pass  # such code fails when it is imported, which is where the user is told
    return frozenset(names)
