"""The commands that only look: leaderboard, list."""

import sys
from collections.abc import Sequence
from typing import Annotated, TextIO

import typer

import nlgbench
from nlgbench.api.board import Board
from nlgbench.api.data import Table
from nlgbench.api.errors import unknown
from nlgbench.cli.flags import DEFAULT_WORKSPACE, FormatFlag, PluginFlag, WorkspaceFlag, comma_separated
from nlgbench.cli.options import DatasetFlag, DeviceFlag, OnFlag, SetFlag, arguments, next_run


def leaderboard(
    dataset: DatasetFlag = None,
    test_set: Annotated[str | None, typer.Option(metavar="NAME", help="Only this board: test, dev, …")] = None,
    systems: Annotated[
        list[str] | None, typer.Option(metavar="A,B", help="Only these rows, such as lstm-att,product-id.")
    ] = None,
    metrics: Annotated[
        list[str] | None, typer.Option(metavar="A,B", help="Only these columns. Any that is new is measured.")
    ] = None,
    baseline: Annotated[
        str | None, typer.Option(metavar="NAME", help="The row that the mark * compares each system with.")
    ] = None,
    format: FormatFlag = "table",
    resamples: Annotated[int, typer.Option(help="How many bootstrap resamples to draw.")] = 1000,
    set: SetFlag = None,
    device: DeviceFlag = "auto",
    on: OnFlag = "local",
    plugin: PluginFlag = None,
    workspace: WorkspaceFlag = DEFAULT_WORKSPACE,
) -> None:
    """Show the boards, and bring LEADERBOARD.md up to date."""
    options = arguments(locals(), "format", "systems")
    from nlgbench.formats import check_format

    check_format(format)  # before the work, which a costly metric can make long
    if systems or metrics or baseline or set:
        results = nlgbench.leaderboard(systems=comma_separated(systems), **options)
    else:
        results = nlgbench.write_pages(workspace, dataset=dataset, plugins=plugin or (), resamples=resamples)
    boards = [board for each in results for board in each.boards]
    if not boards:
        print(f"Nothing has run yet. Next: {next_run(dataset, workspace, plugin)}", file=sys.stderr)
    elif test_set and all(board.test_set != test_set for board in boards):
        raise unknown("board on", test_set, {board.test_set for board in boards})
    print_boards([board for board in boards if test_set in (None, board.test_set)], format)


def list_(
    system: Annotated[str | None, typer.Argument(help="Show this system's settings.")] = None,
    plugin: PluginFlag = None,
    workspace: WorkspaceFlag = DEFAULT_WORKSPACE,
) -> None:
    """Show the systems, datasets and runs."""
    print_tables(nlgbench.inventory(system, workspace=workspace, plugins=plugin or ()))


def print_boards(boards: Sequence[Board], format: str = "table") -> None:
    from nlgbench.formats import render

    print(render(boards, format), flush=True)


def print_tables(tables: Sequence[Table], file: TextIO | None = None) -> None:
    from nlgbench.formats import render_tables

    print(render_tables(tables, "table"), file=file, flush=True)
