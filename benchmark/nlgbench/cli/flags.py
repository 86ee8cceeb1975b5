"""Command-line options that several commands share, a plugin's commands too."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

WorkspaceFlag = Annotated[
    Path,
    typer.Option(
        "--workspace", metavar="DIR", envvar="BENCH_WORKSPACE", help="The folder of datasets, runs and boards."
    ),
]
PluginFlag = Annotated[
    list[Path] | None,
    typer.Option("--plugin", metavar="FILE", help="A Python file with a system, task or metric. Repeatable."),
]
FormatFlag = Annotated[str, typer.Option("--format", metavar="NAME", help="table, markdown, latex, csv or json.")]
EncodingFlag = Annotated[
    str, typer.Option("--encoding", metavar="NAME", help="The encoding of the files that are read.")
]
KeyFlag = Annotated[
    str | None,
    typer.Option("--key", metavar="COLUMN", help="The column that says which item a row is for, or `position`."),
]
OutputColumnFlag = Annotated[
    str | None, typer.Option("--output-column", metavar="NAME", help="The column that holds the outputs.")
]

DEFAULT_WORKSPACE = Path("runs")


def comma_separated(values: Sequence[str] | None) -> list[str]:
    """The names in an option that may be repeated, and may hold several names between commas."""
    return [name.strip() for value in values or () for name in value.split(",") if name.strip()]


def next_command(words: Sequence[str], workspace: Path, plugins: Sequence[Path] | None) -> str:
    """A `bench` command to suggest to the user, with the --workspace and --plugin that the current one was given."""
    elsewhere = ["--workspace", str(workspace)] if workspace != DEFAULT_WORKSPACE else []
    files = [word for plugin in plugins or () for word in ("--plugin", str(plugin))]
    return shlex.join(["bench", *words, *elsewhere, *files])
