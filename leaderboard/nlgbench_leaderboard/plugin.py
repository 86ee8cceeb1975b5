"""The leaderboard's hooks. Every command imports this module, so it imports the rest on use."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import nlgbench_leaderboard
from nlgbench import hookimpl
from nlgbench.cli.flags import DEFAULT_WORKSPACE, PluginFlag, WorkspaceFlag

if TYPE_CHECKING:
    from nlgbench import Results


@hookimpl
def commands(app: typer.Typer) -> None:
    app.command()(publish)


@hookimpl
def write_pages(results: Sequence[Results], folder: Path) -> None:
    from nlgbench_leaderboard.workspace_pages import refresh

    refresh(results, folder)


def publish(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to write. Other files there are left alone.")],
    dataset: Annotated[str | None, typer.Option(help="Publish this dataset only.")] = None,
    examples: Annotated[int, typer.Option(help="Show this many test items of each dataset, with their text.")] = 0,
    resamples: Annotated[int, typer.Option(help="Resamples of the bootstrap.")] = 1000,
    plugin: PluginFlag = None,
    workspace: WorkspaceFlag = DEFAULT_WORKSPACE,
) -> None:
    """Write the leaderboards as Markdown, plots, a web page, LaTeX, CSV and JSON, ready to commit."""
    files = nlgbench_leaderboard.publish(
        folder, workspace=workspace, dataset=dataset, examples=examples, plugins=plugin or (), resamples=resamples
    )
    text = f"the text of up to {examples:,} test items for each dataset" if examples else "no dataset text"
    typer.echo(f"Published {len(files)} files, with {text}.", err=True)
    typer.echo(f"{folder / 'README.md'}\n{folder / 'index.html'}")
