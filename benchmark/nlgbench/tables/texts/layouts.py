"""What files of outputs and of references have in common: each is a table, or has a text on each line."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from nlgbench.api.data import Input
from nlgbench.tables import Column, NoHeader, Row, Sheet, open_table, read_cells
from nlgbench.tables.lines import suffix

ID = Column("id", ("item_id", "example_id"), required=False)
INPUT = Column("input", ("mr", "meaning_representation", "source", "src", "text"), required=False)


def sheet_of(path: Path, columns: Sequence[Column], encoding: str) -> Sheet | None:
    """The file as a table with a header, or None where it has none."""
    try:
        sheet = open_table(path, columns, encoding=encoding)
    except NoHeader as error:
        # A line of prose can hold a word such as "text" between commas, so one name alone does not make a header.
        if not error.delimited or (error.found and is_named_as_table(path)):
            raise
        return None
    return sheet if sheet.format != "delimited" or len(sheet.found) > 1 or is_named_as_table(path) else None


def is_named_as_table(path: Path) -> bool:
    return suffix(path) in {".csv", ".tsv"}


def is_tabbed(lines: Iterable[str]) -> bool:
    """Whether most lines have a tab between two pieces of text, as those of a table with no header do."""
    tabbed = ["\t" in line.strip() for line in lines if line.strip()]
    return 2 * sum(tabbed) > len(tabbed)


def pairs(path: Path, separator: str, column: str, encoding: str) -> list[Row]:
    """The rows of a table with no header, whose first cell is the input and whose second is `column`."""
    rows = []
    for line, cells in read_cells(path, separator, encoding=encoding):
        row = Row(path, line, {"input": cells[0], column: "".join(cells[1:2])})
        if any(cells[2:]):
            raise NoHeader(
                f"{row.place}: this row has {len(cells)} cells, but a table with no header must have two: the input, "
                f'then the {column}.\nAdd a header that names the columns "input" and "{column}".'
            )
        rows.append(row)
    return rows


def nameless(count: int) -> list[Input]:
    """Inputs for references that say nothing about theirs."""
    return [Input(f"item {number}", "", {}) for number in range(1, count + 1)]


def are_nameless(inputs: Sequence[Input]) -> bool:
    return list(inputs) == nameless(len(inputs))


def shown(text: str) -> str:
    """A text as an error message quotes it."""
    return f'"{text if len(text) <= 200 else text[:200] + "…"}"'
