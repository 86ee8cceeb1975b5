"""References, as a table, as groups between blank lines, or as one file for each reference."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain, groupby
from pathlib import Path
from typing import Any

from nlgbench.api.data import Example, Input
from nlgbench.api.errors import BenchError
from nlgbench.files import UTF8
from nlgbench.tables import records
from nlgbench.tables.columns import Column, folded, locate, positions
from nlgbench.tables.lines import TextFile
from nlgbench.tables.sheet import cell_texts
from nlgbench.tables.texts.layouts import ID, INPUT, Cells, find_table, quoted, read_whole
from nlgbench.tables.texts.matching import Items

_ALIASES = ("references", "ref", "refs", "human_reference", "targets", "target", "ref1", "reference1")
_REFERENCE = Column("reference", _ALIASES)
_REFERENCE_NAME = re.compile(rf"(human)?(ref|reference|target)s?\d*|{records.ELEMENT}")
#: An item's references, and its other cells by their columns' names, among them any "id", "input" and "fields".
_Entry = tuple[tuple[str, ...], dict[str, Any]]


def read_references(paths: Sequence[Path | str], encoding: str = UTF8) -> list[Example]:
    """The items of one or more files, in the order in which they first appear. Each has at least one reference."""
    return list(read_items([TextFile(Path(path), encoding) for path in paths])[0].examples)


def read_items(files: Sequence[TextFile], key: str | None = None) -> tuple[Items, list[str]]:
    """The same items, ready for matching; and how each file was read, in words. `key` names a column of ids."""
    if not files:
        raise BenchError("there are no references. Name their file with --refs.")
    items = Items([], str(files[0].path))
    each, readings = zip(*(_read(file, key, items, alone=len(files) == 1) for file in files), strict=True)
    keyed = all(entries and _name(entries[0]) for entries in each)
    entries = _grouped(list(chain(*each))) if keyed else _side_by_side(files, each)
    names = ", ".join(str(file.path) for file in files)
    if not entries:
        raise BenchError(f"there are no references in {names}.")
    examples = []
    for number, entry in enumerate(entries, 1):
        references, cells = entry
        input = Input(_name(entry) or f"item {number}", cells.get("input", ""), cells.get("fields", {}))
        if not references:
            raise BenchError(f"{names}: {quoted(input.id)} has no reference. Give it one, or remove the item.")
        examples.append(Example(input, references))
    columns = {name: [cells[name] for _, cells in entries if name in cells] for name in entries[0][1]}
    others = {name: cells for name, cells in columns.items() if name != "fields" and len(cells) == len(entries)}
    return replace(items, examples=examples, columns=others), list(readings)


def _read(file: TextFile, key: str | None, items: Items, *, alone: bool) -> tuple[list[_Entry], str]:
    """One file's entries. What a later mismatch should say about this reading is left in `items`."""
    layout = find_table(file, [replace(_REFERENCE, required=False), ID, INPUT], lambda _: False)
    if not isinstance(layout, list):
        return _from_table(read_whole(layout), key, items)
    if any(layout) and all(isinstance(records.nested(line), list) for line in layout if line):
        raise BenchError(f'{file.path} has a list on each line. Write JSON lines instead: {{"references": […]}}.')
    groups = [tuple(group) for filled, group in groupby(layout, bool) if filled]
    if not alone or len(groups) < 2:
        lines = list(filter(None, layout)) if alone else layout
        return [((line,) if line else (), {}) for line in lines], "a reference on each line"
    blank = layout.index("", layout.index(groups[0][0])) + 1
    items.way_out = (
        f"{file.path} was read as groups of references between blank lines, the first of which is line {blank}. "
        f"If it has one reference for each item, fill in line {blank}."
    )
    return [(group, {}) for group in groups], "groups of references between blank lines"


