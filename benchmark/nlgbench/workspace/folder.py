"""The workspace: a folder with no absolute path that it depends on, so that it can be moved or copied."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from nlgbench.api.errors import BenchError, unknown
from nlgbench.files import read_json, write_json
from nlgbench.workspace.dataset import Dataset
from nlgbench.workspace.records import locked

FORMAT = 1


class Workspace:
    def __init__(self, root: Path | str | None = None) -> None:
        self.shown = Path(root or os.environ.get("BENCH_WORKSPACE") or "runs")
        self.root = self.shown.resolve()
        if self.root.exists() and not self.root.is_dir():
            raise BenchError(f"{self.shown} is a file, not a workspace. Name a folder with --workspace.")
        record = read_json(self.root / "workspace.json")
        if record and record["format"] > FORMAT:
            raise BenchError(
                f"{self.shown} has format {record['format']}, and this nlgbench reads up to {FORMAT}. Upgrade nlgbench."
            )
        self.exists = record is not None

    def create(self) -> None:
        if not self.exists:
            write_json(self.root / "workspace.json", {"format": FORMAT})
            self.exists = True

    def lock(self, name: str) -> Path:
        return self.root / "locks" / name

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Keep `bench clean` away. Any number of commands can hold this at once."""
        with locked(self.lock("in-use"), shared=True):
            yield

    def folder_of(self, name: str) -> Path:
        if not re.fullmatch(r"\w[\w.+-]{0,59}", name):
            raise BenchError(f'"{name}" cannot be a dataset\'s name. Use up to 60 letters, digits and _ . + -')
        return self.root / "datasets" / name

    def datasets(self) -> list[Dataset]:
        """Every dataset, demos too."""
        return [dataset for folder in sorted(self.root.glob("datasets/*/")) if (dataset := Dataset.open(folder))]

    def dataset(self, name: str) -> Dataset:
        if dataset := Dataset.open(self.folder_of(name)):
            return dataset
        raise unknown(f"dataset in {self.shown} called", name, (dataset.name for dataset in self.datasets()))

    def chosen(self, name: str | None) -> list[Dataset]:
        """The named dataset, or the demos for `demo`. With no name: the real datasets if any, else the demos."""
        every = self.datasets()
        demos = [dataset for dataset in every if dataset.demo]
        if name is None:
            return [dataset for dataset in every if not dataset.demo] or demos
        return demos if name == "demo" else [self.dataset(name)]
