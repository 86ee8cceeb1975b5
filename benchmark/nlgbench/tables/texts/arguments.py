"""Outputs and references as a caller gives them: as files, or as lists."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import Any

from nlgbench.api.data import Example, Input
from nlgbench.api.errors import BenchError
from nlgbench.tables.lines import TextFile, suffix
from nlgbench.tables.texts.matching import Items
from nlgbench.tables.texts.references import read_items

File = str | os.PathLike[str]
Runs = File | Iterable[File] | Iterable[Iterable[str]]
Outputs = Runs | Mapping[str, Runs]
References = Runs | Iterable[Example]


def reference_items(references: References, encoding: str, key: str | None) -> tuple[Items, dict[Path, str]]:
    """The items, and how each file was read."""
    entries = _as_list(references)
    if _are_files(entries):
        items, readings = read_items([TextFile(Path(path), encoding, "--refs-encoding") for path in entries], key)
        return items, dict(zip(map(Path, entries), readings, strict=True))
    if not entries:
        raise BenchError("the list of references is empty.")
    examples = []
    for number, entry in enumerate(entries, 1):
        input = entry.input if isinstance(entry, Example) else Input(f"item {number}", "", {})
        texts = entry.references if isinstance(entry, Example) else _listed(entry)
        try:
            examples.append(Example(input, tuple(filter(str.strip, texts))))
        except TypeError:
            check_texts(texts, f"the references of {input.id}")
        if not examples[-1].references:
            raise BenchError(f"{input.id} has no reference. Give it one, or remove the item.")
    return Items(examples, "references"), {}


def named_runs(outputs: Outputs) -> dict[str, list[Path | list[Any]]]:
    """For each system, the file or the texts of each seed."""
    if isinstance(outputs, Mapping):
        return {str(name): _runs(runs) for name, runs in outputs.items()}
    runs = _runs(outputs)
    labels = [run if isinstance(run, Path) else Path("output") for run in runs]
    return {name: [run] for name, run in zip(system_names(labels), runs, strict=True)}


def check_texts(texts: Sequence[Any], whose: str) -> None:
    if set(map(type, texts)) - {str}:
        for number, text in enumerate(texts, 1):
            if not isinstance(text, str):
                raise BenchError(f'number {number} of {whose} is {text!r:.60}, not a text. Write "" for an empty one.')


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
        first = next((name for name in options[path] if taken[name] == 1), str(path))
        chosen.append(next(name for copy in count(1) if (name := first + f"-{copy}" * (copy > 1)) not in chosen))
    return chosen


def _listed(argument: Any) -> list[Any]:
    return [argument] if isinstance(argument, str) or not hasattr(argument, "__iter__") else list(argument)


def _as_list(argument: Any) -> list[Any]:
    """A string that is in no list names a file."""
    return [Path(argument)] if isinstance(argument, str) else _listed(argument)


def _are_files(argument: Sequence[Any]) -> bool:
    """Strings are texts, unless each names a file or, like a mistyped name, ends as one that does."""
    kinds = set(map(type, argument))
    if kinds != {str}:
        return any(issubclass(kind, os.PathLike) for kind in kinds)
    # Path.is_file would raise for a text that is longer than a file's name may be.
    endings = {Path(item).suffix for item in argument[:100] if os.path.isfile(item)}  # noqa: PTH113
    return all(Path(item).suffix in endings - {""} or os.path.isfile(item) for item in argument)  # noqa: PTH113


def _runs(argument: Any) -> list[Path | list[Any]]:
    items = _as_list(argument)
    if _are_files(items):
        return [Path(item) for item in items]
    if items and all(isinstance(item, Iterable) and not isinstance(item, str) for item in items):
        return [list(item) for item in items]
    return [items]
