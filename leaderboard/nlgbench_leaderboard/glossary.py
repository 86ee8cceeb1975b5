"""What the names on a board mean, in the words of the plugins that they belong to."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from nlgbench import Board, Entrant, MetricColumn, Results
from nlgbench.formats.document import Grid
from nlgbench.formats.layout import board_details

_DIRECTIONS = {
    "higher": "Higher is better.",
    "lower": "Lower is better.",
    "descriptive": "It is not ranked.",
}
_AMOUNTS = {
    "Seeds": "How many times the system was run, each from another random start. Its scores are the means.",
    "Samples": "How many outputs the system wrote for each item and seed. Its scores are the means.",
    "Parameters": "The number of weights in the model: k is a thousand, M a million and B a billion.",
    "Training": "The time to train one seed, on the hardware of that run. On one thread it is processor time.",
}
CONTROLS = "A control is a yardstick, not a competitor: it shows what a score is worth."


def glossary(results: Results, board: Board) -> dict[str, dict[str, str]]:
    """Under each heading, terms and their meanings. Rows that have one meaning share an entry."""
    groups = {
        "Columns": column_meanings(board),
        "Systems": _merged(row_meanings(board.ranked)),
        "Controls": _merged(row_meanings(board.controls)),
        "Test sets": {each.test_set: results.test_sets.get(each.test_set, "") for each in results.boards},
    }
    known = {title: {term: words for term, words in group.items() if words} for title, group in groups.items()}
    return {title: group for title, group in known.items() if group}


def column_meanings(board: Board) -> dict[str, str]:
    """By the column's label, in the table's order."""
    primary = board.column(board.primary).label
    known = {
        "Rank": f"The place on {primary}. A range such as 1–3 means that the tests leave any of those places open.",
        **_AMOUNTS,
        **{column.label: metric_meaning(column) for column in board.columns},
    }
    headings = [heading for grid in board_details(board)[:1] if isinstance(grid, Grid) for heading in grid.header]
    return {label: known[label] for heading in headings if (label := _label(heading, known))}


def heading_meaning(heading: str, meanings: Mapping[str, str]) -> str:
    return meanings.get(_label(heading, meanings), "")


def row_meanings(entrants: Sequence[Entrant]) -> dict[str, str]:
    submitted = "Outputs that were made elsewhere, and submitted as a file."
    return {e.name: sentence(e.description) or (submitted if e.submitted else "") for e in entrants}


def sentence(words: str) -> str:
    """A plugin's description of itself may have no full stop."""
    words = words.strip()
    return words if not words or words.endswith((".", "!", "?")) else f"{words}."


def metric_meaning(column: MetricColumn) -> str:
    return f"{sentence(column.description)} {_DIRECTIONS[column.direction]}".strip()


def _label(heading: str, labels: Iterable[str]) -> str:
    """A heading starts with its column's label, and may go on with a test set and an arrow."""
    return max((label for label in labels if f"{heading} ".startswith(f"{label} ")), key=len, default="")


def _merged(meanings: Mapping[str, str]) -> dict[str, str]:
    names: dict[str, list[str]] = {}
    for name, words in meanings.items():
        names.setdefault(words, []).append(name)
    return {", ".join(some): words for words, some in names.items()}
