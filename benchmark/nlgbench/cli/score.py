"""`bench score`."""

from pathlib import Path
from typing import Annotated

import typer

import nlgbench
from nlgbench.cli.flags import EncodingFlag, FormatFlag, PluginFlag
from nlgbench.files import UTF8


def score(
    outputs: Annotated[
        list[str],
        typer.Argument(
            metavar="OUTPUT...",
            help="Files of outputs. NAME=FILE names a system, and files under one name are its seeds.",
        ),
    ],
    refs: Annotated[list[Path], typer.Option(help="The references. Repeat it for one file for each reference.")],
    metrics: Annotated[
        list[str] | None, typer.Option(help="Such as bleu,nist. By default the five official ones, or the task's.")
    ] = None,
    task: Annotated[str | None, typer.Option(help="Follow this task's normalising, clusters and metrics.")] = None,
    baseline: Annotated[str | None, typer.Option(help="The system, by name or file, that * compares with.")] = None,
    format: FormatFlag = "table",
    resamples: Annotated[int, typer.Option(help="How many bootstrap resamples to draw.")] = 1000,
    plugin: PluginFlag = None,
    encoding: EncodingFlag = UTF8,
) -> None:
    """Score any outputs against any references, and compare them. Needs no workspace."""
    from nlgbench.formats import render

    render([], format)  # a misspelt format is refused before the work
    board = nlgbench.score(
        _systems(outputs),
        refs,
        metrics=metrics,
        task=task,
        baseline=baseline,
        plugins=plugin or (),
        resamples=resamples,
        encoding=encoding,
    )
    print(render([board], format))


def _systems(arguments: list[str]) -> dict[str, list[Path]]:
    from nlgbench.api.errors import BenchError
    from nlgbench.tables.texts.arguments import system_names

    named: dict[str, list[Path]] = {}
    files = []
    for argument in arguments:
        name, _, file = argument.partition("=")
        if name and file and not Path(argument).exists():
            named.setdefault(name, []).append(Path(file).expanduser())
        else:
            files.append(Path(argument))
    for name, path in zip(system_names(files), files, strict=True):
        if name in named:
            raise BenchError(f'{path} would be called "{name}", as another system is. Give it as NAME={path}.')
        named[name] = [path]
    return named
