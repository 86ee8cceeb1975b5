"""The workspace: a folder with no absolute path that it depends on, so that it can be moved or copied."""

import os
import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

import msgspec

from nlgbench.api.errors import BenchError, unknown
from nlgbench.files import write_json, write_whole
from nlgbench.workspace import format1
from nlgbench.workspace.dataset import Dataset
from nlgbench.workspace.locks import locked
from nlgbench.workspace.stored import read_record

FORMAT = 2
_GITIGNORE = "# A workspace holds datasets, models and logs. Share its results with `bench publish`.\n*\n"


class _Marker(msgspec.Struct, omit_defaults=True):
    format: int
    upgrading: bool = False


class Workspace:
    def __init__(self, root: Path | str | None = None) -> None:
        #: The path as the user gave it, for messages.
        self.shown = Path(root or os.environ.get("BENCH_WORKSPACE") or "runs")
        self.root = self.shown.resolve()
        if self.root.exists() and not self.root.is_dir():
            raise BenchError(f"{self.shown} is a file, not a workspace. Name a folder with --workspace.")
        if (format := self._marker().format) > FORMAT:
            raise BenchError(
                f"{self.shown} has format {format}, and this nlgbench reads up to {FORMAT}. Upgrade nlgbench."
            )
        if self.exists and self.writable and self._marker() != _Marker(FORMAT):
            self._upgrade()  # now, so that no command plans its work from records that are about to change

    @property
    def exists(self) -> bool:
        return (self.root / "workspace.json").exists()

    @property
    def writable(self) -> bool:
        return all(os.access(path, os.W_OK) for path in (self.root, *self.root.glob("locks/in-use")))

    def create(self) -> None:
        if not self.exists:
            # In a folder that holds the user's own files too, ignoring everything would hide those from git.
            if all(path.name.startswith(".preparing-") for path in self.root.iterdir()):
                write_whole(self.root / ".gitignore", _GITIGNORE)
            write_json(self.root / "workspace.json", _Marker(FORMAT))

    def lock(self, name: str) -> Path:
        return self.root / "locks" / name

    @contextmanager
    def in_use(self, *, alone: bool = False) -> Iterator[None]:
        """For changing the workspace. Any number of commands can hold this at once, unless one wants it `alone`."""
        if not self.writable:
            raise BenchError(f"{self.shown} is read-only. Copy it, and name the copy with --workspace.")
        with locked(self.lock("in-use"), shared=not alone, wait=not alone):
            if self._marker() != _Marker(FORMAT):
                self._upgrade()
            yield

    @contextmanager
    def reading(self) -> Iterator[None]:
        with self.in_use() if self.writable else nullcontext():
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
        if name not in (None, "demo"):
            return [self.dataset(name)]
        every = self.datasets()
        demos = [dataset for dataset in every if dataset.demo]
        return demos if name else [dataset for dataset in every if not dataset.demo] or demos

    def some(self, name: str | None) -> list[Dataset]:
        """As `chosen`, where there must be one."""
        if datasets := self.chosen(name):
            return datasets
        raise BenchError(f"there is no dataset in {self.shown} yet. Try the demo with: bench run --all")

    def only(self, name: str | None) -> Dataset:
        """As `chosen`, where there must be exactly one."""
        first, *others = self.some(name)
        if others:
            raise BenchError(f"name the dataset with --dataset: {', '.join(each.name for each in (first, *others))}")
        return first

    def _marker(self) -> _Marker:
        return read_record(self.root / "workspace.json", _Marker, "It is written again.") or _Marker(1)

    def _upgrade(self) -> None:
        with locked(self.lock("upgrade")):
            if self._marker() == _Marker(FORMAT):
                return
            # Written first, so that an older nlgbench refuses a half-upgraded workspace, and this one resumes it.
            write_json(self.root / "workspace.json", _Marker(FORMAT, upgrading=True))
            for dataset in self.datasets():
                format1.upgrade(dataset)
            write_json(self.root / "workspace.json", _Marker(FORMAT))


def command_for(dataset: Dataset, *words: str) -> str:
    """A `bench` command on this dataset, for the user to type."""
    elsewhere = [] if dataset.workspace == Path("runs").resolve() else ["--workspace", str(dataset.workspace)]
    return shlex.join(["bench", *words, "--dataset", dataset.name, *elsewhere])
