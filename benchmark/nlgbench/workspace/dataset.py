"""A prepared dataset, and the places of all that is made from it."""

import json
import logging
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import Any

import msgspec

from nlgbench.api.data import Example, Input, Table
from nlgbench.api.errors import BenchError, unknown
from nlgbench.api.hashing import fingerprint, item_seed
from nlgbench.api.task import Task
from nlgbench.files import read_json, write_json
from nlgbench.workspace.stored import ModelRecord, Outputs, OutputsRecord, StepRecord, read_record

log = logging.getLogger("nlgbench")


@dataclass(frozen=True, kw_only=True)
class DatasetRecord:
    """What dataset.json holds. The `fingerprint` covers the splits and the task's own files."""

    task: str
    fingerprint: str
    #: The number of examples in each split.
    sizes: Mapping[str, int]
    card: Sequence[Table]
    notes: Sequence[str]
    credit: str
    command: str
    #: For a demo, the fingerprint of the code that made it.
    demo: str | None
    choices: Mapping[str, Any] = field(default_factory=dict)
    #: The bytes in each of the version's files.
    file_sizes: Mapping[str, int] = field(default_factory=dict)


class _Line(msgspec.Struct):
    id: str
    text: str
    fields: dict[str, Any]
    references: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Dataset(DatasetRecord):
    """The current version of a dataset."""

    folder: Path
    _loaded: dict[str, list[Example]] = field(default_factory=dict, repr=False, compare=False)

    @classmethod
    def open(cls, folder: Path) -> "Dataset | None":
        record = read_record(folder / "dataset.json", DatasetRecord, "Prepare the dataset again; its rows will stay.")
        return cls(folder=folder, **vars(record)) if record else None

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def workspace(self) -> Path:
        return self.folder.parents[1]

    @property
    def version(self) -> Path:
        return self.folder / "versions" / self.fingerprint

    @property
    def test_sets(self) -> list[str]:
        return ["test", *(split for split, size in self.sizes.items() if split.startswith("test-") and size)]

    @property
    def scored_splits(self) -> list[str]:
        return [*self.test_sets, "dev"] if self.sizes["dev"] else self.test_sets

    @cached_property
    def test_data(self) -> dict[str, str]:
        """For `dev` and `test`, a hash of what stored outputs answer and are scored against.

        The further test sets add only their inputs, since a task may sort references into them by its training data.
        """
        inputs = sorted((input.id, input.text, fingerprint(dict(input.fields))) for input in self.inputs("test"))
        return {
            "dev": digest_of_examples(self.examples("dev")),
            "test": fingerprint(digest_of_examples(self.examples("test")), inputs),
        }

    def task_among(self, tasks: Mapping[str, Task]) -> Task:
        """The task, with this dataset's own choices."""
        if self.task not in tasks:
            raise BenchError(f"{self.name} needs the task {self.task}. Install it, or name its file with --plugin.")
        return tasks[self.task].configured(self.choices)

    def examples(self, split: str) -> list[Example]:
        if split not in self.sizes:
            raise unknown(f"split of {self.name} called", split, self.sizes)
        if split not in self._loaded:
            path = self.version / f"{split}.jsonl"
            try:
                lines = msgspec.json.Decoder(_Line).decode_lines(path.read_bytes())
            except (msgspec.DecodeError, UnicodeDecodeError, FileNotFoundError) as error:
                raise self._damaged(path, str(error)) from None
            if len(lines) != self.sizes[split]:
                raise self._damaged(path, f"it has {len(lines):,} of its {self.sizes[split]:,} examples")
            self._loaded[split] = [Example(Input(line.id, line.text, line.fields), line.references) for line in lines]
        return self._loaded[split]

    def inputs(self, group: str) -> list[Input]:
        """The inputs of `dev`, or of `test`: those of all the test sets, each once, so that each is generated once."""
        return list({e.input.id: e.input for split in self.splits_of(group) for e in self.examples(split)}.values())

    def splits_of(self, group: str) -> list[str]:
        return self.test_sets if group == "test" else [group]

    def sample(self, split: str, items: int) -> "Dataset":
        """This dataset with only so many items in one split, drawn by their ids."""
        drawn = sorted(self.examples(split), key=lambda example: item_seed(0, example.input.id))[:items]
        sampled = replace(self, _loaded={split: drawn})
        vars(sampled)["test_data"] = self.test_data  # so that the whole dataset's rows count as current on it
        return sampled

    def check_files(self) -> None:
        for name, size in self.file_sizes.items():
            if (found := _size_of(self.version / name)) != size:
                raise self._damaged(self.version / name, f"it has {found:,} bytes, not {size:,}")

    def model(self, key: str) -> Path:
        """Holds the plugin's `files`, and `record.json` once they are whole."""
        return self.folder / "models" / key

    def model_record(self, key: str) -> ModelRecord | None:
        """The record that training writes last; None until it has."""
        return read_record(self.model(key) / "record.json", ModelRecord, "`bench run` trains that model again.")

    def model_is_whole(self, key: str) -> bool:
        if not (record := self.model_record(key)):
            return False
        files = self.model(key) / "files"
        cut = [files / name for name, size in record.sizes.items() if _size_of(files / name) < size]
        for path in cut:
            log.warning("warning: %s is damaged (it is cut short). `bench run` trains that model again.", path)
        return not cut

    def outputs_path(self, key: str) -> Path:
        return self.folder / "outputs" / f"{key}.json"

    def outputs_record(self, key: str) -> OutputsRecord | None:
        return read_record(self.outputs_path(key), OutputsRecord, "Run or submit that system again.")

    def outputs(self, key: str) -> Outputs:
        return read_json(self.outputs_path(key), Outputs)

    def save_outputs(self, key: str, step: StepRecord, **content: Any) -> None:
        """`content` holds the fields of `Outputs`."""
        samples = 1 + len(content.get("more", ()))
        outputs = Outputs(**msgspec.structs.asdict(step), **content, digest=fingerprint(content), samples=samples)
        write_json(self.outputs_path(key), outputs)

    def unfinished(self, key: str) -> Path:
        """Holds the checkpoints of a model or of outputs, until they are whole."""
        return self.folder / "unfinished" / key

    @property
    def text_scores(self) -> Path:
        return self.folder / "text-scores.sqlite"

    def added_metrics(self) -> dict[str, dict[str, Any]]:
        """The metrics that were asked for by name, with their settings. They stay on the boards."""
        kind = dict[str, dict[str, Any]]
        return dict(read_record(self.folder / "metrics.json", kind, "Ask for those metrics again.") or {})

    def save_added_metrics(self, metrics: Mapping[str, Mapping[str, Any]]) -> None:
        write_json(self.folder / "metrics.json", metrics)

    def _damaged(self, path: Path, cause: str) -> BenchError:
        again = self.command or "bench run --all --dataset demo"
        return BenchError(f"{path} is damaged ({cause}).\nIts rows stay if you prepare {self.name} again: {again}")


def digest_of_examples(examples: Sequence[Example]) -> str:
    """The ids, inputs and references, hashed as text: the same on every machine, and in any order of the items."""
    ordered = sorted(examples, key=lambda example: example.input.id)
    return fingerprint([(e.input.id, e.input.text, dict(e.input.fields), e.references) for e in ordered])


def group_of(split: str) -> str:
    """The group of outputs that a split is scored on. All the test sets share the group `test`."""
    return "test" if split.startswith("test") else split


def file_name(name: str) -> str:
    """A row's name as a file's, which no other name shares, even on a disk that ignores letter case."""
    safe = re.sub(r"[^a-z0-9_-]", "_", name.lower())[:100]
    return name if safe == name else f"{safe}.{sha256(name.encode()).hexdigest()[:8]}"


def json_line(record: Mapping[str, Any]) -> str:
    return json.dumps(record, ensure_ascii=False, allow_nan=False) + "\n"


def example_record(example: Example) -> dict[str, Any]:
    input = example.input
    return {"id": input.id, "text": input.text, "fields": dict(input.fields), "references": example.references}


def _size_of(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0
