"""What each plugin declares, learnt in another process so that a plugin which crashes on import fails alone."""

import subprocess
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, is_dataclass
from pathlib import Path
from typing import Any, Literal

import msgspec

from nlgbench.api.errors import BenchError, require_known
from nlgbench.api.hashing import fingerprint
from nlgbench.api.settings import Setting, describe_settings, plain, setting_called
from nlgbench.api.system import System, checked_name
from nlgbench.discovery.fingerprints import bytes_of
from nlgbench.discovery.registry import describe, hooks_of, relay, wants
from nlgbench.discovery.sources import PluginSource
from nlgbench.files import DamagedFile, cache_folder, read_json, write_json
from nlgbench.parallel.processes import Channel, Died, spawn

#: How long importing a plugin may take where no --timeout is given.
SECONDS_TO_IMPORT = 300
#: A shorter --timeout does not apply to importing, since torch is slow to load from a cold disk.
LEAST_SECONDS = 45


@dataclass(frozen=True)
class Declaration:
    """A plugin's `System` as plain data. One that does not load has its source's name, and an `error`."""

    source: PluginSource
    code: str | None
    name: str
    hooks: Sequence[str] = ()
    tasks: Sequence[str] | None = None
    description: str = ""
    settings: Sequence[Setting] = ()
    #: Whether its settings have a `__post_init__`, which may refuse values.
    checks_settings: bool = False
    presets: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    role: Literal["system", "control"] = "system"
    pretrained: bool = False
    placeholders: bool = True
    #: Whether it samples under some settings.
    samples: bool = False
    costly: bool = False
    #: Whether any of its hooks has the `task` argument.
    takes_task: bool = False
    #: Functions that have a hook's name but no @hookimpl.
    unmarked: Sequence[str] = ()
    error: str | None = None

    @property
    def is_system(self) -> bool:
        return self.error is not None or "system" in self.hooks

    @property
    def needs_settings(self) -> bool:
        return any(setting.required for setting in self.settings)

    def serves(self, task: str) -> bool:
        return self.tasks is None or task in self.tasks

    def setting_called(self, key: str) -> str | None:
        return setting_called(key, self.settings)


def declare(
    sources: Sequence[PluginSource], wanted: Callable[[Declaration], bool] | None = None, timeout: float | None = None
) -> list[Declaration]:
    """Every source's declaration. Importing costs seconds, so an installed plugin is not imported again where its
    code is unchanged and its last declaration is not `wanted`.
    """
    codes = {source: bytes_of(source) for source in sources}
    shape = [*Declaration.__annotations__, *Setting.__annotations__]
    memo = {s: cache_folder() / "systems" / f"{fingerprint(s.target, codes[s], shape)}.json" for s in sources}
    found: dict[PluginSource, Declaration] = {}
    for source in sources:
        if wanted and not source.is_file and (record := _remembered(memo[source])):
            earlier = _from_record(source, codes[source], record)
            if not wanted(earlier):
                found[source] = earlier
    seconds = max(timeout, LEAST_SECONDS) if timeout else SECONDS_TO_IMPORT
    while waiting := [source for source in sources if source not in found]:
        try:
            for record in spawn(__spec__.name, waiting, subprocess.DEVNULL, timeout=seconds):
                source = waiting.pop(0)
                found[source] = _from_record(source, codes[source], record)
                if not source.is_file and "error" not in record:
                    with suppress(OSError):
                        write_json(memo[source], record)
        except Died as death:
            for source in waiting[:1]:
                found[source] = Declaration(source, codes[source], source.name, error=f"on import, {death}")
    return [found[source] for source in sources]


def _remembered(path: Path) -> Any:
    with suppress(OSError, DamagedFile):
        return read_json(path)
    return None


def _from_record(source: PluginSource, code: str | None, record: Mapping[str, Any]) -> Declaration:
    return msgspec.convert({"name": source.name, **record, "source": source, "code": code}, Declaration)


def _inspect(source: PluginSource) -> dict[str, Any]:
    plugin = source.load()
    hooks = hooks_of(plugin)
    unmarked = [name for name in ("system", "train", "generate") if name not in hooks and hasattr(plugin, name)]
    if source.is_file and (hooks or _wraps(plugin)) and not hooks.keys() & {"system", "train", "generate"}:
        return {"hooks": list(hooks)}
    for name in ("system", "generate"):
        if name not in hooks:
            raise BenchError(f"put @hookimpl above `{name}`" if name in unmarked else f"it has no `{name}` hook")
    system = relay(plugin).system()
    if not isinstance(system, System):
        raise BenchError(f"its `system` hook must return a System, not {type(system).__name__}")
    if system.settings is not None and not (isinstance(system.settings, type) and is_dataclass(system.settings)):
        raise BenchError("its `settings` must be a dataclass: the class itself, not an instance")
    checked_name(system.name)
    settings = describe_settings(system.settings)
    for preset in system.presets.values():
        require_known("setting, for its preset, called", preset, {setting.name for setting in settings})
    return {
        **{key: value for key, value in vars(system).items() if key in Declaration.__annotations__},
        "tasks": [system.tasks] if isinstance(system.tasks, str) else system.tasks and list(system.tasks),
        "presets": {name: {k: plain(v) for k, v in preset.items()} for name, preset in system.presets.items()},
        "settings": settings,
        "checks_settings": hasattr(system.settings, "__post_init__"),
        "samples": bool(system.samples),
        "takes_task": any(wants(hook, "task") for hook in hooks.values()),
        "hooks": list(hooks),
        "unmarked": unmarked,
    }


def _wraps(plugin: object) -> bool:
    return any(caller.get_hookimpls() for caller in vars(relay(plugin)).values())


def main() -> None:
    channel = Channel(list[PluginSource])
    for source in channel.request:
        try:
            channel.send(**_inspect(source))
        except (Exception, SystemExit) as error:
            channel.send(error=describe(error))
    channel.send(done=True)


if __name__ == "__main__":
    main()
