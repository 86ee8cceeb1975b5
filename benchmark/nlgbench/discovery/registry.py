"""Registering plugins with pluggy, and finding the tasks and metrics that they provide."""

import inspect
import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pluggy

from nlgbench.api.errors import BenchError, require_known, unknown
from nlgbench.api.hooks import Hooks
from nlgbench.api.task import Task
from nlgbench.discovery.sources import PluginSource, from_file, installed

if TYPE_CHECKING:
    from nlgbench.api.metric import Metric

Hook = Callable[..., Any]
#: The names of each hook's arguments.
OFFERED = {
    name: list(inspect.signature(spec).parameters)[1:] for name, spec in vars(Hooks).items() if inspect.isfunction(spec)
}

log = logging.getLogger("nlgbench")


def relay(*plugins: object) -> pluggy.HookRelay:
    """The hooks of these plugins, to be called as `relay(plugin).train(…)`."""
    manager = pluggy.PluginManager("nlgbench")
    manager.add_hookspecs(Hooks)
    for number, plugin in enumerate(part for each in dict.fromkeys(plugins) for part in _with_companions(each)):
        manager.register(plugin, str(number))
    for name, offered in OFFERED.items():
        for implementation in getattr(manager.hook, name).get_hookimpls():
            # Older versions of pluggy skip an argument that has a default, so `seed=0` would be 0 for every seed.
            implementation.function = _by_keyword(implementation.function, offered)
            implementation.argnames, implementation.kwargnames = tuple(offered), ()
    return manager.hook


def hooks_of(plugin: object) -> dict[str, Hook]:
    """A plugin's hooks by name, without its wrappers. A misspelt hook or argument is an error."""
    manager, hooks = pluggy.PluginManager("nlgbench"), {}
    for part in _with_companions(plugin):
        manager.register(part)
    for caller in vars(manager.hook).values():
        if caller.name not in OFFERED:
            raise unknown("hook", caller.name, OFFERED)
        for implementation in caller.get_hookimpls():
            for argument in inspect.signature(implementation.function).parameters.values():
                if argument.name not in OFFERED[caller.name] and argument.default is argument.empty:
                    raise unknown(f"`{caller.name}` argument", argument.name, OFFERED[caller.name])
            if not (implementation.wrapper or implementation.hookwrapper):
                hooks[caller.name] = implementation.function
    return hooks


def wants(hook: Hook, argument: str) -> bool:
    return argument in inspect.signature(hook).parameters


def call(hook: Hook, **arguments: Any) -> Any:
    """Call a hook's function with the arguments that it names."""
    return hook(**{name: value for name, value in arguments.items() if wants(hook, name)})


def load_tasks(plugin_files: Sequence[Path | str] = ()) -> dict[str, Task]:
    """The installed tasks, and those of the given files, by name."""
    return _by_name("tasks", relay(*load_group("tasks", plugin_files)).tasks())


def load_task(name: str, plugin_files: Sequence[Path | str] = ()) -> Task:
    tasks = load_tasks(plugin_files)
    require_known("task", [name], tasks)
    return tasks[name]


def load_metrics(plugin_files: Sequence[Path | str] = ()) -> "dict[str, type[Metric]]":
    """The installed metrics, and those of the given files, by name."""
    return _by_name("metrics", relay(*load_group("metrics", plugin_files)).metrics())


def leaderboard_hooks() -> pluggy.HookRelay:
    return relay(*load_group("leaderboard"))


def load_group(group: str, plugin_files: Sequence[Path | str] = ()) -> Iterator[object]:
    """The plugins installed in a group, and the files that have the hook of that name. A broken package is left out."""
    files = [source for source in dict.fromkeys(map(from_file, plugin_files)) if _may_define(source, group)]
    for source in [*installed(group), *files]:
        try:
            hooks_of(plugin := source.load())
        except (Exception, SystemExit) as error:
            if source.is_file:
                raise BenchError(f"{source.target} does not load: {describe(error)}") from error
            log.warning("warning: the plugin %s does not load, and is left out: %s", source.target, describe(error))
        else:
            yield plugin


def describe(error: BaseException) -> str:
    """What went wrong inside a plugin, in a line or two."""
    if isinstance(error, SystemExit):
        return f"it called sys.exit({error.code!r})"
    return str(error) if isinstance(error, BenchError) else f"{type(error).__name__}: {error}"


def _with_companions(plugin: object) -> list[object]:
    """A `generate` that a library made may bring further hooks, as `generate.companions = {name: hook}`."""
    companions = getattr(getattr(plugin, "generate", None), "companions", {})
    missing = {name: staticmethod(hook) for name, hook in companions.items() if not hasattr(plugin, name)}
    return [plugin, type("Companions", (), missing)]


def _by_keyword(hook: Hook, names: Sequence[str]) -> Hook:
    return lambda *values: call(hook, **dict(zip(names, values, strict=True)))


def _by_name(kind: str, provided: Sequence[Iterable[Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for things in reversed(provided):  # pluggy calls the last plugin first
        for thing in things:
            if found.setdefault(thing.name, thing) is not thing:
                file = inspect.getfile(thing if isinstance(thing, type) else type(thing))
                raise BenchError(f'two {kind} are called "{thing.name}". Rename the one in {file}.')
    return found


def _may_define(file: PluginSource, hook: str) -> bool:
    """Whether the hook's name stands at the file's top level. A system's file may import torch, or be broken."""
    try:
        return hook in compile(Path(file.target).read_bytes(), file.target, "exec").co_names
    except (SyntaxError, ValueError) as error:
        log.warning("warning: %s is left out: %s", file.target, describe(error))
        return False
