"""The hooks that plugins implement. A hook names only the arguments that it wants."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pluggy

if TYPE_CHECKING:
    import typer

    from nlgbench.api.data import Example, Input
    from nlgbench.api.metric import Metric
    from nlgbench.api.progress import Progress
    from nlgbench.api.results import Results
    from nlgbench.api.system import System
    from nlgbench.api.task import Task

hookspec = pluggy.HookspecMarker("nlgbench")
hookimpl = pluggy.HookimplMarker("nlgbench")


class Hooks:
    """Every hook's arguments and result."""

    # Systems: entry-point group `nlgbench.systems`, one system in a module.

    @hookspec(firstresult=True)
    def system(self) -> System | None:
        """Declare the system."""

    @hookspec(firstresult=True)
    def train(
        self,
        train_set: Sequence[Example],
        dev_set: Sequence[Example],
        model_dir: Path,
        checkpoint_dir: Path,
        config: Any,
        task: Task,
        device: str,
        seed: int,
        progress: Progress,
    ) -> None:
        """Write into the empty folder `model_dir` all that `generate` needs. Optional.

        `checkpoint_dir` holds what an interrupted try at the same run left there, and is deleted once training ends.
        """

    @hookspec(firstresult=True)
    def generate(
        self,
        inputs: Sequence[Input],
        model_dir: Path,
        checkpoint_dir: Path,
        config: Any,
        task: Task,
        device: str,
        seed: int,
        progress: Progress,
    ) -> Iterable[str] | None:
        """Give one text for each input, in order. `checkpoint_dir` survives an interruption, as for `train`."""

    @hookspec(firstresult=True)
    def log_probabilities(
        self,
        examples: Sequence[Example],
        model_dir: Path,
        config: Any,
        task: Task,
        device: str,
        progress: Progress,
    ) -> Iterable[Sequence[float]] | None:
        """For each example, the natural logarithm of each reference's probability given the input. Optional.

        It is the probability of the whole string and then its end, with no temperature. Over all strings it must sum
        to 1 at most, so no part of a reference may be scored as "unknown".
        """

    # Any plugin file that is no system, or the group `nlgbench.wrappers`: wrappers of the hooks above, and this.

    @hookspec
    def curve_point(self, system: str, dataset: str, seed: int, curve: str, point: Mapping[str, float]) -> None:
        """Called in a run's process for each `progress.record`, to pass it to TensorBoard or the like."""

    # Tasks and metrics: groups `nlgbench.tasks` and `nlgbench.metrics`.

    @hookspec
    def tasks(self) -> Iterable[Task] | None:
        """Give instances of `Task`."""

    @hookspec
    def metrics(self) -> Iterable[type[Metric]] | None:
        """Give subclasses of `Metric`."""

    # Leaderboards: group `nlgbench.leaderboard`. Every command imports these modules, so they must import fast.

    @hookspec
    def commands(self, app: typer.Typer) -> None:
        """Add commands to `bench`."""

    @hookspec
    def extend_results(self, results: Results) -> None:
        """Add to a dataset's results before they are shown, for example with `Board.tables`."""

    @hookspec
    def write_pages(self, results: Sequence[Results], folder: Path) -> None:
        """Write the workspace's own pages into its folder. Called at the end of every run, so it must be quick."""
