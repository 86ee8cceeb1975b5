"""The commands that run systems: run, sweep, generate; and clean."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import nlgbench
from nlgbench.cli.boards import print_boards
from nlgbench.cli.flags import DEFAULT_WORKSPACE, PluginFlag, WorkspaceFlag
from nlgbench.cli.options import (
    DatasetFlag,
    DeviceFlag,
    PresetFlag,
    SetFlag,
    TimeoutFlag,
    run_with_options,
    settings_from,
)
from nlgbench.discovery.config import plugin_files
from nlgbench.discovery.registry import load_tasks

if TYPE_CHECKING:
    from nlgbench.runs.run import Outcome

SeedsFlag = Annotated[int, typer.Option("--seeds", metavar="N", help="Train N times, with seeds 1 to N.")]
LimitFlag = Annotated[int | None, typer.Option("--limit", metavar="N", help="Train on N texts only.")]
JobsFlag = Annotated[int, typer.Option("--jobs", metavar="N", help="Runs side by side, sharing cores and GPUs.")]
OnFlag = Annotated[str, typer.Option("--on", help="local, or slurm.")]


def run(
    systems: Annotated[list[str] | None, typer.Argument(metavar="SYSTEM…", show_default=False)] = None,
    all: Annotated[bool, typer.Option("--all", help="Every system that needs no setting, and bench.toml's.")] = False,
    dataset: DatasetFlag = None,
    preset: PresetFlag = None,
    set: SetFlag = None,
    seeds: SeedsFlag = 1,
    limit: LimitFlag = None,
    dev_only: Annotated[bool, typer.Option("--dev-only", help="Leave the test sets unseen.")] = False,
    swap: Annotated[bool, typer.Option("--swap", help="Also generate with inputs exchanged.")] = False,
    plugin: PluginFlag = None,
    device: DeviceFlag = "auto",
    jobs: JobsFlag = 1,
    timeout: TimeoutFlag = None,
    on: OnFlag = "local",
    workspace: WorkspaceFlag = DEFAULT_WORKSPACE,
) -> None:
    """Train, generate, score, and write LEADERBOARD.md."""
    outcome = nlgbench.run(
        systems or (),
        all=all,
        dataset=dataset,
        preset=preset,
        settings=settings_from(set),
        seeds=seeds,
        limit=limit,
        dev_only=dev_only,
        swap=swap,
        plugins=plugin or (),
        device=device,
        jobs=jobs,
        timeout=timeout,
        on=on,
        workspace=workspace,
    )
    _conclude(outcome, workspace)


def sweep(
    system: str,
    key: str,
    values: Annotated[list[str], typer.Argument(metavar="VALUE…")],
    dataset: DatasetFlag = None,
    preset: PresetFlag = None,
    set: SetFlag = None,
    seeds: SeedsFlag = 1,
    limit: LimitFlag = None,
    plugin: PluginFlag = None,
    device: DeviceFlag = "auto",
    jobs: JobsFlag = 1,
    timeout: TimeoutFlag = None,
    on: OnFlag = "local",
    workspace: WorkspaceFlag = DEFAULT_WORKSPACE,
) -> None:
    """Score a system on dev at several values of one setting."""
    where = {"plugins": plugin or (), "device": device, "jobs": jobs, "timeout": timeout, "on": on}
    outcome = nlgbench.sweep(
        system,
        key,
        values,
        dataset=dataset,
        preset=preset,
        settings=settings_from(set),
        seeds=seeds,
        limit=limit,
        workspace=workspace,
        **where,
    )
    _conclude(outcome, workspace)


def generate(context: typer.Context, plugin: PluginFlag = None) -> None:
    """Try a trained model on your own input."""

    def command(
        system: str,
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
    rows: Annotated[list[str] | None, typer.Argument(metavar="SYSTEM…", help="Take these off the boards too.")] = None,
    dataset: DatasetFlag = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say how much would go.")] = False,
    workspace: WorkspaceFlag = DEFAULT_WORKSPACE,
) -> None:
    """Delete superseded runs and old versions of datasets.

    Unfinished runs' checkpoints go too.
    """
    freed = nlgbench.clean(rows or (), dataset=dataset, workspace=workspace, dry_run=dry_run)
    if rows and not dry_run:
        nlgbench.write_pages(workspace)
    print(f"{'Would free' if dry_run else 'Freed'} {freed / 1e6:,.1f} MB.")


def _conclude(outcome: "Outcome", workspace: Path) -> None:
    print_boards(outcome.boards)
    lines = [f"\nThe leaderboard is in {workspace / 'LEADERBOARD.md'}"]
    if demos := [each.task for each in outcome.results if each.synthetic]:
        commands = [f"  {task.real_data}" for name, task in load_tasks().items() if name in demos and task.real_data]
        lines += ["This was the synthetic demo." + " For real data:" * bool(commands), *commands]
    if outcome.failures:
        lines.append(f"Failed: {', '.join(dict.fromkeys(failure.name for failure in outcome.failures))}")
    print(*lines, sep="\n", file=sys.stderr)
    raise typer.Exit(1 if outcome.failures else 0)
