"""The commands that run systems: run, tune, sweep and generate; and clean and restore."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import nlgbench
from nlgbench.api.errors import BenchError
from nlgbench.cli.boards import print_boards, print_tables
from nlgbench.cli.flags import DEFAULT_WORKSPACE, PluginFlag, WorkspaceFlag
from nlgbench.cli.options import (
    DatasetFlag,
    DeviceFlag,
    JobsFlag,
    LimitFlag,
    OnFlag,
    PresetFlag,
    SamplesFlag,
    SeedsFlag,
    SetFlag,
    SystemArgument,
    ThreadsFlag,
    TimeoutFlag,
    arguments,
    settings_from,
)
from nlgbench.cli.task_options import run_with_options
from nlgbench.discovery.config import plugin_files
from nlgbench.discovery.registry import load_tasks

if TYPE_CHECKING:
    from nlgbench.runs.run import Outcome


def run(
    systems: Annotated[
        list[str] | None, typer.Argument(metavar="SYSTEM…", help="Names from `bench list`.", show_default=False)
    ] = None,
    all: Annotated[
        bool, typer.Option("--all", help="Run every system that has no required setting, and those in bench.toml.")
    ] = False,
    dataset: DatasetFlag = None,
    preset: PresetFlag = None,
    set: SetFlag = None,
    seeds: SeedsFlag = None,
    samples: SamplesFlag = None,
    limit: LimitFlag = None,
    name: Annotated[
        str | None, typer.Option("--as", metavar="NAME", help="Name the row, to keep it beside the system's own.")
    ] = None,
    items: Annotated[
        int | None, typer.Option(metavar="N", help="Only try it on N items of dev, and keep no row.")
    ] = None,
    metrics: Annotated[
        list[str] | None, typer.Option(metavar="A,B", help="Add these metrics to the boards, such as ter,bertscore.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Train and generate again, even if nothing changed.")] = False,
    debug: Annotated[bool, typer.Option("--debug", help="Run in this terminal, for print and breakpoint().")] = False,
    dev_only: Annotated[bool, typer.Option("--dev-only", help="Generate and score only dev, and no test set.")] = False,
    swap: Annotated[
        bool, typer.Option("--swap", help="Also run the swap test, which gives each item another item's input.")
    ] = False,
    plugin: PluginFlag = None,
    device: DeviceFlag = "auto",
    jobs: JobsFlag = None,
    threads: ThreadsFlag = None,
    timeout: TimeoutFlag = None,
    on: OnFlag = "local",
    workspace: WorkspaceFlag = DEFAULT_WORKSPACE,
) -> None:
    """Train, generate, score, and write LEADERBOARD.md."""
    _conclude(nlgbench.run(systems or (), **arguments(locals(), "systems")), workspace)


def tune(
    system: SystemArgument,
    space: Annotated[list[str], typer.Argument(metavar="KEY=A,B,C | KEY=LOW..HIGH …", show_default=False)],
    trials: Annotated[
        int | None, typer.Option(metavar="N", help="How many trials. By default the whole grid, or 20 with a range.")
    ] = None,
    metric: Annotated[
        str | None, typer.Option(metavar="NAME", help="The metric to optimise. By default the task's primary one.")
    ] = None,
    dataset: DatasetFlag = None,
    preset: PresetFlag = None,
    set: SetFlag = None,
    seeds: SeedsFlag = None,
    samples: SamplesFlag = None,
    limit: LimitFlag = None,
    plugin: PluginFlag = None,
    device: DeviceFlag = "auto",
    jobs: JobsFlag = None,
    threads: ThreadsFlag = None,
    timeout: TimeoutFlag = None,
    on: OnFlag = "local",
    workspace: WorkspaceFlag = DEFAULT_WORKSPACE,
) -> None:
    """Search several settings on dev, and print the best as a table for bench.toml."""
    options = arguments(locals(), "space")
    if any("=" not in axis for axis in space):
        raise BenchError("give each setting to search as KEY=A,B,C or KEY=LOW..HIGH.")
    tuning = nlgbench.tune(space=settings_from(space), **options)
    print_tables([tuning.table], file=sys.stderr)
    print("\nThe best, for bench.toml:\n", file=sys.stderr)
    print(tuning.toml)
    raise typer.Exit(1 if tuning.failures else 0)


def sweep(
    system: SystemArgument,
    key: Annotated[str, typer.Argument(help="The setting to vary.")],
    values: Annotated[list[str], typer.Argument(metavar="VALUE…", help="Its values.")],
    dataset: DatasetFlag = None,
    preset: PresetFlag = None,
    set: SetFlag = None,
    seeds: SeedsFlag = None,
    samples: SamplesFlag = None,
    limit: LimitFlag = None,
    plugin: PluginFlag = None,
    device: DeviceFlag = "auto",
    jobs: JobsFlag = None,
    threads: ThreadsFlag = None,
    timeout: TimeoutFlag = None,
    on: OnFlag = "local",
    workspace: WorkspaceFlag = DEFAULT_WORKSPACE,
) -> None:
    """Score a system on dev at several values of one setting."""
    _conclude(nlgbench.sweep(**arguments(locals())), workspace)


def generate(context: typer.Context, plugin: PluginFlag = None) -> None:
    """Try a trained model on your own input."""

    def command(
        system: SystemArgument,
        dataset: DatasetFlag = None,
        set: SetFlag = None,
        device: DeviceFlag = "auto",
        workspace: WorkspaceFlag = DEFAULT_WORKSPACE,
        **values: Any,
    ) -> None:
        where: dict[str, Any] = {"workspace": workspace, "plugins": plugin or (), "device": device}
        print(nlgbench.generate(system, dataset=dataset, settings=settings_from(set), **where, **values))

    tasks = load_tasks(plugin_files(plugin))
    kinds = [task.input_options for task in tasks.values()]
    run_with_options(command, kinds, context.args, "bench generate", generate.__doc__)


def clean(
    rows: Annotated[
        list[str] | None, typer.Argument(metavar="SYSTEM…", help="Rows or added metrics to take off the boards too.")
    ] = None,
    dataset: DatasetFlag = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only list what would go.")] = False,
    plugin: PluginFlag = None,
    workspace: WorkspaceFlag = DEFAULT_WORKSPACE,
) -> None:
    """Delete replaced rows and old versions of datasets.

    Unfinished runs' checkpoints go too.
    """
    freed = nlgbench.clean(rows or (), dataset=dataset, workspace=workspace, dry_run=dry_run)
    if rows and not dry_run:
        try:
            nlgbench.write_pages(workspace, dataset=dataset, plugins=plugin or ())
        except BenchError as error:
            print(f"warning: the pages stay as they were until the next `bench leaderboard`: {error}", file=sys.stderr)
    print(f"{'Would free' if dry_run else 'Freed'} {freed / 1e6:,.1f} MB.")


def restore(
    row: Annotated[
        str | None, typer.Argument(metavar="[SYSTEM]", help="The row. Without it, the dataset is restored.")
    ] = None,
    dataset: DatasetFlag = None,
    plugin: PluginFlag = None,
    workspace: WorkspaceFlag = DEFAULT_WORKSPACE,
) -> None:
    """Bring back a row or a dataset that was replaced."""
    print(nlgbench.restore(row, dataset=dataset, workspace=workspace))
    nlgbench.write_pages(workspace, dataset=dataset, plugins=plugin or ())


def _conclude(outcome: "Outcome", workspace: Path) -> None:
    print_boards(outcome.boards)
    lines = [f"\nThe leaderboard is in {workspace / 'LEADERBOARD.md'}"] if outcome.results else []
    if demos := [each.task for each in outcome.results if each.synthetic]:
        commands = [f"  {task.real_data}" for name, task in load_tasks().items() if name in demos and task.real_data]
        lines += ["This was the synthetic demo." + (" For real data:" if commands else ""), *commands]
    if outcome.failures:
        lines.append(f"Failed: {', '.join(dict.fromkeys(failure.name for failure in outcome.failures))}")
    print(*lines, sep="\n", file=sys.stderr)
    raise typer.Exit(1 if outcome.failures else 0)
