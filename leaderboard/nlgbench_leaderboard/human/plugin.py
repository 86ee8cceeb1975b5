"""`bench human`. Every command imports this module, so it imports the rest on use."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import nlgbench
from nlgbench import BenchError, hookimpl
from nlgbench.cli.flags import DEFAULT_WORKSPACE, EncodingFlag, FormatFlag, PluginFlag, WorkspaceFlag, next_command
from nlgbench.files import UTF8

if TYPE_CHECKING:
    from nlgbench import Results

Dataset = Annotated[str | None, typer.Option(metavar="NAME", help="Needed where the workspace has several.")]
StudyName = Annotated[str | None, typer.Option(metavar="NAME", help="Go on with this study, or begin it.")]
Scale = Annotated[str | None, typer.Option(help="likert (one text, 1 to 6) or magnitude (texts side by side).")]
TestSet = Annotated[str | None, typer.Option(metavar="NAME", help="The board: test (the default), dev, …")]
Items = Annotated[int | None, typer.Option(help="How many inputs to draw. The default is 60.")]
Systems = Annotated[
    list[str] | None, typer.Option(metavar="NAME", help="A system to rate. Repeatable. By default every ranked one.")
]
Criteria = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME", help='naturalness, informativeness, quality, the task\'s own, or "NAME=Question?". Repeatable.'
    ),
]
Verbatim = Annotated[
    bool | None, typer.Option("--verbatim", help="Show outputs with their own capitals, spacing and tokens.")
]
FileScale = Annotated[str | None, typer.Option(help="likert, magnitude, or direct (0 to 100).")]
Without = Annotated[list[str] | None, typer.Option(metavar="SYSTEM", help="Skip screens that show it. Repeatable.")]
Seed = Annotated[int | None, typer.Option(help="Decides the items and their order.")]
Columns = Annotated[list[str] | None, typer.Option(metavar="NAME", help="A column that holds ratings. Repeatable.")]
Rater = Annotated[str | None, typer.Option(help="A name for rows that have no rater. Every such row counts.")]

DEFAULT_PORT = 8765


@hookimpl
def commands(app: typer.Typer) -> None:
    human = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="Collect human ratings, and rank by them.")
    for command in (serve, export, import_, rank, studies, exclude):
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
    verbatim: Verbatim = None,
    port: Annotated[
        int | None, typer.Option(help=f"On 127.0.0.1; 0 takes any. The default is the study's last, or {DEFAULT_PORT}.")
    ] = None,
    plugin: PluginFlag = None,
    workspace: WorkspaceFlag = DEFAULT_WORKSPACE,
) -> None:
    """Serve a blind rating page on this machine, until Ctrl-C."""
    from nlgbench_leaderboard.human.evaluation import Design, Evaluation

    evaluation = Evaluation(workspace=workspace, dataset=dataset, plugins=plugin or ())
    chosen = evaluation.choose(study, Design(scale, test_set, items, system or (), criterion or (), seed, verbatim))
    introduction = evaluation.introduce(chosen)
    port = (chosen.port or DEFAULT_PORT) if port is None else port
    with evaluation.server(chosen, port) as server, suppress(KeyboardInterrupt):
        typer.echo(introduction, err=True)
        if chosen.port not in (None, server.server_port):
            typer.echo(f"warning: it was on port {chosen.port} before, so its raters need the new address.", err=True)
        typer.echo("Ctrl-C stops the page, which is at:", err=True)
        typer.echo(server.url)
        server.serve_forever()
    typer.echo(f"The answers are stored. Next: {_rank_command(evaluation.dataset, workspace, plugin)}", err=True)


def export(
    dataset: Dataset = None,
    study: StudyName = None,
    scale: Scale = None,
    test_set: TestSet = None,
    items: Items = None,
    system: Systems = None,
    criterion: Criteria = None,
    seed: Seed = None,
    verbatim: Verbatim = None,
    ratings: Annotated[bool, typer.Option("--ratings", help="Instead, the ratings so far, with names.")] = False,
    plugin: PluginFlag = None,
    workspace: WorkspaceFlag = DEFAULT_WORKSPACE,
) -> None:
    """Write a blind CSV sheet to standard output, for a crowd platform or a spreadsheet."""
    from nlgbench_leaderboard.human.evaluation import Design, Evaluation

    evaluation = Evaluation(workspace=workspace, dataset=dataset, plugins=plugin or ())
    if ratings:
        typer.echo(evaluation.export_ratings(test_set, study=study).encode())
        return
    chosen = evaluation.choose(study, Design(scale, test_set, items, system or (), criterion or (), seed, verbatim))
    typer.echo(evaluation.introduce(chosen), err=True)
    typer.echo(evaluation.export(evaluation.store.begin(chosen)).encode())
    typer.echo(
        f"Tell the raters:\n{chosen.instructions}\nWhen the sheet is filled in: bench human import FILE", err=True
    )


def import_(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE…", help="Filled-in sheets, or ratings that name systems.")
    ],
    dataset: Dataset = None,
    test_set: TestSet = None,
    scale: FileScale = None,
    criterion: Columns = None,
    rater: Rater = None,
    without: Without = None,
    encoding: EncodingFlag = UTF8,
    plugin: PluginFlag = None,
    workspace: WorkspaceFlag = DEFAULT_WORKSPACE,
) -> None:
    """Add ratings from files to a dataset's board."""
    from nlgbench_leaderboard.human.evaluation import Evaluation, Reading

    evaluation = Evaluation(workspace=workspace, dataset=dataset, plugins=plugin or ())
    reading = Reading(scale, criterion or (), rater, encoding)
    read, new = evaluation.import_files(files, reading, test_set=test_set or "test", without=without or ())
    _update_pages(evaluation.dataset, workspace, plugin)
    again = f", of which {read - new:,} replace the same rater's earlier answer" if new < read else ""
    typer.echo(
        f"Imported {read:,} ratings{again}. Next: {_rank_command(evaluation.dataset, workspace, plugin)}", err=True
    )


