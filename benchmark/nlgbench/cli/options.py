"""The options of the commands that run systems, and how they become the arguments of a Python call."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from nlgbench.api.errors import BenchError
from nlgbench.cli.flags import next_command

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
    return next_command(["run", "--all", *(["--dataset", dataset] if dataset else [])], workspace, plugins)


def settings_from(pairs: Sequence[str] | None) -> dict[str, str]:
    settings = {}
    for pair in pairs or ():
        key, equals, value = pair.partition("=")
        if not equals or not key.strip():
            raise BenchError(f'--set takes KEY=VALUE, not "{pair}"')
        settings[key.strip()] = value
    return settings
