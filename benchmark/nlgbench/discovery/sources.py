"""Where a plugin's code is, and how it is imported."""

import sys
from dataclasses import dataclass
from functools import cache, reduce
from importlib import import_module
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType

from nlgbench.api.errors import BenchError

_entry_points = cache(entry_points)


@dataclass(frozen=True)
class PluginSource:
    """An installed plugin, whose `target` is `module` or `module:object`; or a Python file and its path."""

    name: str
    target: str
    is_file: bool = False

    def load(self) -> object:
        if self.is_file:
            return _load_file(Path(self.target), Path(self.target).read_bytes())
        module, _, attributes = self.target.partition(":")
        return reduce(getattr, filter(None, attributes.split(".")), import_module(module))


def installed(group: str) -> list[PluginSource]:
    """The plugins in the entry-point group `nlgbench.<group>`."""
    points = _entry_points().select(group=f"nlgbench.{group}")
    return sorted((PluginSource(point.name, point.value) for point in points), key=lambda source: source.name)


def from_file(path: Path | str) -> PluginSource:
    file = Path(path)
    if not file.is_file():
        raise BenchError(f"there is no plugin file {file}")
    return PluginSource(file.stem, str(file.resolve()), is_file=True)


@cache
def _load_file(path: Path, code: bytes) -> ModuleType:
    # The prefix keeps a file called random.py or copy.py from taking a library's place.
    module = ModuleType(f"nlgbench_file_{path.stem}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    exec(compile(code, path, "exec", dont_inherit=True), module.__dict__)
    return module
