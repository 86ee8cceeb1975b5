"""`bench human`. Every command imports this module, so it imports the rest on use."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from nlgbench import BenchError, hookimpl
from nlgbench.cli.flags import DEFAULT_WORKSPACE, EncodingFlag, FormatFlag, PluginFlag, WorkspaceFlag
from nlgbench.files import UTF8

if TYPE_CHECKING:
    from nlgbench import Results

Dataset = Annotated[str | None, typer.Option(metavar="NAME", help="Needed where the workspace has several.")]
StudyName = Annotated[str | None, typer.Option(metavar="NAME", help="Go on with this study, or begin it.")]
Scale = Annotated[str | None, typer.Option(help="likert (one text, 1 to 6) or magnitude (texts side by side).")]
TestSet = Annotated[str | None, typer.Option(metavar="NAME", help="The board: test (the default), dev, …")]
Items = Annotated[int | None, typer.Option(help="How many inputs to draw. The default is 60.")]
Systems = Annotated[list[str] | None, typer.Option(help="Repeatable. The default is every ranked system.")]
Criteria = Annotated[
    list[str] | None, typer.Option(help='naturalness, informativeness, quality, or "NAME=Question?". Repeatable.')
]
Seed = Annotated[int | None, typer.Option(help="Decides the items and their order.")]
Columns = Annotated[list[str] | None, typer.Option(help="A column that holds ratings. Repeatable.")]
Rater = Annotated[str | None, typer.Option(help="The rater of rows that name none.")]


@hookimpl
def commands(app: typer.Typer) -> None:
    human = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="Collect human ratings, and rank by them.")
    for command in (serve, export, import_, rank):
        human.command(command.__name__.rstrip("_"))(command)
    app.add_typer(human, name="human")


@hookimpl
def extend_results(results: Results) -> None:
    from nlgbench_leaderboard.human.board_tables import human_tables

    for board in results.boards:
        try:
            tables, notes = human_tables(board, results)
        except BenchError as error:  # the automatic scores are still worth showing
            typer.echo(f"warning: {error}", err=True)
            return
        board.tables += tables
        board.notes += notes


def serve(
    dataset: Dataset = None,
    study: StudyName = None,
    scale: Scale = None,
    test_set: TestSet = None,
    items: Items = None,
    system: Systems = None,
    criterion: Criteria = None,
    seed: Seed = None,
    port: Annotated[int, typer.Option(help="The port on 127.0.0.1; 0 takes any free one.")] = 8765,
    plugin: PluginFlag = None,
    workspace: WorkspaceFlag = DEFAULT_WORKSPACE,
) -> None:
    """Serve a blind rating page on this machine, until Ctrl-C."""
    from nlgbench_leaderboard.human.evaluation import Design, Evaluation

    evaluation = Evaluation(workspace=workspace, dataset=dataset, plugins=plugin or ())
    chosen = evaluation.study(study, Design(scale, test_set, items, system or (), criterion or (), seed))
    with evaluation.server(chosen, port) as server, suppress(KeyboardInterrupt):
        typer.echo(f"{chosen.summary} Ctrl-C stops the page, which is at:", err=True)
        typer.echo(server.url)
        server.serve_forever()
    typer.echo("The answers are stored. Next: bench human rank", err=True)


def export(
    dataset: Dataset = None,
    study: StudyName = None,
    scale: Scale = None,
    test_set: TestSet = None,
    items: Items = None,
    system: Systems = None,
    criterion: Criteria = None,
    seed: Seed = None,
    ratings: Annotated[bool, typer.Option("--ratings", help="Instead, all ratings so far, with names.")] = False,
    plugin: PluginFlag = None,
    workspace: WorkspaceFlag = DEFAULT_WORKSPACE,
) -> None:
    """Write a blind CSV sheet to standard output, for a crowd platform or a spreadsheet."""
    from nlgbench_leaderboard.human.evaluation import Design, Evaluation

    evaluation = Evaluation(workspace=workspace, dataset=dataset, plugins=plugin or ())
    if ratings:
        typer.echo(evaluation.export_ratings(test_set or "test").encode())
        return
    chosen = evaluation.study(study, Design(scale, test_set, items, system or (), criterion or (), seed))
    typer.echo(evaluation.export(chosen).encode())
    typer.echo(f"{chosen.summary} When the sheet is filled in: bench human import FILE", err=True)


def import_(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE…", help="Filled-in sheets, or ratings that name systems.")
    ],
    dataset: Dataset = None,
    test_set: TestSet = None,
    scale: Scale = None,
    criterion: Columns = None,
    rater: Rater = None,
    encoding: EncodingFlag = UTF8,
    plugin: PluginFlag = None,
    workspace: WorkspaceFlag = DEFAULT_WORKSPACE,
) -> None:
    """Add ratings from files to a dataset's board."""
    from nlgbench_leaderboard.human.evaluation import Evaluation, Reading

    evaluation = Evaluation(workspace=workspace, dataset=dataset, plugins=plugin or ())
    reading = Reading(scale, criterion or (), rater, encoding)
    read, new = evaluation.import_files(files, reading, test_set=test_set or "test")
    again = f", of which {read - new:,} replace the same rater's earlier answer" if new < read else ""
    typer.echo(f"Imported {read:,} ratings{again}. Next: bench human rank", err=True)


def rank(
    files: Annotated[
        list[Path] | None, typer.Argument(metavar="[FILE…]", help="Rank these ratings, not the workspace's.")
    ] = None,
    dataset: Dataset = None,
    scale: Scale = None,
    criterion: Columns = None,
    rater: Rater = None,
    without: Annotated[list[str] | None, typer.Option(metavar="SYSTEM", help="Skip screens that show it.")] = None,
    format: FormatFlag = "table",
    encoding: EncodingFlag = UTF8,
    plugin: PluginFlag = None,
    workspace: WorkspaceFlag = DEFAULT_WORKSPACE,
) -> None:
    """Show mean ratings, agreement between raters, and TrueSkill ranks."""
    from nlgbench.formats import render_tables
    from nlgbench_leaderboard.human.evaluation import Evaluation, Reading, rank_files

    if files:
        ranking = rank_files(files, Reading(scale, criterion or (), rater, encoding), without=without or ())
        tables = [each.table() for each in ranking]
    elif scale or criterion or rater or without:
        raise BenchError("--scale, --criterion, --rater and --without apply to files. Name some, or leave them out.")
    else:
        tables = Evaluation(workspace=workspace, dataset=dataset, plugins=plugin or ()).rank()
    typer.echo(render_tables(tables, format))
