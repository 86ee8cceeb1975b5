"""A prepared dataset, and the places of all that is made from it."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from nlgbench.api.data import Example, Input, Table
from nlgbench.api.errors import unknown
from nlgbench.api.hashing import fingerprint
from nlgbench.files import read_json, write_json


@dataclass(frozen=True)
class Dataset:
    """The current version of a dataset. Its `fingerprint` covers the splits and the task's own files."""

    folder: Path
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
    _loaded: dict[str, list[Example]] = field(default_factory=dict, init=False, repr=False, compare=False)

    @classmethod
    def open(cls, folder: Path) -> "Dataset | None":
        record = read_json(folder / "dataset.json")
        return record and cls(folder=folder, **{**record, "card": msgspec.convert(record["card"], list[Table])})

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

    def examples(self, split: str) -> list[Example]:
        if split not in self.sizes:
            raise unknown(f"split of {self.name} called", split, self.sizes)
        if split not in self._loaded:
            with (self.version / f"{split}.jsonl").open("rb") as lines:
                self._loaded[split] = [example_from_line(line) for line in lines]
        return self._loaded[split]

    def inputs(self, group: str) -> list[Input]:
        """The inputs of `dev`, or of `test`: those of all the test sets, each once, so that each is generated once."""
        splits = self.test_sets if group == "test" else [group]
        return list({example.input.id: example.input for s in splits for example in self.examples(s)}.values())

    def model(self, key: str) -> Path:
        """Holds the plugin's `files`, and `record.json` once they are whole."""
        return self.folder / "models" / key

    def model_record(self, key: str) -> Any:
        """What training kept about itself; None until the model is whole."""
        return read_json(self.model(key) / "record.json")

    def outputs(self, key: str) -> Path:
        return self.folder / "outputs" / f"{key}.json"

    def save_outputs(self, key: str, inputs: Sequence[Input], texts: Sequence[str], **facts: Any) -> None:
        by_id = {input.id: text for input, text in zip(inputs, texts, strict=True)}
        write_json(self.outputs(key), {"digest": fingerprint(by_id), **facts, "texts": by_id})

    def unfinished(self, key: str) -> Path:
        """Holds the checkpoints of a model or of outputs, until they are whole."""
        return self.folder / "unfinished" / key


def group_of(split: str) -> str:
    """Which generated outputs a split is scored on."""
    return "test" if split.startswith("test") else split


def example_to_line(example: Example) -> str:
    input = example.input
    record = {"id": input.id, "text": input.text, "fields": dict(input.fields), "references": example.references}
    return json.dumps(record, ensure_ascii=False, allow_nan=False) + "\n"


def example_from_line(line: bytes) -> Example:
    record = json.loads(line)
    return Example(Input(record["id"], record["text"], record["fields"]), tuple(record["references"]))
