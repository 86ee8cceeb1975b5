"""The options of the commands that run systems, and how they become the arguments of a Python call."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from nlgbench.api.errors import BenchError
from nlgbench.cli.flags import next_command

DatasetFlag = Annotated[
    str | None, typer.Option("--dataset", metavar="NAME", help="Only this dataset; `demo` means the synthetic ones.")
]
PresetFlag = Annotated[
    str | None, typer.Option("--preset", metavar="NAME", help="A named set of settings: small (the default) or paper.")
]
SetFlag = Annotated[
    list[str] | None,
    typer.Option(
        "--set", metavar="KEY=VALUE", help="Change a setting. SYSTEM.KEY changes only that system's. Repeatable."
    ),
]
DeviceFlag = Annotated[
    str, typer.Option("--device", metavar="NAME", help="Where models run: auto, cpu, cuda or cuda:N.")
]
TimeoutFlag = Annotated[
    float | None, typer.Option("--timeout", metavar="SECONDS", help="Fail a run that takes longer.")
]
JobsFlag = Annotated[
    int | None,
    typer.Option("--jobs", metavar="N", help="How many runs go on at once. By default, a small model on each core."),
]
ThreadsFlag = Annotated[
    int | None,
    typer.Option(
        "--threads", metavar="N", help="Threads for each run. By default 1 for a small model, else every core."
    ),
]
OnFlag = Annotated[str, typer.Option("--on", metavar="PLACE", help="Where to run: local (this machine) or slurm.")]
SeedsFlag = Annotated[
    int | None,
    typer.Option("--seeds", metavar="N", help="Train with seeds 1 to N. By default as many as the row has, or 1."),
]
SamplesFlag = Annotated[
    int | None,
    typer.Option(
        "--samples", metavar="N", help="Outputs for each item. By default 8 if the system samples cheaply, else 1."
    ),
]
SystemArgument = Annotated[str, typer.Argument(help="A system's name, as `bench list` shows it.")]
LimitFlag = Annotated[int | None, typer.Option("--limit", metavar="N", help="Train on N texts only.")]


def arguments(given: Mapping[str, Any], *without: str) -> dict[str, Any]:
    """A command's `locals()` as its function's arguments: --set is `settings`, and --plugin is `plugins`."""
    passed = {name: value for name, value in given.items() if name not in (*without, "set", "plugin")}
    return passed | {"settings": settings_from(given["set"]), "plugins": given["plugin"] or ()}


def next_run(dataset: str | None, workspace: Path, plugins: Sequence[Path] | None) -> str:
    """The command that runs every system, with the options that it needs to work from here."""
    return next_command(["run", "--all", *(["--dataset", dataset] if dataset else [])], workspace, plugins)


def settings_from(pairs: Sequence[str] | None) -> dict[str, str]:
    settings = {}
    for pair in pairs or ():
        key, equals, value = pair.partition("=")
        if not equals or not key.strip():
            raise BenchError(f'--set takes KEY=VALUE, not "{pair}"')
        settings[key.strip()] = value
    return settings
