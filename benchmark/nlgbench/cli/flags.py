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

DEFAULT_WORKSPACE = Path("runs")
