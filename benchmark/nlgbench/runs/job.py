"""A unit of work for a process of its own: one seed of a system, or one costly metric."""

from typing import Any

import msgspec

from nlgbench.api.data import Input
from nlgbench.api.hashing import fingerprint
from nlgbench.discovery.fingerprints import Code
from nlgbench.discovery.sources import PluginSource
from nlgbench.workspace.dataset import Dataset, file_name
from nlgbench.workspace.folder import Workspace


class _Job(msgspec.Struct, frozen=True, kw_only=True, tag=True):
    workspace: str
    dataset: str
    #: The dataset's fingerprint.
    data: str
    name: str
    settings: dict[str, Any]
    #: The real values of the settings that are hidden in `settings`.
    secrets: dict[str, Any] = {}
    #: Plugin files that may hold the task or the metric.
    files: list[str] = []
    device: str = "auto"
    timeout: float | None = None
    #: A small model takes one thread, and runs beside others.
    small: bool = False

    def open_dataset(self) -> Dataset:
        return Workspace(self.workspace).dataset(self.dataset)


class SystemJob(_Job, frozen=True, kw_only=True):
    """Train, if the model is not there, then generate what is not there."""

    source: PluginSource
    code: Code | None
    wrappers: list[PluginSource] = []
    limit: int | None = None
    samples: int = 1
    seed: int
    model: str
    #: For each group of inputs, the key to store its outputs under. A group `NAME-likelihood` has log-probabilities.
    outputs: dict[str, str]
    #: Groups of inputs that are not the dataset's, and for a likelihood, each one's references.
    inputs: dict[str, list[Input]] = {}
    references: dict[str, list[tuple[str, ...]]] = {}

    @property
    def label(self) -> str:
        return f"{self.name} on {self.dataset}" + (f", seed {self.seed}" if self.seed != 1 else "")

    @property
    def key(self) -> str:
        return fingerprint(self.dataset, self.name, self.model, self.outputs)

    @property
    def lock(self) -> str:
        return self.model

    @property
    def log(self) -> str:
        return log_of(self.dataset, self.name, self.seed)

    @property
    def stored_keys(self) -> list[str]:
        return [self.model, *self.outputs.values()]

    def missing(self, dataset: Dataset, step: str) -> dict[str, str]:
        """The outputs that a step has still to make."""
        wanted = {g: key for g, key in self.outputs.items() if g.endswith("-likelihood") == (step == "likelihood")}
        return {group: key for group, key in wanted.items() if not dataset.outputs_record(key)}

    def steps(self) -> list[str]:
        """What is left to do. Likelihoods get a later process, so that computing them cannot change an output."""
        dataset = self.open_dataset()
        steps = []
        if not dataset.model_is_whole(self.model) or self.missing(dataset, "generate"):
            steps.append("generate")
        if self.missing(dataset, "likelihood"):
            steps.append("likelihood")
        return steps


class MetricJob(_Job, frozen=True, kw_only=True):
    """Score the texts that a costly metric has not yet scored."""

    #: For each split, the keys of its outputs.
    outputs: dict[str, list[str]]

    @property
    def label(self) -> str:
        return f"the metric {self.name} on {self.dataset}"

    @property
    def key(self) -> str:
        return fingerprint(self.dataset, self.name, self.settings, self.outputs)

    @property
    def lock(self) -> str:
        return fingerprint(self.dataset, self.name, self.settings)

    @property
    def log(self) -> str:
        return f"datasets/{self.dataset}/logs/metric.{file_name(self.name)}.log"

    @property
    def stored_keys(self) -> list[str]:
        return [key for keys in self.outputs.values() for key in keys]

    def steps(self) -> list[str]:
        return ["measure"]


Job = SystemJob | MetricJob


def log_of(dataset: str, name: str, seed: int) -> str:
    """A run's log, relative to the workspace."""
    return f"datasets/{dataset}/logs/{file_name(name)}-{seed}.log"
