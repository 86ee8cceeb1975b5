"""Outputs, as a text on each line or as a table, put in the order of their items."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from nlgbench.api.data import Example, Input
from nlgbench.api.errors import BenchError
from nlgbench.files import UTF8
from nlgbench.tables import delimited, records, spreadsheet
from nlgbench.tables.columns import Column, folded, positions
from nlgbench.tables.lines import TextFile, suffix
from nlgbench.tables.sheet import Sheet, column_texts, parse_number
from nlgbench.tables.texts.layouts import ID, INPUT, Cells, find_table, quoted, read_whole
from nlgbench.tables.texts.matching import Items, Match, arrange, choose_key

_ALIASES = ("prediction", "hypothesis", "generation", "outputs", "predictions", "pred", "hyp", "generated")
OUTPUT = Column("output", (*_ALIASES, "generated_text", "system_output", "response", "completion"), required=False)
_OUTPUT_NAMES = set(map(folded, OUTPUT.names))
_KEY_NAMES = set(map(folded, ID.names + INPUT.names)) - {"text"}


def read_and_match(
    path: Path | str, items: Items, *, encoding: str = UTF8, key: str | None = None, output_column: str | None = None
) -> tuple[list[str], str]:
    """One output for each item, in their order; and how the file was read and matched, in words."""
    file = TextFile(Path(path), encoding)
    named = [name for name in (output_column, key, *items.columns) if name and not name.isdecimal()]
    wanted = [OUTPUT, ID, INPUT, *(Column(f"also {name}", (name,), required=False) for name in named)]
    layout = list(map(str.strip, file.lines())) if output_column == "line" else find_table(file, wanted, items.is_input)
    if isinstance(layout, list):
        while len(layout) > len(items.examples) and not layout[-1]:
            layout.pop()
        items.check_count(file.path, layout)
        return layout, "a text on each line, matched by position"

    table = _with_row_count(layout, len(items.examples))
    if not table.lines:
        items.check_count(file.path, [])
    matches = {name: items.matches(name, cells) for name, cells in table.texts.items()}
    output = _named(table, "output", output_column) if output_column else _output_column(table, matches)
    outputs = _unwrapped(table, output)
    keys = [name for name in matches if name != output]
    if key == "position" and key not in matches:
        keys = []
    elif key:
        keys = [_named(table, "key", key)]
        if not matches[keys[0]]:
            raise items.error(f'{file.path}: its column "{key}" holds no ids, inputs or row numbers of {items.name}.')
    match = choose_key(table, {name: matches[name] for name in keys}, items)
    if match is None:
        items.check_count(file.path, outputs)
    else:
        outputs = [outputs[row] for row in arrange(table, match, items)]
    return outputs, f'{layout.format}, column "{output}", matched by {match or "position"}'


def _with_row_count(sheet: Sheet, count: int) -> Cells:
    """The table; or, where only that gives a row for each item, its reading with empty rows or with trust in quotes."""
    table = read_whole(sheet)
    if len(table.lines) == count or not sheet.layout:
        return table
    rows = list(delimited.rows(sheet.file, sheet.layout, trust_quotes=True))
    while len(rows) > count and not any(rows[-1][1]):
        rows.pop()
    rows = [row for row in rows if any(row[1]) or len(table.columns) == 1]
    return read_whole(sheet, rows) if len(rows) == count else table


def _named(table: Cells, role: str, name: str) -> str:
    names = list(table.columns)
    return names[positions(table.sheet.path, names, [Column(role, given=name)])[role]]


def _output_column(table: Cells, matches: Mapping[str, Sequence[Match]]) -> str:
    """The one column with an output's name; else the one column of text that repeats nothing of the items."""
    repeating = {
        name
        for name, own in matches.items()
        if any(2 * sum(map(bool, m.places)) > len(m.places) and folded(m.key) not in _OUTPUT_NAMES for m in own)
    }
    named = [name for name in matches if folded(name) in _OUTPUT_NAMES]
    others = [
        name
        for name, cells in table.texts.items()
        if name not in repeating and folded(name) not in _KEY_NAMES and _is_prose(cells)
    ]
    # An "output" that repeats the references is the system's only where no other column could be.
    candidates = named + others if len(named) == 1 and named[0] in repeating else named or others
    if not candidates and len(repeating) > 1:  # the references themselves, beside a key
        candidates = [name for name in matches if [match.key for match in matches[name]] == ["reference"]]
    if len(candidates) == 1 and (table.headed or repeating):
        return candidates[0]
    if not table.headed and not repeating:
        raise BenchError(
            f"{table.sheet.path} has tabs and no header, and its first cells are not the inputs: one cell of a line "
            "could be the output, or all of it.\nSay which: --output-column 1 (or 2, …), or --output-column line."
        )
    listed = " and ".join(map(quoted, candidates or matches))
    cause = "could each hold the outputs" if candidates else "hold only inputs, references, ids or numbers"
    raise BenchError(f"{table.sheet.path}: the columns {listed} {cause}. Name the right one with --output-column.")


def _is_prose(column: Sequence[str]) -> bool:
    """Whether a column holds more than numbers, or than one word over and over."""
    label = len(set(column)) == 1 < len(column) and len(column[0].split()) == 1
    return not label and not all(parse_number(cell) is not None for cell in column)


def _unwrapped(table: Cells, name: str) -> list[str]:
    """Each cell's one text, which may be wrapped as transformers' pipelines do: [{"generated_text": …}]."""
    # CSV and spreadsheets can hold a list only as text. In JSON, a string is a text whatever it looks like.
    untyped = table.sheet.layout or suffix(table.sheet.path) in spreadsheet.SUFFIXES
    values = [records.nested(cell) if untyped else cell for cell in table.columns[name]]
    for row, value in enumerate(values if set(map(type, values)) - {str} else ()):
        while (inner := _sole_content(value)) is not None:
            value = values[row] = inner
        if value is None or isinstance(value, list | tuple | dict | bool):
            raise BenchError(
                f"{table.place(row)}: the output must be one text, but it is "
                + ('missing. Write "" for an empty one.' if value is None else f"{value!s:.60}. Keep the text alone.")
            )
    return column_texts(values)


def _sole_content(value: Any) -> Any:
    if isinstance(value, dict) and len(value) == 1:
        [(name, content)] = value.items()
        return content if folded(str(name)) in _OUTPUT_NAMES or str(name).endswith("text") else None
    return value[0] if isinstance(value, list | tuple) and len(value) == 1 else None


def read_outputs(path: Path | str, inputs: Sequence[Input], *, against: str) -> list[str]:
    """One output for each input, in their order. Messages call the inputs `against`."""
    return read_and_match(path, Items([Example(input, ()) for input in inputs], against))[0]
