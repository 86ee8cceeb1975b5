"""The `bench` command. Each command parses, calls one function and prints; and imports its work only when it runs."""

import atexit
import gc
import logging
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from nlgbench.api.errors import BenchError, RunFailed
from nlgbench.cli import authoring, boards, datasets, runs, score
from nlgbench.discovery.registry import leaderboard_hooks

COMMANDS: list[Callable[..., None]] = [
    *(runs.run, boards.leaderboard, boards.list_, runs.tune, runs.sweep, runs.generate, runs.clean, runs.restore),
    *(datasets.prepare, datasets.export, datasets.submit, score.score),
    *(authoring.new, authoring.check),
]
#: These take further options from a task, so they answer --help themselves.
OPEN_ENDED = (datasets.prepare, runs.generate)
PASS_ON = {"allow_extra_args": True, "ignore_unknown_options": True, "help_option_names": []}


def build_app() -> typer.Typer:
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.callback()(_start)
    for command in COMMANDS:
        app.command(command.__name__.rstrip("_"), context_settings=PASS_ON if command in OPEN_ENDED else None)(command)
    leaderboard_hooks().commands(app=app)
    return app


def main() -> None:
    # Importing numba and scipy makes many objects and no garbage. Walking them is a fifth of a short command's time.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    logging.getLogger("nlgbench").addHandler(logging.StreamHandler())
    logging.getLogger("nlgbench").propagate = False
    try:
        build_app()(prog_name="bench")
    except (BenchError, RunFailed, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, BenchError) else 1)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"nlgbench {version('nlgbench')}")
        raise typer.Exit


def _start(
    workspace: Annotated[Path | None, typer.Option(help="The folder of datasets, runs and boards.")] = None,
    version: Annotated[
        bool, typer.Option("--version", help="Show the version.", callback=_print_version, is_eager=True)
    ] = False,
) -> None:
    """Benchmark text generators, and see which differences are real. Start with: bench run --all"""
    if workspace:
        os.environ["BENCH_WORKSPACE"] = str(workspace)
