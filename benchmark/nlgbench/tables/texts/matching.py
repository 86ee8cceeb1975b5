"""Which output belongs to which input."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from nlgbench.api.data import Input
from nlgbench.api.errors import BenchError
from nlgbench.tables.texts.layouts import are_nameless, shown


class Output(NamedTuple):
    """One output of a file, and what the file says about its item."""

    path: Path
    line: int
    output: str = ""
    id: str = ""
    input: str = ""

    @property
    def place(self) -> str:
        return f"{self.path}, line {self.line}"


def _loose(key: str) -> str:
    return "".join(normalize("NFC", key).casefold().split())


class Items:
    """The inputs that need an output each. `name` is what messages call them."""

    def __init__(self, inputs: Sequence[Input], name: str, way_out: str) -> None:
        self.inputs, self.name, self.way_out = inputs, name, way_out

    @cached_property
    def _by_id(self) -> dict[str, int]:
        return {input.id: place for place, input in enumerate(self.inputs)}

    @cached_property
    def _by_text(self) -> dict[str, list[int]]:
        places = defaultdict(list)
        for place, input in enumerate(self.inputs):
            for key in {_loose(input.text), _loose(input.id)} - {""}:
                places[key].append(place)
        return places

    def _places(self, key: str) -> list[int]:
        return [self._by_id[key]] if key in self._by_id else self._by_text.get(_loose(key), [])

    def knows(self, key: str) -> bool:
        return bool(self._places(key))

    def in_order(self, path: Path, rows: Sequence[Output]) -> list[str]:
        """Outputs that say nothing about their inputs."""
        count = len(self.inputs)
        if len(rows) < count:
            raise self._miscounted(
                path, rows, f"If the order is right, the first one missing is {self._show(len(rows))}."
            )
        if len(rows) > count:
            empty = sum(not row.output for row in rows)
            hint = f" An empty line counts as an output, and there are {empty}." if empty else ""
            extra = rows[count]
            raise self._miscounted(
                path, rows, f"The first one extra is on line {extra.line}: {shown(extra.output)}.{hint}"
            )
        return [row.output for row in rows]

    def match(self, path: Path, rows: Sequence[Output]) -> list[str]:
        """Outputs that carry an id or an input, in any order."""
        if not rows:
            return self.in_order(path, rows)
        columns = [column for column in ("id", "input") if any(getattr(row, column) for row in rows)] or ["id"]
        known = {column: sum(len(self._places(getattr(row, column))) == 1 for row in rows) for column in columns}
        column = max(columns, key=known.__getitem__)
        if not known[column]:
            if (numbered := self._numbered(rows, column)) is not None:
                return self._placed(path, rows, numbered, column)
            if are_nameless(self.inputs):
                return self.in_order(path, rows)
        return self._placed(path, rows, [self._place(row, column) for row in rows], column)

    def _numbered(self, rows: Sequence[Output], column: str) -> list[int] | None:
        """Places from ids that are only row numbers, counted from 0 or from 1."""
        if not all(getattr(row, column).isdecimal() and len(getattr(row, column)) < 10 for row in rows):
            return None
        numbers = [int(getattr(row, column)) for row in rows]
        first = min(*numbers, 1)
        return [number - first for number in numbers] if max(numbers) - first < len(self.inputs) else None

    def _place(self, row: Output, column: str) -> int:
        places = self._places(getattr(row, column))
        if not places:
            raise self._error(
                f"{row.place}: {self.name} has no {column} {shown(getattr(row, column))}, so this output is extra."
            )
        if len(places) > 1:
            raise self._error(
                f"{row.place}: {len(places)} items of {self.name} have the input {shown(getattr(row, column))}. "
                'Give each output its id, in a column "id".'
            )
        if column == "id" and (others := self._places(row.input)) and places[0] not in others:
            raise self._error(f"{row.place}: its id and its input belong to different items of {self.name}.")
        return places[0]

    def _placed(self, path: Path, rows: Sequence[Output], places: Sequence[int], column: str) -> list[str]:
        found: dict[int, Output] = {}
        for row, place in zip(rows, places, strict=True):
            if (first := found.setdefault(place, row)) is not row:
                raise self._error(
                    f"{row.place}: the {column} {shown(getattr(row, column))} is repeated from line {first.line}. "
                    "Keep one output for each input."
                )
        for place in range(len(self.inputs)):
            if place not in found:
                raise self._miscounted(path, rows, f"The first one missing is {self._show(place)}.")
        return [found[place].output for place in range(len(self.inputs))]

    def _show(self, place: int) -> str:
        return shown(self.inputs[place].id)

    def _miscounted(self, path: Path, rows: Sequence[Output], detail: str) -> BenchError:
        return self._error(f"{path} has {len(rows)} outputs, but {self.name} has {len(self.inputs)} inputs.\n{detail}")

    def _error(self, message: str) -> BenchError:
        return BenchError(f"{message}\n{self.way_out}".rstrip())
