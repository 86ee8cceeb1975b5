"""From a table's rows to items."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from nlgbench import BenchError, Example, Input, Progress, fingerprint
from nlgbench.tables import Column, TableRow, open_table
from nlgbench_tasks.pairs.columns import Columns, find_columns
from nlgbench_tasks.pairs.options import Options

Splits = dict[str, list[Example]]

_SPLITS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("dev", "development", "val", "valid", "validation"), "dev"),
    **dict.fromkeys(("test", "testing"), "test"),
}
_OBJECT = re.compile(r'\{"[^"]*": .*\}')  # as the reader spells one out


@dataclass(frozen=True)
class Source:
    """A table's items, by split, and how it was read."""

    path: Path
    columns: Columns
    splits: Splits
    rows: int
    #: Where each row stands that lacks an input or a reference, such as `line 7`.
    incomplete: list[str]


def tidy(text: str) -> str:
    """Single spaces, and no empty line. Line breaks stay, since ROUGE-Lsum takes them for the ends of sentences."""
    return "\n".join(filter(None, (" ".join(line.split()) for line in text.splitlines())))


def as_input(text: str, fields: Mapping[str, str], id: str = "") -> Input:
    """Without an id of its own, an input gets one from what it holds, however its accents are encoded."""
    fields = {name: unicodedata.normalize("NFC", value) for name, value in {"input": text, **fields}.items()}
    return Input(id or fingerprint(fields), fields["input"], fields)


def read(path: Path, split: str, options: Options, progress: Progress) -> Source:
    """Rows with one id, or else with one input, make one item. Items keep the order of their first rows."""
    columns = find_columns(path, options, with_splits=split == "train" and not options.test)
    items: dict[str, dict[str, tuple[Input, list[str]]]] = defaultdict(dict)
    rows, incomplete = 0, []
    wanted = [Column(name, given=name, required=False) for name in columns.used]  # a row may end before its last cells
    for row in open_table(path, wanted, encoding=options.encoding):
        progress(rows := rows + 1, None, f"reading {path.name}")
        references = _references(row, columns)
        if not references or not any(tidy(row[name]) for name in columns.inputs):
            incomplete.append(f"{row.unit} {row.line}")
            continue
        input = _input(row, columns)
        first, texts = items[_split(row, columns) or split].setdefault(input.id, (input, []))
        if first != input:
            raise BenchError(
                f'{row.place}: the id "{input.id[:40]}" stands for another input, field or cluster above. '
                "Give each item its own id, or ignore the ids with --no-ids."
            )
        texts += references
    if not rows:
        raise BenchError(f"{path} has no rows under its header.")
    if len(incomplete) > rows / 10:
        raise BenchError(
            f"{path}: {len(incomplete):,} of the {rows:,} rows lack an input or a reference, the first on "
            f"{incomplete[0]}.\nFill them in or remove them, or name other columns with --input-column and "
            "--reference-column."
        )
    splits = {name: [Example(input, tuple(texts)) for input, texts in each.values()] for name, each in items.items()}
    return Source(path, columns, splits, rows, incomplete)


def name_of_test_set(name: str) -> str:
    """`test-hard`, for `hard`, `test_hard` or `Test Hard`."""
    words = re.findall(r"[^\W_]+", name.lower())
    return "-".join(words if words[:1] == ["test"] else ["test", *words])


def _input(row: TableRow, columns: Columns) -> Input:
    parts = {name: tidy(row[name]) for name in columns.inputs}
    labelled = "\n".join(f"{name}: {part}" for name, part in parts.items() if part)
    fields = {typed: tidy(row[name]) for typed, name in columns.fields.items()}
    if columns.cluster:
        fields["cluster"] = row[columns.cluster]
    if columns.id and not row[columns.id]:
        raise BenchError(f"{row.place}: this row has no id. Fill it in, or ignore the ids with --no-ids.")
    text = labelled if len(parts) > 1 else parts[columns.inputs[0]]
    return as_input(text, fields, row[columns.id] if columns.id else "")


def _references(row: TableRow, columns: Columns) -> list[str]:
    """A row's references, each once: a column of lists often repeats the one in another column."""
    texts = [tidy(text) for name in columns.references for text in row.texts(name)]
    if any(map(_OBJECT.fullmatch, texts)):
        raise BenchError(f"{row.place}: the references must be a text or a list of texts, not an object.")
    return list(dict.fromkeys(filter(None, texts)))


def _split(row: TableRow, columns: Columns) -> str | None:
    if not columns.split:
        return None
    cell = row[columns.split].lower()
    if split := _SPLITS.get(cell) or (name_of_test_set(cell) if re.match(r"test[\W_]", cell) else None):
        return split
    raise BenchError(
        f'{row.place}: the {columns.split} "{cell[:40]}" is not train, dev, test or test-NAME. '
        "Correct it, or rename the column to have the table split for you."
    )
