"""Outputs and references as a caller gives them: as files, or as lists."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from nlgbench.api.data import Example, Input
from nlgbench.api.errors import BenchError
from nlgbench.tables.lines import suffix
from nlgbench.tables.texts.layouts import nameless
from nlgbench.tables.texts.outputs import read_outputs
from nlgbench.tables.texts.references import read_references

File = str | os.PathLike[str]
Runs = File | Iterable[File] | Iterable[Iterable[str]]
Outputs = Runs | Mapping[str, Runs]
References = Runs | Iterable[Example]


def given_references(references: References, encoding: str) -> tuple[list[Example], str]:
    """The items, and what to call them."""
    given = _as_list(references)
    if _are_files(given):
        return read_references(given, encoding), os.fspath(given[0])
    if not given:
        raise BenchError("the list of references is empty.")
    examples = []
    for item, input in zip(given, nameless(len(given)), strict=True):
        example = item if isinstance(item, Example) else Example(input, tuple(_listed(item)))
        texts = tuple(text for text in _texts(example.references, f"the references of {input.id}") if text.strip())
        if not texts:
            raise BenchError(f"{input.id} has no reference. Give it one, or remove the item.")
        examples.append(Example(example.input, texts))
    return examples, "references"


def given_outputs(
    outputs: Outputs, inputs: Sequence[Input], against: str, encoding: str
) -> tuple[dict[str, list[list[str]]], dict[Path, str]]:
    """For each system, the outputs of each seed; and the system that each file belongs to."""
    if isinstance(outputs, Mapping):
        named = {str(name): _runs(runs) for name, runs in outputs.items()}
    else:
        runs = _runs(outputs)
        labels = [run if isinstance(run, Path) else Path("output") for run in runs]
        named = {name: [run] for name, run in zip(system_names(labels), runs, strict=True)}
    if not named:
        raise BenchError("there are no outputs to score.")

    def read(name: str, run: Path | list[Any]) -> list[str]:
        if isinstance(run, Path):
            return read_outputs(run, inputs, against=against, encoding=encoding)
        if len(run) != len(inputs):
            raise BenchError(
                f'"{name}" has {len(run)} outputs, but there are references for {len(inputs)} items.\n'
                "Give one output for each item. References in a list go by item: [[first item's], [second item's], …]."
            )
        return _texts(run, f'the outputs of "{name}"')

    systems = {name: [read(name, run) for run in runs] for name, runs in named.items()}
    return systems, {run: name for name, runs in named.items() for run in runs if isinstance(run, Path)}


def system_names(paths: Sequence[Path]) -> list[str]:
    """A distinct name for each file: its stem, with its suffix or as many of its folders as tell it from the others."""

    def choices(path: Path) -> list[str]:
        stem = path.name[: path.name.lower().rindex(suffix(path))] if suffix(path) else path.stem
        folders = Path(os.path.abspath(path)).parts[1:-1]  # noqa: PTH100 (a link keeps the name that it was given by)
        deeper = ["/".join([*folders[-depth:], stem]) for depth in range(1, len(folders) + 1)]
        return [stem, *deeper, path.name]

    options = {path: choices(path) for path in paths}
    taken = Counter(name for names in options.values() for name in set(names))
    chosen: list[str] = []
    for path in paths:
        name = first = next((name for name in options[path] if taken[name] == 1), str(path))
        copy = 1
        while name in chosen:
            copy += 1
            name = f"{first}-{copy}"
        chosen.append(name)
    return chosen


def _listed(given: Any) -> list[Any]:
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def _as_list(given: Any) -> list[Any]:
    """A string that is in no list names a file."""
    return [Path(given)] if isinstance(given, str) else _listed(given)


def _are_files(given: Sequence[Any]) -> bool:
    """Strings are texts, unless each names a file or, like a mistyped name, ends as one that does."""
    if any(isinstance(item, os.PathLike) for item in given):
        return True
    if not given or not all(isinstance(item, str) for item in given):
        return False
    # Path.is_file would raise for a text that is longer than a file's name may be.
    endings = {Path(item).suffix for item in given if os.path.isfile(item)}  # noqa: PTH113
    return all(Path(item).suffix in endings - {""} or os.path.isfile(item) for item in given)  # noqa: PTH113


def _runs(given: Any) -> list[Path | list[Any]]:
    items = _as_list(given)
    if _are_files(items):
        return [Path(item) for item in items]
    if items and all(isinstance(item, Iterable) and not isinstance(item, str) for item in items):
        return [list(item) for item in items]
    return [items]


def _texts(texts: Sequence[Any], whose: str) -> list[str]:
    for number, text in enumerate(texts, 1):
        if not isinstance(text, str):
            raise BenchError(f'number {number} of {whose} is {text!r:.60}, not a text. Write "" for an empty one.')
    return list(texts)
