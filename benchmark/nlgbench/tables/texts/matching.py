"""Which output belongs to which item."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from nlgbench.api.data import Example
from nlgbench.api.errors import BenchError
from nlgbench.tables.columns import folded
from nlgbench.tables.sheet import column_texts, parse_number
from nlgbench.tables.texts.layouts import ID, INPUT, Cells, quoted

_ROW_NUMBERS = ("row number from 0", "row number from 1")
#: What pandas calls its index. Two files that both have one may have been numbered apart.
_UNNAMED = ("", "unnamed0")


class Match(NamedTuple):
    """A column of the outputs' table set against one of the items' keys.

    Attributes:
        places: for each cell, the items that have it as that key.
        found: how many items are told apart.
        by_name: whether the column's name says that it is that key.
    """

    column: str
    key: str
    places: Sequence[Sequence[int]]
    found: int
    by_name: bool

    @property
    def in_order(self) -> bool:
        return all(row in places for row, places in enumerate(self.places))

    def __str__(self) -> str:
        return f'"{self.column}"' if self.by_name else f'"{self.column}" as the {self.key}'


@dataclass
class Items:
    """The items that need an output each.

    Attributes:
        name: what messages call them.
        way_out: how a message about a mismatch ends.
        columns: the cells of each item in the references' table, if there is one.
        doubt: the error to raise unless the outputs name these inputs, which would confirm that they are inputs.
    """

    examples: Sequence[Example]
    name: str
    way_out: str = ""
    columns: Mapping[str, Sequence[str]] = field(default_factory=dict)
    doubt: str = ""
    _loosened: dict[str, list[str]] = field(default_factory=dict)
    _indexes: dict[str, dict[str, list[int]]] = field(default_factory=dict)

    @cached_property
    def keys(self) -> dict[str, Sequence[str]]:
        """All that an output's row could repeat of its item, but for the input's fields."""
        count = 0 if self.doubt else len(self.examples)
        return {
            "input": [example.input.text for example in self.examples],
            "id": [example.input.id for example in self.examples],
            "reference": ["".join(example.references[:1]) for example in self.examples],
            **{name: [str(first + row) for row in range(count)] for first, name in enumerate(_ROW_NUMBERS)},
            **self.columns,
        }

    def places(self, key: str, cell: str) -> Sequence[int]:
        """The items with this value of a key or field: exactly, or else but for letter case and spacing."""
        if key not in self._indexes:
            exact, loose = defaultdict(list), defaultdict(list)
            for place, (value, loosely) in enumerate(zip(self._values(key), self._loose_values(key), strict=True)):
                exact[value].append(place)
                loose[loosely].append(place)
            self._indexes[key] = {**loose, **exact, "": []}
        return self._indexes[key].get(cell) or self._indexes[key].get(_loose(cell), [])

    def _values(self, key: str) -> Sequence[str]:
        return self.keys.get(key) or column_texts([example.input.fields.get(key) for example in self.examples])

    def _loose_values(self, key: str) -> list[str]:
        if key not in self._loosened:
            self._loosened[key] = list(map(_loose, self._values(key)))
        return self._loosened[key]

    def _has_any(self, key: str, cells: Sequence[str]) -> bool:
        """Whether `places` finds any of these few. Most columns are no key, and this spares them its large index."""
        unlike = set(map(_loose, cells)).isdisjoint(self._loose_values(key))
        return not unlike and any(self.places(key, cell) for cell in cells)

    def is_input(self, cell: str) -> bool:
        return self._has_any("input", [cell]) or (not cell.isdecimal() and self._has_any("id", [cell]))

    def matches(self, column: str, cells: Sequence[str]) -> list[Match]:
        """The keys that a column is likeliest to be: by its name, or because most of its cells are values of one."""
        name, matches = folded(column), []
        for key in [*self.keys, *(key for key in self.examples[0].input.fields if folded(key) == name)]:
            usual = {"id": ID.names, "input": INPUT.names}.get(key, (key,))
            by_name = name in map(folded, usual) and name not in _UNNAMED
            if key in _ROW_NUMBERS and not any(cell[:1].isdigit() for cell in cells[:30]):
                continue
            if by_name or self._has_any(key, cells[:: len(cells) // 30 + 1]):
                # A few values may repeat, or be empty, in a column that is the key's own from top to bottom.
                same = cells == self.keys.get(key) and 2 * len(set(cells)) > len(cells)
                places = [[row] if same else self.places(key, cell) for row, cell in enumerate(cells)]
                found = len({each[0] for each in places if len(each) == 1})
                if by_name or 2 * found > len(cells):
                    matches.append(Match(column, key, places, found, by_name))
        best = max(((match.found, match.by_name) for match in matches), default=None)
        matches = [match for match in matches if (match.found, match.by_name) == best]
        return matches[:1] if all(match.key in _ROW_NUMBERS for match in matches) else matches

    def check_count(self, path: Path | str, outputs: Sequence[str]) -> None:
        """Outputs that are matched by position must be as many as the items."""
        count, empty = len(self.examples), outputs.count("")
        if self.doubt:
            raise BenchError(self.doubt)
        if len(outputs) < count:
            missing = quoted(self.examples[len(outputs)].input.id)
            raise self.miscounted(path, len(outputs), f"If the order is right, the first one missing is {missing}.")
        if len(outputs) > count:
            hint = f" An empty line counts as an output, and there are {empty}." if empty else ""
            raise self.miscounted(path, len(outputs), f"The first one extra is {quoted(outputs[count])}.{hint}")

    def miscounted(self, path: Path | str, outputs: int, detail: str) -> BenchError:
        return self.error(f"{path} has {outputs} outputs, but {self.name} has {len(self.examples)} inputs.\n{detail}")

    def error(self, message: str) -> BenchError:
        return BenchError(f"{message}\n{self.way_out}".rstrip())


def choose_key(table: Cells, matches: Mapping[str, Sequence[Match]], items: Items) -> Match | None:
    """The match to go by, given those of each column that may be the key. None where none could be one."""
    size = len(table.lines)
    # A column that only counts the file's own rows says least, so it gives way to any other.
    counting = {name for name in matches if table.texts[name] in [items.keys[key] for key in _ROW_NUMBERS]}
    strong = [match for own in matches.values() for match in own if 2 * match.found > size]
    if strong:
        best = max(strong, key=lambda match: (match.found, match.column not in counting, match.by_name))
        for other in strong:
            if other.column == best.column or other.column not in counting:
                _check_agreement(table, best, other, items)
        if best.column not in counting or folded(best.column) not in _UNNAMED:
            return best
    for name, own in matches.items():
        cells = table.texts[name]
        label = len(set(cells)) < 2 and not any(len(set(items.keys.get(match.key, ()))) > 1 for match in own)
        if name in counting or label or any(match.in_order for match in own):
            continue
        if own and any(own[0].places):
            return own[0]
        fractions = any((number := parse_number(cell)) is not None and number % 1 for cell in cells)
        if own or (len(set(cells)) >= 0.9 * size and not fractions):
            raise items.error(
                f'{table.sheet.path}: its column "{name}" could say which item each output is for, but {items.name} '
                f"has nothing like {quoted(cells[0])}.\nGive both files such a column, and name it with --key. "
                "If the rows are in the references' order, say --key position."
            )
    return None


def _check_agreement(table: Cells, best: Match, other: Match, items: Items) -> None:
    for row, (own, others) in enumerate(zip(best.places, other.places, strict=True)):
        if len(own) == 1 and others and own[0] not in others:
            raise BenchError(
                f"{table.place(row)}: {best} and {other} belong to different items of {items.name}.\n"
                "Choose a column with --key, or take the rows in their order with --key position."
            )


def arrange(table: Cells, match: Match, items: Items) -> list[int]:
    """For each item, the row of the table that names it."""
    rows: dict[int, int] = {}
    for row, places in enumerate(match.places):
        if len(places) != 1 or rows.setdefault(places[0], row) != row:
            key = f"{'row number' if match.key in _ROW_NUMBERS else match.key} {quoted(table.texts[match.column][row])}"
            if not places:
                fault = f"{items.name} has no {key}. Mend the row, or match by another column with --key."
            elif len(places) > 1:
                fault = f"{len(places)} items of {items.name} have the {key}. Name a column of ids with --key."
            else:
                fault = f"the {key} is repeated from {table.sheet.unit} {table.lines[rows[places[0]]]}. Keep one."
            raise items.error(f"{table.place(row)}: {fault}")
    if missing := set(range(len(items.examples))) - rows.keys():
        first = quoted(items.examples[min(missing)].input.id)
        raise items.miscounted(table.sheet.path, len(rows), f"The first one missing is {first}.")
    return [rows[place] for place in range(len(rows))]


def _loose(key: str) -> str:
    """A key as it is compared. pandas writes 7 as 7.0, and a file's name may hold it as 007."""
    key = "".join(normalize("NFC", key).casefold().split()).removesuffix(".0")
    return key.lstrip("0") or "0" if key.isdecimal() else key
