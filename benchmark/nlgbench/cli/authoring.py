"""The commands for a plugin's author: new, check."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

import nlgbench
from nlgbench.cli.flags import PluginFlag
from nlgbench.cli.options import DeviceFlag, SetFlag, SystemArgument, TimeoutFlag, settings_from


def new(
    name: Annotated[str, typer.Argument(help="The system's name, such as my-gru.")],
    folder: Annotated[Path | None, typer.Option(help="Where to write it, in place of ./NAME.")] = None,
) -> None:
    """Write an installable plugin with a small working model."""
    module = nlgbench.new(name, folder)
    install = shlex.quote(str(folder) if folder else f"./{name}")
    print(f"The model is in {module}. Next:\n  pip install -e {install}\n  bench check {name}\n  bench run {name}")


def check(
    system: SystemArgument,
    set: SetFlag = None,
    plugin: PluginFlag = None,
    device: DeviceFlag = "auto",
    timeout: TimeoutFlag = None,
) -> None:
    """Train a system on tiny data, and say what is wrong."""
    findings = nlgbench.check(system, settings=settings_from(set), plugins=plugin or (), device=device, timeout=timeout)
    for finding in findings:
        print("ok     " if finding.passed else "PROBLEM", finding.message.replace("\n", "\n        "))
    raise typer.Exit(0 if all(finding.passed for finding in findings) else 1)
