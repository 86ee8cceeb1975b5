"""Options that several commands share, and options that a task supplies."""

import dataclasses
import shlex
from collections.abc import Callable, Iterable, Mapping, Sequence
from inspect import Parameter, Signature
from pathlib import Path
from types import GenericAlias
from typing import Annotated, Any, get_args, get_origin, get_type_hints

import typer

from nlgbench.api.errors import BenchError
from nlgbench.api.options import flag_of
from nlgbench.cli.flags import DEFAULT_WORKSPACE

DatasetFlag = Annotated[str | None, typer.Option("--dataset", metavar="NAME", help="Only this dataset; or `demo`.")]
PresetFlag = Annotated[str | None, typer.Option("--preset", metavar="NAME", help="small (the default), or paper.")]
SetFlag = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change a setting; SYSTEM.KEY for one system. Repeatable."),
]
DeviceFlag = Annotated[str, typer.Option("--device", help="auto, cpu, cuda or cuda:N.")]
TimeoutFlag = Annotated[
    float | None, typer.Option("--timeout", metavar="SECONDS", help="Fail a run that takes longer.")
]
JobsFlag = Annotated[
    int | None, typer.Option("--jobs", metavar="N", help="Runs side by side. By default, a small model on each core.")
]
ThreadsFlag = Annotated[
    int | None, typer.Option("--threads", metavar="N", help="For each run. By default 1 for a small model, else all.")
]
OnFlag = Annotated[str, typer.Option("--on", help="local, or slurm.")]
SeedsFlag = Annotated[
    int | None, typer.Option("--seeds", metavar="N", help="Train with seeds 1 to N. By default 1, or the row's own.")
]
SamplesFlag = Annotated[
    int | None, typer.Option("--samples", metavar="N", help="Outputs for each item. By default 8 from a cheap sampler.")
]
LimitFlag = Annotated[int | None, typer.Option("--limit", metavar="N", help="Train on N texts only.")]


def arguments(given: Mapping[str, Any], *without: str) -> dict[str, Any]:
    """A command's `locals()` as its function's arguments: --set is `settings`, and --plugin is `plugins`."""
    passed = {name: value for name, value in given.items() if name not in (*without, "set", "plugin")}
    return passed | {"settings": settings_from(given["set"]), "plugins": given["plugin"] or ()}


def next_run(dataset: str | None, workspace: Path, plugins: Sequence[Path] | None) -> str:
    """The command that runs every system, with the options that it needs to work from here."""
    words = ["bench", "run", "--all", *(["--dataset", dataset] if dataset else [])]
    words += ["--workspace", str(workspace)] if workspace != DEFAULT_WORKSPACE else []
    return shlex.join(words + [word for plugin in plugins or () for word in ("--plugin", str(plugin))])


def settings_from(pairs: Sequence[str] | None) -> dict[str, str]:
    settings = {}
    for pair in pairs or ():
        key, equals, value = pair.partition("=")
        if not equals or not key.strip():
            raise BenchError(f'--set takes KEY=VALUE, not "{pair}"')
        settings[key.strip()] = value
    return settings


def run_with_options(
    command: Callable[..., None], kinds: Iterable[type], words: Sequence[str], name: str, about: str | None = None
) -> None:
    """Parse `words` for `command`, whose `**options` are the fields of these dataclasses. It gets those given."""
    own = [p for p in Signature.from_callable(command).parameters.values() if p.kind is not p.VAR_KEYWORD]
    added = {}
    for kind in kinds:
        hints = get_type_hints(kind)
        for field in dataclasses.fields(kind):
            flag, hint, default = flag_of(field), hints[field.name], field.default
            option = typer.Option(
                f"{flag}/--no-{flag[2:]}" if hint is bool else flag,
                help=field.metadata.get("help"),
                show_default=default not in (dataclasses.MISSING, None, "", ()) and str(default),
            )
            if get_origin(hint) is tuple:  # a repeatable flag
                hint = GenericAlias(list, get_args(hint)[:1])
            annotation = Annotated[hint | None, option]  # type: ignore[valid-type]
            added[field.name] = Parameter(field.name, Parameter.KEYWORD_ONLY, default=None, annotation=annotation)

    def parsed(**values: Any) -> None:
        command(**{key: value for key, value in values.items() if value not in (None, []) or key not in added})

    positional = [p for p in own if p.default is p.empty]
    named = [p.replace(kind=Parameter.KEYWORD_ONLY) for p in own if p.default is not p.empty]
    parameters = [*positional, *added.values(), *named]
    vars(parsed)["__signature__"] = Signature(parameters)
    parsed.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.command(help=about or command.__doc__)(parsed)
    app(list(words), prog_name=name)
