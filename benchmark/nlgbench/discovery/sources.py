"""Where a plugin's code is, and how it is imported."""

import sys
from dataclasses import dataclass
from functools import cache, reduce
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from importlib.metadata import entry_points
from importlib.util import find_spec, module_from_spec
from pathlib import Path
from types import ModuleType

from nlgbench.api.errors import BenchError
from nlgbench.discovery.opened_files import OWN_PACKAGES, FileDigests, Opened, changed_files, digests_of, watching

_entry_points = cache(entry_points)
#: For each top-level module of a plugin, what was opened while it was imported.
opened_on_import: dict[str, Opened] = {}
_loaded_files: dict[Path, tuple[bytes, FileDigests, ModuleType]] = {}


@dataclass(frozen=True)
class PluginSource:
    """An installed plugin, whose `target` is `module` or `module:object`; or a Python file and its path."""

    name: str
    target: str
    is_file: bool = False

    @property
    def module(self) -> str:
        """Empty for a file."""
        return "" if self.is_file else self.target.partition(":")[0]

    def load(self) -> object:
        if self.is_file:
            return _load_file(Path(self.target))
        if (top := self.module.partition(".")[0]) not in OWN_PACKAGES:
            with watching(opened_on_import.setdefault(top, Opened())):
                import_module(self.module)
        return reduce(getattr, filter(None, self.target.partition(":")[2].split(".")), import_module(self.module))


def installed(group: str) -> list[PluginSource]:
    """The plugins in the entry-point group `nlgbench.<group>`."""
    points = _entry_points().select(group=f"nlgbench.{group}")
    return sorted((PluginSource(point.name, point.value) for point in points), key=lambda source: source.name)


def from_file(path: Path | str) -> PluginSource:
    file = Path(path)
    if not file.is_file():
        raise BenchError(f"there is no plugin file {file}")
    return PluginSource(file.stem, str(file.resolve()), is_file=True)


def source_of(kind: type) -> PluginSource:
    """Where a task's or a metric's class is defined."""
    module = sys.modules[kind.__module__]
    return (
        PluginSource("", str(module.__file__), True) if _is_plugin_file(module) else PluginSource("", kind.__module__)
    )


def _is_plugin_file(module: ModuleType) -> bool:
    return hasattr(module, "__nlgbench_plugin__")


def _load_file(path: Path) -> ModuleType:
    """Run the file, unless neither it nor anything that it read has changed since it last ran in this process."""
    code = path.read_bytes()
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    if path in _loaded_files:
        earlier, digests, module = _loaded_files[path]
        if earlier == code and not changed_files(digests, path.parent) and sys.modules.get(module.__name__) is module:
            return module
    # Under its own name, a spawned process can import it too. A file called random.py must not take a library's place.
    prefixed = f"nlgbench_file_{path.stem}"
    name = path.stem if _is_free(path) else prefixed
    module = module_from_spec(ModuleSpec(name, None, origin=str(path)))
    vars(module).update(__file__=str(path), __nlgbench_plugin__=True)
    sys.modules[name] = sys.modules[prefixed] = module  # a stored model's pickle may name either
    with watching() as opened:
        exec(compile(code, path, "exec", dont_inherit=True), vars(module))
    opened_on_import[name] = opened
    _loaded_files[path] = code, digests_of(opened.inputs(path.parent), path.parent), module
    return module


def _is_free(path: Path) -> bool:
    """Whether importing the file's name gives this file."""
    loaded = sys.modules.get(path.stem)
    if "." in path.stem or (loaded and not _is_plugin_file(loaded)):
        return False
    spec = PathFinder.find_spec(path.stem) if loaded else find_spec(path.stem)
    return spec is not None and spec.origin == str(path)
