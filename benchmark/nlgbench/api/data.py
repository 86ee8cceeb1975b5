"""What tasks, systems and metrics hand to each other."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, slots=True)
class Input:
    """What a system generates from. `text` says the same as `fields` in one string, for systems that serve any task."""

    id: str
    text: str
    fields: Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class Example:
    """An input, and the texts that people wrote for it."""

    input: Input
    references: tuple[str, ...]


@dataclass(frozen=True)
class Table:
    """A table for people to read, such as a part of a dataset card. Cells are plain text, never markup."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str | int | float | None]]
    note: str = ""
