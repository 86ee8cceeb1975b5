"""References, as a table, as groups between blank lines, or as one file for each reference."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, groupby
from pathlib import Path
from typing import Any, NamedTuple

from nlgbench.api.data import Example, Input
from nlgbench.api.errors import BenchError
from nlgbench.files import UTF8
from nlgbench.tables import Column, NoHeader, Row, Sheet, open_table, read_lines
from nlgbench.tables.lines import suffix
from nlgbench.tables.texts.layouts import ID, INPUT, is_tabbed, nameless, pairs, sheet_of, shown

_REFERENCE = Column(
    "reference", ("references", "ref", "refs", "human_reference", "targets", "target", "ref1", "reference1")
)
_COLUMNS = (_REFERENCE, ID, INPUT, Column("fields", required=False))
_REFERENCE_NAME = re.compile(r"(human[ _]?)?(ref|reference|target)s?[ _-]?\d*", re.IGNORECASE)


class _File(NamedTuple):
    """Each item's references, and its input if the file names any."""

    groups: Sequence[tuple[str, ...]]
    inputs: Sequence[Input] = ()


def read_references(paths: Sequence[Path | str], encoding: str = UTF8) -> list[Example]:
    """The items of one or more files, in the order in which they first appear. Each has at least one reference."""
    files = [Path(path) for path in paths]
    if not files:
        raise BenchError("there are no references. Name their file with --refs.")
    each = [_read(path, encoding, only=len(files) == 1) for path in files]
    if all(file.inputs for file in each):
        examples = _grouped(example for file in each for example in map(Example, file.inputs, file.groups))
    else:
        examples = _side_by_side(files, each)
    names = ", ".join(map(str, files))
    if not examples:
        raise BenchError(f"there are no references in {names}.")
    for example in examples:
        if not example.references:
            raise BenchError(f"{names}: {shown(example.input.id)} has no reference. Give it one, or remove the item.")
    return examples


def _read(path: Path, encoding: str, *, only: bool) -> _File:
    if sheet := sheet_of(path, _COLUMNS, encoding):
        return _from_sheet(sheet)
    lines = [line.strip(" ") for line in read_lines(path, encoding=encoding)]
    if is_tabbed(lines):
        return _from_rows(pairs(path, "\t", "reference", encoding), ["reference"], {})
    if suffix(path) == ".csv":
        raise NoHeader(
            f'{path} has no header with a column of references, such as "mr,ref". Add one; or, if it has a text on '
            "each line, end its name in .txt."
        )
    lines = [line.strip() for line in lines]
    if not only:
        return _File([(line,) if line else () for line in lines])
    groups = [tuple(group) for filled, group in groupby(lines, bool) if filled]
    return _File([(line,) for line in groups[0]] if len(groups) == 1 else groups)


def _from_sheet(sheet: Sheet) -> _File:
    names = [name for name in sheet.header if _REFERENCE_NAME.fullmatch(name)]
    if len(names) > 1:
        columns = [Column(f"reference {name}", given=name) for name in names]
        sheet = open_table(sheet.path, [*columns, *_COLUMNS[1:]], encoding=sheet.encoding)
    references = [name for name in sheet.found if name.startswith("reference")]
    return _from_rows(list(sheet), references, _fields(sheet))


def _fields(sheet: Sheet) -> dict[int, Any]:
    """Each row's `fields`, by its line. The table reader keeps numbers as text, but a rating must stay a number."""
    if "fields" not in sheet.found:
        return {}
    if sheet.format != "records":
        return {row.line: row.values["fields"] for row in sheet}
    name = sheet.header[sheet.found["fields"]]
    fields = {}
    for number, line in enumerate(read_lines(sheet.path, encoding=sheet.encoding), 1):
        try:
            fields[number] = json.loads(line.strip() or "{}", strict=False).get(name)
        except (ValueError, AttributeError):
            raise BenchError(f"{sheet.path}, line {number}: this is not one whole JSON object.") from None
    return fields


def _from_rows(rows: Sequence[Row], columns: Sequence[str], fields: Mapping[int, Any]) -> _File:
    groups = []
    for row in rows:
        if any(isinstance(row.values[column], dict) for column in columns):
            raise BenchError(f"{row.place}: the references must be a text or a list of texts, not an object.")
        groups.append(tuple(text for column in columns for text in row.texts(column) if text))
    keys = [(row["id"], row["input"]) for row in rows]
    if not any(map(any, keys)):
        return _File(groups)
    examples = []
    for row, (id, text), references in zip(rows, keys, groups, strict=True):
        if not id and not text:
            raise BenchError(f"{row.place}: this row has no id and no input, though others do. Fill it in.")
        own = fields.get(row.line)
        examples.append(Example(Input(id or text, text, own if isinstance(own, dict) else {}), references))
    examples = _grouped(examples)
    return _File([example.references for example in examples], [example.input for example in examples])


def _grouped(examples: Iterable[Example]) -> list[Example]:
    groups: dict[str, tuple[Input, list[str]]] = {}
    for example in examples:
        input, references = groups.setdefault(example.input.id, (example.input, []))
        if input.text and example.input.text and input.text != example.input.text:
            raise BenchError(f"the references give the id {shown(input.id)} to two different inputs. Rename one.")
        references += example.references
    return [Example(input, tuple(references)) for input, references in groups.values()]


def _side_by_side(files: Sequence[Path], each: Sequence[_File]) -> list[Example]:
    """Join files by position. Blank lines after the last reference of all are no items."""
    filled = [max((number for number, texts in enumerate(file.groups, 1) if texts), default=0) for file in each]
    count = len(each[0].groups) if len(each) == 1 else max(filled)
    for path, file in zip(files, each, strict=True):
        if len(file.groups) < count:
            raise BenchError(
                f"{path} has {len(file.groups)} items, but {files[filled.index(count)]} has {count}.\n"
                "Each file needs a line for every item; leave the line empty where an item has fewer references."
            )
    inputs = next((file.inputs for file in each if file.inputs), None) or nameless(count)
    columns = zip(*(file.groups for file in each), strict=False)
    return [Example(input, tuple(chain.from_iterable(groups))) for input, groups in zip(inputs, columns, strict=False)]
