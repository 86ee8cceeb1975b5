"""The columns that a caller wants, and how they are found in a header."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from nlgbench.api.errors import BenchError

#: How many rows that are not empty are searched for the header.
HEADER_ROWS = 30


class NoHeader(BenchError):
    """The file has no header with the required columns."""


@dataclass(frozen=True)
class Column:
    """A wanted column. Names match whatever their letter case, spaces and punctuation.

    Attributes:
        name: what rows call it, and the first name to look for.
        aliases: its other usual names, the most telling first.
        flag: the command-line flag that names it, for error messages.
        given: the name that the user gave with that flag; no other is then looked for.
        ranked: false where no alias is likelier than another, so that a file with two of them is ambiguous.
    """

    name: str
    aliases: Sequence[str] = ()
    required: bool = True
    flag: str | None = None
    given: str | None = None
    ranked: bool = True

    @property
    def names(self) -> tuple[str, ...]:
        return (self.given,) if self.given else (self.name, *self.aliases)


def folded(name: str) -> str:
    """A name as it is compared: `Product ID`, `productId` and `product_id` are the same."""
    return "".join(filter(str.isalnum, name.casefold())) or name.strip()


def locate(header: Sequence[str], columns: Sequence[Column]) -> dict[str, list[int]]:
    """For each column that is there, the positions that bear its best name. More than one is ambiguous."""
    names = [folded(name) for name in header]
    located: dict[str, list[int]] = {}
    for column in sorted(columns, key=lambda column: not column.given):
        taken = {place for places in located.values() for place in places}
        for wanted in map(folded, column.names):
            if places := [place for place, name in enumerate(names) if name == wanted and place not in taken]:
                located[column.name] = [place for place in places if header[place] == column.given] or places
                break
    return located


def missing(header: Sequence[str], columns: Sequence[Column]) -> list[Column]:
    """The columns that must be in a header and are not."""
    located = locate(header, columns)
    return [column for column in columns if (column.required or column.given) and column.name not in located]


def header_merit(names: Sequence[str], columns: Sequence[Column]) -> tuple[bool, int, bool]:
    """How likely a row is to be the header: it has all the required columns, many wanted ones, and several names."""
    found = len(locate(names, columns)) if len(names) < 10_000 else 0
    return bool(found) and not missing(names, columns), found, sum(map(bool, names)) > 1


def positions(path: Path, header: Sequence[str], columns: Sequence[Column]) -> dict[str, int]:
    """Where each column is, or the error that says which one is absent or doubled."""
    located = locate(header, columns)
    if not any(header):
        raise NoHeader(f"{path} is empty.")
    if absent := missing(header, columns):
        shown = ", ".join(f'"{name[:40]}"' for name in header[:30])
        lines = [f"{path} has no {column.name} column{_advice(column)}" for column in absent]
        raise NoHeader("\n".join([*lines, f"Its columns seem to be: {shown}."]))
    for name, places in located.items():
        if len(places) > 1:
            raise BenchError(f'{path} has {len(places)} columns named "{header[places[0]]}", for {name}. Rename one.')
    for column in columns:
        rivals = [name for name in header if folded(name) in map(folded, column.names)]
        if not column.ranked and len(rivals) > 1 and folded(column.names[0]) not in map(folded, rivals):
            raise BenchError(
                f'{path}: "{rivals[0]}" and "{rivals[1]}" could each be the {column.name}. Choose with {column.flag}.'
            )
    return {name: places[0] for name, places in located.items()}


def _advice(column: Column) -> str:
    if column.given:
        return f' named "{column.given}".'
    way_out = f"Name it with {column.flag}." if column.flag else "Give it one of those names in the header."
    return f" (looked for {', '.join(column.names)}). {way_out}"