def rank(
    files: Annotated[
        list[Path] | None, typer.Argument(metavar="[FILE…]", help="Rank these ratings, not the workspace's.")
    ] = None,
    dataset: Dataset = None,
    study: Annotated[str | None, typer.Option(metavar="NAME", help="Only this study's ratings.")] = None,
    scale: FileScale = None,
    criterion: Columns = None,
    rater: Rater = None,
    without: Without = None,
    without_rater: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Leave this rater out, this once. Repeatable.")
    ] = None,
    format: FormatFlag = "table",
    encoding: EncodingFlag = UTF8,
    plugin: PluginFlag = None,
    workspace: WorkspaceFlag = DEFAULT_WORKSPACE,
) -> None:
    """Show mean ratings, agreement between raters, and ranks."""
    from nlgbench.formats import render_tables
    from nlgbench_leaderboard.human.evaluation import Evaluation, Reading, Selection, rank_files

    selection = Selection(study, without or (), without_rater or ())
    if files:
        rankings = rank_files(files, Reading(scale, criterion or (), rater, encoding), **vars(selection))
        tables = [ranking.table() for ranking in rankings]
    elif scale or criterion or rater:
        raise BenchError("--scale, --criterion and --rater apply to files. Name some, or leave them out.")
    else:
        evaluation = Evaluation(workspace=workspace, dataset=dataset, plugins=plugin or ())
        tables = evaluation.rank(selection, _update_pages(evaluation.dataset, workspace, plugin))
    typer.echo(render_tables(tables, format))


def studies(
    dataset: Dataset = None,
    format: FormatFlag = "table",
    plugin: PluginFlag = None,
    workspace: WorkspaceFlag = DEFAULT_WORKSPACE,
) -> None:
    """List the studies and imported files, with their raters."""
    from nlgbench.formats import render_tables
    from nlgbench_leaderboard.human.evaluation import Evaluation

    evaluation = Evaluation(workspace=workspace, dataset=dataset, plugins=plugin or ())
    typer.echo(render_tables([evaluation.studies()], format))


def exclude(
    raters: Annotated[list[str], typer.Argument(metavar="RATER…", help="As bench human studies lists them.")],
    undo: Annotated[bool, typer.Option("--undo", help="Count them again.")] = False,
    dataset: Dataset = None,
    plugin: PluginFlag = None,
    workspace: WorkspaceFlag = DEFAULT_WORKSPACE,
) -> None:
    """Leave a rater out of the board, such as yourself on a trial run. The ratings are kept."""
    from nlgbench_leaderboard.human.evaluation import Evaluation

    evaluation = Evaluation(workspace=workspace, dataset=dataset, plugins=plugin or ())
    evaluation.exclude(raters, undo=undo)
    _update_pages(evaluation.dataset, workspace, plugin)
    typer.echo(f"Excluded raters: {', '.join(sorted(evaluation.store.excluded())) or 'none'}.", err=True)


def _rank_command(dataset: str, workspace: Path, plugins: list[Path] | None) -> str:
    return next_command(["human", "rank", "--dataset", dataset], workspace, plugins)


def _update_pages(dataset: str, workspace: Path, plugins: list[Path] | None) -> Results:
    return nlgbench.write_pages(workspace, dataset=dataset, plugins=plugins or ())[0]
