"""The one training loop."""

import time
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass, field
from pathlib import Path

import torch
from torch import Tensor

from nlgbench import BenchError, Progress, item_seed
from nlgbench_plugins.neural import checkpoints
from nlgbench_plugins.neural.corpus import ParallelCorpus
from nlgbench_plugins.neural.hardware import (
    computing_in,
    device_of,
    keep_few_kernels,
    memory_set_by,
    training_precision,
)
from nlgbench_plugins.neural.model import Model
from nlgbench_plugins.neural.settings import Training
from nlgbench_plugins.neural.stepper import Stepper, precision_used

# A training of fewer steps gains from oneDNN's full caches, and ends before they cost much memory.
MANY_STEPS = 500


@dataclass
class _Position:
    """How far training is."""

    curve: list[dict[str, float]] = field(default_factory=list)  # a point for each finished epoch
    step: int = 0  # batches done of the next epoch
    loss: float = 0.0  # their summed loss
    count: int = 0  # its terms

    @property
    def best_epoch(self) -> int:
        return int(min(self.curve, key=lambda point: point["dev"])["epoch"])

    def finished(self, config: Training) -> bool:
        epochs = len(self.curve)
        if epochs >= config.max_epochs:
            return True
        return epochs >= max(config.min_epochs, 1) and epochs - self.best_epoch >= config.patience


def fit(
    model: Model,
    train: ParallelCorpus,
    dev: ParallelCorpus,
    config: Training,
    *,
    checkpoint_dir: Path,
    seed: int,
    progress: Progress,
    part: str = "",
) -> None:
    """Train `model`, going on from a checkpoint if there is one, and leave it at its best epoch by the loss on `dev`.

    A system that trains several models gives each one a name as `part`.
    """
    with training_on(train, dev, config):
        trainer = Trainer(model, config, checkpoint_dir, seed, progress, part)
        trainer.fit(train, dev)
    # A resumed run starts with the facts of its earlier try, so each model's count replaces its own earlier one.
    count = sum(weight.numel() for weight in model.parameters())
    counts = {**progress.facts.get("parameters_by_model", {}), part or "model": count}
    progress.note(
        parameters=sum(counts.values()),
        parameters_by_model=counts,
        precision=precision_used(model, trainer.stepper.precision, trainer.stepper.device),
        **{f"{part}_best_epoch".lstrip("_"): trainer.position.best_epoch},
    )
    if skipped := int(trainer.stepper.skipped):
        progress.note(**{f"{part}_skipped_steps".lstrip("_"): skipped})


def training_on(train: ParallelCorpus, dev: ParallelCorpus, config: Training) -> AbstractContextManager[None]:
    """The context of a training, which must begin before its first matrix product."""
    if not len(train) or not len(dev):
        raise BenchError(f"training needs texts in both sets, but train has {len(train)} and dev has {len(dev)}.")
    if config.max_epochs * len(train) / config.batch_size >= MANY_STEPS:
        keep_few_kernels()
    return memory_set_by("batch_size", config.batch_size)


