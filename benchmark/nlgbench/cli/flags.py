"""Command-line options that several commands share, a plugin's commands too."""

from pathlib import Path
from typing import Annotated

import typer

WorkspaceFlag = Annotated[
    Path, typer.Option("--workspace", envvar="BENCH_WORKSPACE", help="The folder of datasets, runs and boards.")
]
PluginFlag = Annotated[
    list[Path] | None, typer.Option("--plugin", help="A Python file with a system, task or metric. Repeatable.")
]
FormatFlag = Annotated[str, typer.Option("--format", help="table, markdown, latex, csv or json.")]
EncodingFlag = Annotated[str, typer.Option("--encoding", help="The encoding of the files that are read.")]
KeyFlag = Annotated[
    str | None,
    typer.Option("--key", metavar="COLUMN", help="The column that says which item a row is for, or `position`."),
]
OutputColumnFlag = Annotated[
    str | None, typer.Option("--output-column", metavar="NAME", help="The column that holds the outputs.")
]

DEFAULT_WORKSPACE = Path("runs")
