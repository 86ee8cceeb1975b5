"""The commands that bring data in and take it out: prepare, export, submit."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

import nlgbench
from nlgbench.api.errors import require_known
from nlgbench.cli.boards import print_boards, print_tables
from nlgbench.cli.flags import DEFAULT_WORKSPACE, EncodingFlag, KeyFlag, OutputColumnFlag, PluginFlag, WorkspaceFlag
from nlgbench.cli.options import DatasetFlag, next_run
from nlgbench.cli.task_options import run_with_options
from nlgbench.discovery.config import plugin_files
from nlgbench.discovery.registry import load_tasks
from nlgbench.files import UTF8


def prepare(context: typer.Context, plugin: PluginFlag = None) -> None:
    """Make a dataset from a task's sources."""
    tasks = load_tasks(plugin_files(plugin))
    task, *arguments = context.args or ["--help"]
    if task.startswith("-"):
        listed = "\n".join(f"  {name:12}{each.description}" for name, each in tasks.items())
        usage = f"Usage: bench prepare TASK [OPTIONS]\n\nTasks:\n{listed}\n\nIts options: bench prepare TASK --help"
        asked = context.args == ["--help"]
        print(usage, file=sys.stdout if asked else sys.stderr)
        raise typer.Exit(0 if asked else 2)
    require_known("task", [task], tasks)

    def command(
        name: Annotated[str | None, typer.Option(help="What to call the dataset.")] = None,
        workspace: WorkspaceFlag = DEFAULT_WORKSPACE,
        **options: Any,
    ) -> None:
        dataset = nlgbench.prepare(task, name=name, workspace=workspace, plugins=plugin or (), **options)
        print_tables(dataset.card)
        for note in dataset.notes:
            print(note, file=sys.stderr)
        print(f"Prepared {dataset.name}. Next: {next_run(dataset.name, workspace, plugin)}", file=sys.stderr)

    run_with_options(command, [tasks[task].options], arguments, f"bench prepare {task}", tasks[task].description)


def export(
    dataset: Annotated[str, typer.Argument(help="A prepared dataset, as `bench list` shows it.")],
    split: Annotated[str, typer.Argument(help="train, dev, test, test-low, …")],
    outputs: Annotated[
        str | None,
        typer.Option(metavar="SYSTEM", help="Write this row's outputs, with each item's scores, for every seed."),
    ] = None,
    references: Annotated[bool, typer.Option(help="Whether to include the references.")] = True,
    plugin: PluginFlag = None,
    workspace: WorkspaceFlag = DEFAULT_WORKSPACE,
) -> None:
    """Write a split as JSON lines: id, text, fields, references."""
    from nlgbench.workspace.dataset import example_record, json_line

    if outputs:
        records = nlgbench.export_outputs(dataset, split, outputs, workspace=workspace, plugins=plugin or ())
    else:
        records = list(map(example_record, nlgbench.export(dataset, split, workspace=workspace)))
    for record in records:
        sys.stdout.buffer.write(
            json_line({k: v for k, v in record.items() if references or k != "references"}).encode()
        )
    sys.stdout.buffer.flush()


def submit(
    files: Annotated[list[Path], typer.Argument(help="Outputs, in any form that `bench score` reads.")],
    dataset: DatasetFlag = None,
    split: Annotated[str, typer.Option(help="The inputs that the outputs answer: test or dev.")] = "test",
    name: Annotated[
        str | None, typer.Option(help="The row's name, in place of the file's. It may replace a row.")
    ] = None,
    pretrained: Annotated[bool, typer.Option("--pretrained", help="Mark them as from a pretrained model.")] = False,
    key: KeyFlag = None,
    output_column: OutputColumnFlag = None,
    encoding: EncodingFlag = UTF8,
    plugin: PluginFlag = None,
    workspace: WorkspaceFlag = DEFAULT_WORKSPACE,
) -> None:
    """Put outputs made elsewhere on a board."""
    boards = nlgbench.submit(
        files,
        dataset=dataset,
        split=split,
        name=name,
        pretrained=pretrained,
        key=key,
        output_column=output_column,
        encoding=encoding,
        plugins=plugin or (),
        workspace=workspace,
    )
    print_boards(boards)
