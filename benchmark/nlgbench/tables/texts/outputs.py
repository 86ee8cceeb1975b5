"""Outputs, as a text on each line or as a table, put in the order of their inputs."""

from collections.abc import Sequence
from pathlib import Path

from nlgbench.api.data import Input
from nlgbench.api.errors import BenchError
from nlgbench.files import UTF8
from nlgbench.tables import Column, NoHeader, Row, Sheet, read_lines
from nlgbench.tables.columns import folded
from nlgbench.tables.lines import suffix
from nlgbench.tables.texts.layouts import ID, INPUT, is_tabbed, pairs, sheet_of
from nlgbench.tables.texts.matching import Items, Output

_NAMES = ("output", "prediction", "hypothesis", "generation", "outputs", "predictions", "pred", "hyp", "generated")
_OUTPUT = Column("output", (*_NAMES[1:], "generated_text", "system_output", "text"))


def read_outputs(
    path: Path | str, inputs: Sequence[Input], *, against: str, encoding: str = UTF8, way_out: str = ""
) -> list[str]:
    """One output for each input, in their order. Messages call the inputs `against`, and end with `way_out`."""
    path = Path(path)
    items = Items(inputs, against, way_out)
    if sheet := sheet_of(path, (_OUTPUT, ID, INPUT), encoding):
        return _from_sheet(sheet, items)
    lines = read_lines(path, encoding=encoding)
    if is_tabbed(lines):
        return items.match(path, [_checked(row) for row in pairs(path, "\t", "output", encoding)])
    if suffix(path) == ".csv":
        return items.match(path, [_checked(row) for row in _csv_pairs(path, items, encoding)])
    while len(lines) > len(inputs) and not lines[-1].strip():
        lines.pop()
    return items.in_order(path, [Output(path, number, line.strip()) for number, line in enumerate(lines, 1)])


def _from_sheet(sheet: Sheet, items: Items) -> list[str]:
    likely = [name for name in sheet.header if folded(name) in map(folded, _OUTPUT.names[:-1])]
    if len(likely) > 1:
        raise BenchError(f'{sheet.path}: both "{likely[0]}" and "{likely[1]}" could hold the outputs. Rename one.')
    rows = [_checked(row) for row in sheet]
    if len(sheet.found) == 1:
        return items.in_order(sheet.path, _with_empty_rows(sheet, rows, len(items.inputs)))
    outputs = items.match(sheet.path, rows)
    if not likely and outputs == [input.text.strip() for input in items.inputs]:
        raise BenchError(f'{sheet.path}: its column "text" holds the inputs. Add the outputs in a column "output".')
    return outputs


def _checked(row: Row) -> Output:
    texts = row.texts("output")
    if len(texts) != 1 or isinstance(row.values["output"], dict | bool):
        raise BenchError(f'{row.place}: the output must be one text. Write "" for an empty one.')
    output, input = texts[0], row["input"]
    # Two of the E2E challenge's files wrap both cells in single quotes.
    if input[:1] == input[-1:] == output[:1] == output[-1:] == "'":
        output, input = output[1:-1], input[1:-1]
    return Output(row.path, row.line, output, row["id"], input)


def _with_empty_rows(sheet: Sheet, rows: list[Output], count: int) -> list[Output]:
    """In a table of one column, an empty output is an empty row, which the table reader leaves out."""
    if sheet.format != "delimited" or len(rows) >= count or any("\n" in row.output for row in rows):
        return rows
    lines = read_lines(sheet.path, encoding=sheet.encoding)
    header = len(lines) - count
    if header < 1 or folded(lines[header - 1]) != folded("".join(sheet.header)):
        return rows
    filled = {row.line: row for row in rows}
    return [filled.get(line, Output(sheet.path, line)) for line in range(header + 1, len(lines) + 1)]


def _csv_pairs(path: Path, items: Items, encoding: str) -> list[Row]:
    """Prose has commas too, so a CSV file with no header is read only where its first cells are the inputs."""
    for separator in ",;":
        try:
            rows = pairs(path, separator, "output", encoding)
        except BenchError:
            continue
        if any(items.knows(row["input"]) for row in rows):
            return rows
    raise NoHeader(
        f'{path} has no header with a column of outputs, such as "mr,output". Add one; or, if it has a text on each '
        "line, end its name in .txt."
    )
