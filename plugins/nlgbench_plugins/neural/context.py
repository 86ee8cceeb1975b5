"""From an architecture to a plugin's `train` and `generate` hooks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from nlgbench import Example, Input, Progress, Task, hookimpl, item_seed
from nlgbench_plugins.neural.model import Generator, Model
from nlgbench_plugins.neural.pretraining import Summarising, pretrain
from nlgbench_plugins.neural.settings import Settings
from nlgbench_plugins.neural.trained import Trained
from nlgbench_plugins.neural.trainer import fit

M = TypeVar("M", bound=Model)


@dataclass(frozen=True)
class TrainingContext:
    """What a `train` hook is given. To train on other examples or settings, use `dataclasses.replace`."""

    train_set: Sequence[Example]
    dev_set: Sequence[Example]
    checkpoint_dir: Path
    config: Any  # the system's own subclass of Settings
    task: Task
    device: str
    seed: int
    progress: Progress

    def train(self, architecture: type[M], part: str = "") -> Trained[M]:
        """Learn the vocabularies and `fit` a new model. A system with several models names each one as `part`."""
        trained = Trained.new(architecture, self.train_set, self.config, self.task, item_seed(self.seed, part))
        trained.model.to(self.device)
        train, dev = (trained.corpus(examples, self.progress) for examples in (self.train_set, self.dev_set))
        model, config, folder = trained.model, self.config, self.checkpoint_dir
        model.initialise(train)
        if config.encoder_epochs and isinstance(model, Summarising):
            pretrain(
                model, train, dev, config, checkpoint_dir=folder, seed=self.seed, progress=self.progress, part=part
            )
        fit(model, train, dev, config, checkpoint_dir=folder, seed=self.seed, progress=self.progress, part=part)
        return trained


def samples(config: Settings) -> bool:
    """For `System(samples=…)`: whether the shared `generate` draws at random under these settings."""
    return config.beam == 1 and config.temperature > 0


def hooks(architecture: type[Generator]) -> tuple[Callable[..., None], Callable[..., list[str]]]:
    """A plugin's two hooks for an architecture: `train, generate = hooks(MyGenerator)`."""
    return train_hook(lambda context, folder: context.train(architecture).save(folder)), generate_hook(architecture)


def train_hook(train_models: Callable[[TrainingContext, Path], None]) -> Callable[..., None]:
    """A plugin's `train` hook, from a function that trains its models and saves them in a folder."""

    @hookimpl
    def train(
        train_set: Sequence[Example],
        dev_set: Sequence[Example],
        model_dir: Path,
        checkpoint_dir: Path,
        config: Settings,
        task: Task,
        device: str,
        seed: int,
        progress: Progress,
    ) -> None:
        train_models(
            TrainingContext(train_set, dev_set, checkpoint_dir, config, task, device, seed, progress), model_dir
        )

    return train


def generate_hook(architecture: type[Generator]) -> Callable[..., list[str]]:
    """A plugin's `generate` hook, for a model that is saved in the run's own folder. It brings `log_probabilities`."""

    @hookimpl
    def generate(
        inputs: Sequence[Input], model_dir: Path, config: Settings, device: str, seed: int, progress: Progress
    ) -> list[str]:
        return Trained.load(architecture, model_dir, config, device).generate(inputs, seed, progress)

    @hookimpl
    def log_probabilities(
        examples: Sequence[Example], model_dir: Path, config: Settings, device: str, progress: Progress
    ) -> list[list[float]]:
        return Trained.load(architecture, model_dir, config, device).log_probabilities(examples, progress)

    vars(generate)["companions"] = {"log_probabilities": log_probabilities}
    return generate