def learning_rate(config: Training, step: int, steps_in_epoch: int) -> float:
    """The rate after `step` steps."""
    left = 1 - step / (config.max_epochs * steps_in_epoch)
    rising, falling = min(1, (step + 1) / max(config.warmup, 1)), left / max(config.anneal, left)
    return config.learning_rate * config.decay ** (step // steps_in_epoch) * rising * falling


@torch.no_grad()
def mean_loss(model: Model, corpus: ParallelCorpus, config: Training) -> float:
    """The loss for each of its terms, without dropout: for a generator, the cross-entropy of a token."""
    model.eval()
    device = device_of(model)
    with computing_in(training_precision(config.precision, device), device):
        losses, counts = zip(
            *(model.loss(corpus.take(rows)) for rows in corpus.in_order(config.batch_size)), strict=True
        )
    return torch.stack(losses).cpu().double().sum().item() / sum(counts)


class Trainer:
    """All that changes during training. A checkpoint holds all of it, so that resuming changes no bit."""

    def __init__(
        self, model: Model, config: Training, checkpoint_dir: Path, seed: int, progress: Progress, part: str
    ) -> None:
        self.model, self.config, self.seed, self.progress = model, config, seed, progress
        self.path, self.prefix = checkpoint_dir / f"{part or 'model'}.safetensors", f"{part} " if part else ""
        self.stepper = Stepper(model, config)
        self.position = _Position()
        if self.path.exists():
            self._load()

    def fit(self, train: ParallelCorpus, dev: ParallelCorpus) -> None:
        while not self.position.finished(self.config):
            self.train_epoch(train)
            self.end_epoch(mean_loss(self.model, dev, self.config))
        self.model.load_state_dict(checkpoints.read(self._best_path())[0]["model"])
        self.model.eval()

    def train_epoch(self, corpus: ParallelCorpus) -> None:
        config, position, epoch = self.config, self.position, len(self.position.curve)
        batches = corpus.shuffled(config.batch_size, item_seed(self.seed, f"{self.prefix}epoch {epoch}"))
        total = torch.tensor(position.loss, dtype=torch.float32, device=self.stepper.device)
        due = time.monotonic() + config.checkpoint_seconds
        self.model.train()
        first = position.step
        for rows in batches[first:]:
            done = epoch * len(batches) + position.step + 1
            rate = learning_rate(config, done - 1, len(batches))
            _seed(self.stepper.device, item_seed(self.seed, f"{self.prefix}step {done}"), position.step == first)
            loss, count = self.stepper(corpus.take(rows), rate)
            total += loss
            position.step += 1
            position.count += count
            self.progress(done, config.max_epochs * len(batches), f"{self.prefix}epoch {epoch + 1}")
            if time.monotonic() >= due:
                self._read_back(total)
                self._save()
                due = time.monotonic() + config.checkpoint_seconds
        self._read_back(total)
        if (skipped := int(self.stepper.skipped)) > (steps := (epoch + 1) * len(batches)) / 2:
            raise FloatingPointError(
                f"the {self.prefix}gradient was not finite in {skipped} of {steps} steps; "
                f"try precision=float32, or a learning_rate below {config.learning_rate:g}"
            )

    def end_epoch(self, dev_loss: float) -> None:
        curve = self.position.curve
        point = {"epoch": len(curve) + 1, "train": self.position.loss / self.position.count, "dev": dev_loss}
        self.progress.record(f"{self.prefix}loss", **point)
        self.position = _Position([*curve, point])
        if self.position.best_epoch == point["epoch"]:
            checkpoints.write(self._best_path(), {"model": self.model.state_dict()}, point)
        self._save()
        # Only now does no checkpoint name an earlier best epoch.
        for epoch in range(1, self.position.best_epoch):
            self._best_path(epoch).unlink(missing_ok=True)

    def _best_path(self, epoch: int | None = None) -> Path:
        """The best weights so far are kept on the disk alone."""
        return self.path.with_suffix(f".epoch-{epoch or self.position.best_epoch}.safetensors")

    def _read_back(self, total: Tensor) -> None:
        self.position.loss = total.item()
        if not total.isfinite():
            raise FloatingPointError(
                f"the {self.prefix}loss is not finite in epoch {len(self.position.curve) + 1}; "
                f"try a learning_rate below {self.config.learning_rate:g}"
            )

    def _save(self) -> None:
        groups = {"model": self.model.state_dict(), **self.stepper.state}
        checkpoints.write(self.path, groups, asdict(self.position))

    def _load(self) -> None:
        groups, position = checkpoints.read(self.path)
        self.model.load_state_dict(groups["model"])
        for group, tensors in self.stepper.state.items():
            for name, tensor in tensors.items():
                tensor.copy_(groups[group][name])
        self.position = _Position(**position)
        for point in self.position.curve:
            self.progress.record(f"{self.prefix}loss", **point)


def _seed(device: torch.device, seed: int, first: bool) -> None:
    """On a CPU give each step its own dropout, so that a checkpoint needs no generator's state.

    Elsewhere only an epoch's first step is seeded: cuDNN then builds its dropout state anew, and reads a value back.
    """
    if device.type == "cpu":
        torch.default_generator.manual_seed(seed)  # torch.manual_seed visits every kind of device, which is slow
    elif first:
        torch.manual_seed(seed)