def _from_table(table: Cells, key: str | None, items: Items) -> tuple[list[_Entry], str]:
    path, header = table.sheet.path, list(table.columns)
    if table.headed:
        names = [name for name in header if _REFERENCE_NAME.fullmatch(folded(name))]
        if not names:
            positions(path, header, [_REFERENCE])
        ids = Column("id", given=key) if key and folded(key) in map(folded, header) else ID
        roles = {role: header[places[0]] for role, places in locate(header, [ids, INPUT]).items()}
    else:
        names, roles = ["2"], {"input": "1"}
        doubt = (
            f"{path} has tabs and no header: a line could be an input and its reference, or several references.\n"
            'Say which with a first line of names between tabs: "input" and "ref", or "ref1", "ref2" and so on.'
        )
        if len(header) != 2:
            raise BenchError(doubt)
        if len(set(table.columns["1"])) > 0.9 * len(table.lines):  # else first cells that repeat show themselves inputs
            items.doubt = doubt
    cells: dict[str, list[Any]] = {name: table.texts[name] for name in header if name not in names}
    cells |= {role: cells[name] for role, name in roles.items()}
    if "fields" in cells:
        fields = map(records.nested, table.columns["fields"])
        cells["fields"] = [
            json.loads(json.dumps(own, default=float)) if isinstance(own, dict) else {} for own in fields
        ]
    lists_first = sorted(names, key=lambda name: not folded(name).endswith("s"))
    columns = {name: [records.nested(cell) for cell in table.columns[name]] for name in lists_first}
    entries = [
        (_references(table, row, columns), {name: column[row] for name, column in cells.items()})
        for row in range(len(table.lines))
    ]
    how = f"{table.sheet.format}, column{'s' * (len(names) > 1)} {', '.join(map(quoted, names))}"
    named = [bool(_name(entry)) for entry in entries]
    if not any(named):
        return entries, how
    if not all(named):
        raise BenchError(f"{table.place(named.index(False))}: this row has no id and no input, though others do.")
    return _grouped(entries), f"{how}, grouped by {quoted(roles.get('id') or roles['input'])}"


def _references(table: Cells, row: int, columns: Mapping[str, Sequence[Any]]) -> tuple[str, ...]:
    """A row's references. GEM's `target` repeats one of its `references`; but `ref2` may rightly equal `ref1`."""
    texts: list[str] = []
    for _, names in groupby(columns, lambda name: folded(name).rstrip("0123456789")):
        cells = [columns[name][row] for name in names]
        if any(isinstance(part, dict) for cell in cells for part in (cell if isinstance(cell, list) else [cell])):
            raise BenchError(f"{table.place(row)}: the references must be a text or a list of texts, not an object.")
        texts += [text for text in cell_texts(cells) if text and text not in texts]
    return tuple(texts)


def _name(entry: _Entry) -> str:
    return entry[1].get("id") or entry[1].get("input", "")


def _grouped(entries: Sequence[_Entry]) -> list[_Entry]:
    groups: dict[str, _Entry] = {}
    for entry in entries:
        references, cells = groups.get(_name(entry), ((), entry[1]))
        if len({cells.get("input"), entry[1].get("input")} - {None, ""}) > 1:
            raise BenchError(f"the references give the id {quoted(_name(entry))} to two different inputs. Rename one.")
        groups[_name(entry)] = references + entry[0], cells
    return list(groups.values())


def _side_by_side(files: Sequence[TextFile], each: Sequence[Sequence[_Entry]]) -> list[_Entry]:
    """Join files by position. Blank lines after the last reference of all are no items."""
    filled = [max((number for number, entry in enumerate(entries, 1) if entry[0]), default=0) for entries in each]
    count = len(each[0]) if len(each) == 1 else max(filled)
    joined: list[_Entry] = [((), {})] * count
    for file, entries in zip(files, each, strict=True):
        if len(entries) < count:
            raise BenchError(
                f"{file.path} has {len(entries)} items, but {files[filled.index(count)].path} has {count}.\n"
                "Each file needs a line for every item; leave the line empty where an item has fewer references."
            )
        for place, ((earlier, known), (references, cells)) in enumerate(zip(joined, entries, strict=False)):
            if known and (differing := [name for name in cells if known.get(name, cells[name]) != cells[name]]):
                raise BenchError(
                    f'{file.path}: item {place + 1} has another "{differing[0]}" than in the files before it. '
                    "Name the column that tells the items apart with --key."
                )
            joined[place] = earlier + references, known | cells
    return joined
