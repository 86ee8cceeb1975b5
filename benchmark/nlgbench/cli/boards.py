"""The commands that only look: leaderboard, list."""

import sys
from collections.abc import Sequence
from typing import Annotated

import typer

import nlgbench
from nlgbench.api.board import Board
from nlgbench.api.data import Table
from nlgbench.api.errors import unknown
from nlgbench.cli.flags import DEFAULT_WORKSPACE, FormatFlag, PluginFlag, WorkspaceFlag
from nlgbench.cli.options import DatasetFlag


def leaderboard(
    dataset: DatasetFlag = None,
    test_set: Annotated[str | None, typer.Option(metavar="NAME", help="Only this board: test, dev, …")] = None,
    format: FormatFlag = "table",
    resamples: Annotated[int, typer.Option(help="Resamples of the bootstrap.")] = 1000,
    plugin: PluginFlag = None,
    workspace: WorkspaceFlag = DEFAULT_WORKSPACE,
) -> None:
    """Show the boards, and bring LEADERBOARD.md up to date."""
    results = nlgbench.write_pages(workspace, dataset=dataset, plugins=plugin or (), resamples=resamples)
    boards = [board for each in results for board in each.boards]
    if not boards:
        print("Nothing has run yet. Next: bench run --all", file=sys.stderr)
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


def print_tables(tables: Sequence[Table]) -> None:
    from nlgbench.formats import render_tables

    print(render_tables(tables, "table"), flush=True)
