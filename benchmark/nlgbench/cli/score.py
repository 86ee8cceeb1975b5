"""`bench score`."""

from pathlib import Path
from typing import Annotated, cast

import typer

import nlgbench
from nlgbench.cli.flags import FormatFlag, KeyFlag, OutputColumnFlag, PluginFlag
from nlgbench.cli.options import DeviceFlag, settings_from
from nlgbench.files import UTF8


def score(
    outputs: Annotated[
        list[str],
        typer.Argument(
            metavar="OUTPUT...",
            help="Files of outputs. NAME=FILE names a system, and files under one name are its seeds.",
        ),
    ],
    refs: Annotated[
        list[Path], typer.Option(metavar="FILE", help="The references. Repeat it for one file for each reference.")
    ],
    metrics: Annotated[
        list[str] | None,
        typer.Option(
            metavar="A,B",
            help="Metrics, such as bleu,nist. By default the task's, or BLEU, NIST, METEOR, ROUGE-L and CIDEr.",
        ),
    ] = None,
    set: Annotated[
        list[str] | None, typer.Option(metavar="METRIC.KEY=VALUE", help="A learned metric's setting. Repeatable.")
    ] = None,
    device: DeviceFlag = "auto",
    task: Annotated[str | None, typer.Option(help="Follow this task's normalising, clusters and metrics.")] = None,
    baseline: Annotated[str | None, typer.Option(help="The system, by name or file, that * compares with.")] = None,
    format: FormatFlag = "table",
    resamples: Annotated[int, typer.Option(help="How many bootstrap resamples to draw.")] = 1000,
    plugin: PluginFlag = None,
    case: Annotated[
        str | None,
        typer.Option(
            metavar="keep|lower", help="Keep or lower the case. By default the task, or else each metric, decides."
        ),
    ] = None,
    tokeniser: Annotated[
        str | None,
        typer.Option(help="A tokeniser: 13a, intl, zh, char or none. By default the task's, or each metric's own."),
    ] = None,
    key: KeyFlag = None,
    output_column: OutputColumnFlag = None,
    encoding: Annotated[str, typer.Option(help="The encoding of the outputs.")] = UTF8,
    refs_encoding: Annotated[str, typer.Option(help="The encoding of the references.")] = UTF8,
) -> None:
    """Score any outputs against any references, and compare them. Needs no workspace."""
    from nlgbench.api.metric import Case
    from nlgbench.formats import check_format, render

    check_format(format)  # before the work, which a costly metric can make long
    board = nlgbench.score(
        _systems(outputs),
        refs,
        metrics=metrics,
        settings=settings_from(set),
        device=device,
        task=task,
        baseline=baseline,
        plugins=plugin or (),
        resamples=resamples,
        case=cast(Case | None, case),  # the metrics refuse any other
        tokeniser=tokeniser,
        key=key,
        output_column=output_column,
        encoding=encoding,
        refs_encoding=refs_encoding,
    )
    print(render([board], format))


def _systems(arguments: list[str]) -> dict[str, list[Path]]:
    from nlgbench.api.errors import BenchError
    from nlgbench.tables.texts import system_names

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
