"""The leaderboard's hooks. Every command imports this module, so it imports the rest on use."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import nlgbench_leaderboard
from nlgbench import hookimpl
from nlgbench.cli.flags import DEFAULT_WORKSPACE, PluginFlag, WorkspaceFlag, comma_separated

if TYPE_CHECKING:
    from nlgbench import Results

Resamples = Annotated[int, typer.Option(help="How many bootstrap resamples to draw.")]


@hookimpl
def commands(app: typer.Typer) -> None:
    app.command()(publish)
    app.command()(verify)


@hookimpl
def write_pages(results: Sequence[Results], folder: Path) -> None:
    from nlgbench_leaderboard.workspace_pages import refresh

    refresh(results, folder)


def publish(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="The leaderboard's folder. Its other rows and files stay.")
    ],
    dataset: Annotated[str | None, typer.Option(help="Publish this dataset's rows only.")] = None,
    systems: Annotated[
        list[str] | None, typer.Option(metavar="A,B", help="Publish these rows only, such as a,b.")
    ] = None,
    outputs: Annotated[bool, typer.Option("--outputs", help="Add the systems' outputs, for bench verify.")] = False,
    examples: Annotated[int, typer.Option(help="Show this many test items of each dataset, with their text.")] = 0,
    remove: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Remove this row from the folder, and add none.")
    ] = None,
    workflow: Annotated[
        bool, typer.Option("--workflow", help="Write a GitHub Actions workflow that verifies pull requests.")
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Say what would be published, and write nothing.")] = False,
    resamples: Resamples = 1000,
    plugin: PluginFlag = None,
    workspace: WorkspaceFlag = DEFAULT_WORKSPACE,
) -> None:
    """Add your rows to a folder, and draw its Markdown, plots, web page, LaTeX, CSV and JSON from all its rows."""
    nlgbench_leaderboard.publish(
        folder,
        workspace=workspace,
        dataset=dataset,
        systems=comma_separated(systems),
        outputs=outputs,
        examples=examples,
        remove=remove or (),
        workflow=workflow,
        dry_run=dry_run,
        plugins=plugin or (),
        resamples=resamples,
    )
    if dry_run:
        typer.echo("That was a dry run: nothing was written.", err=True)
    elif (folder / "index.html").exists():
        typer.echo(f"{folder / 'README.md'}\n{folder / 'index.html'}")


def verify(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A folder that bench publish wrote.")],
    dataset: Annotated[str | None, typer.Option(help="Verify this dataset's rows only.")] = None,
    resamples: Resamples = 1000,
    plugin: PluginFlag = None,
    workspace: WorkspaceFlag = DEFAULT_WORKSPACE,
) -> None:
    """Score a published folder's outputs again, against the prepared data. Any difference gives exit status 1."""
    from nlgbench.formats.document import printable

    found = nlgbench_leaderboard.verify(
        folder, workspace=workspace, dataset=dataset, plugins=plugin or (), resamples=resamples
    )
    for word, lines in (("verified", found.verified), ("not checked", found.unchecked), ("WRONG", found.differences)):
        for line in lines:
            typer.echo(f"{word}: {printable(line)}")  # it may quote a stranger's record
    if found.differences:
        raise typer.Exit(1)
