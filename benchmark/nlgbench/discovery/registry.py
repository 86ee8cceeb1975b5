"""Finding tasks, metrics and leaderboards, and holding a plugin's hooks to their specifications."""

import inspect
import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pluggy

from nlgbench.api.errors import BenchError, unknown
from nlgbench.api.hooks import Hooks
from nlgbench.api.task import Task
from nlgbench.discovery.sources import PluginSource, from_file, installed

if TYPE_CHECKING:
    from nlgbench.api.metric import Metric

Hook = Callable[..., Any]
OFFERED = {
    name: list(inspect.signature(spec).parameters)[1:] for name, spec in vars(Hooks).items() if inspect.isfunction(spec)
}
log = logging.getLogger("nlgbench")


def hooks_of(plugin: object) -> dict[str, Hook]:
    """A plugin's hooks by name. Each plugin has a manager to itself, so a broken one cannot stop another."""
    manager = pluggy.PluginManager("nlgbench")
    manager.register(plugin)
    hooks = {caller.name: caller.get_hookimpls()[0].function for caller in manager.get_hookcallers(plugin) or ()}
    for name, hook in hooks.items():
        if name not in OFFERED:
            raise unknown("hook", name, OFFERED)
        for argument in inspect.signature(hook).parameters.values():
            if argument.name not in OFFERED[name] and argument.default is argument.empty:
                raise unknown(f"`{name}` argument", argument.name, OFFERED[name])
    return hooks


def wants(hook: Hook, argument: str) -> bool:
    return argument in inspect.signature(hook).parameters


def call(hook: Hook, **arguments: Any) -> Any:
    """Call a hook with the arguments that it names. Unlike pluggy's own call, this fills those with a default too."""
    return hook(**{name: value for name, value in arguments.items() if wants(hook, name)})


def load_tasks(plugin_files: Sequence[Path | str] = ()) -> dict[str, Task]:
    """The installed tasks, and those of the given files, by name."""
    return {task.name: task for task in _provided("tasks", plugin_files)}


def load_task(name: str, plugin_files: Sequence[Path | str] = ()) -> Task:
    tasks = load_tasks(plugin_files)
    if name not in tasks:
        raise unknown("task", name, tasks)
    return tasks[name]


def load_metrics(plugin_files: Sequence[Path | str] = ()) -> "dict[str, type[Metric]]":
    """The installed metrics, and those of the given files, by name."""
    return {metric.name: metric for metric in _provided("metrics", plugin_files)}


def leaderboard_hooks(name: str) -> list[Hook]:
    return list(_hooks("leaderboard", name, ()))


def _provided(kind: str, plugin_files: Sequence[Path | str]) -> Iterable[Any]:
    found: dict[str, Any] = {}
    for hook in _hooks(kind, kind, plugin_files):
        for thing in hook() or ():
            if found.setdefault(thing.name, thing) is not thing:
                raise BenchError(f'two {kind} are called "{thing.name}". Rename the one in {inspect.getfile(hook)}.')
    return found.values()


def _hooks(group: str, name: str, plugin_files: Sequence[Path | str]) -> Iterator[Hook]:
    for source in [*installed(group), *dict.fromkeys(map(from_file, plugin_files))]:
        if source.is_file and not _may_define(source, name):
            continue
        try:
            hooks = hooks_of(source.load())
        except (Exception, SystemExit) as error:
            if source.is_file:
                raise BenchError(f"{source.target} does not load: {describe(error)}") from error
            log.warning("warning: the plugin %s does not load, and is left out: %s", source.target, describe(error))
            continue
        if name in hooks:
            yield hooks[name]


def _may_define(file: PluginSource, hook: str) -> bool:
    """Whether the hook's name stands at the file's top level. A system's file may import torch, or be broken."""
    try:
        return hook in compile(Path(file.target).read_bytes(), file.target, "exec").co_names
    except (SyntaxError, ValueError) as error:
        log.warning("warning: %s is left out: %s", file.target, describe(error))
        return False


def describe(error: BaseException) -> str:
    """What went wrong inside a plugin, in a line or two."""
    if isinstance(error, SystemExit):
        return f"it called sys.exit({error.code!r})"
    return str(error) if isinstance(error, BenchError) else f"{type(error).__name__}: {error}"
