"""What a published dataset holds beside its rows. A part that describes a row holds that row's `stamp`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cache
from hashlib import sha256
from math import isfinite

import msgspec
from msgspec.structs import replace

from nlgbench import Items, Sweep, Table
from nlgbench.boards.published import DatasetRows, Row, TestData, file_name, plain_command
from nlgbench_leaderboard.data_source import DataSource
from nlgbench_leaderboard.plots import trends
from nlgbench_leaderboard.report import sample
from nlgbench_leaderboard.shared.privacy import public_command, public_sweep, public_table, public_text


class About(msgspec.Struct, tag="dataset"):
    dataset: str
    task: str
    fingerprint: str
    synthetic: bool
    description: str
    test_sets: dict[str, str]
    credit: str
    command: str
    notes: list[str]
    card: list[Table]
    left_out: dict[str, list[str]]
    test_data: dict[str, TestData]

    def __post_init__(self) -> None:
        self.command = plain_command(self.command, "prepare")
        if not 1 <= len(self.test_data) <= 50 or not self.dataset.isprintable():
            raise ValueError("it needs a name, and from 1 to 50 test sets")
        for own in self.test_data.values():
            if not own.sizes or not all(1 <= size <= 10**7 for size in own.sizes):
                raise ValueError("a test set needs clusters, each with some items")

    @property
    def source(self) -> DataSource:
        return DataSource.of_command(self.command, self.task, self.dataset, self.credit)


class Credit(msgspec.Struct, tag="credit"):
    text: str


class Tables(msgspec.Struct, tag="tables"):
    """What stands under one board, such as human ratings."""

    test_set: str
    tables: list[Table]
    notes: list[str]
    rows: dict[str, str]


class Swept(msgspec.Struct, tag="sweep"):
    sweep: Sweep

    def __post_init__(self) -> None:
        board = self.sweep.board
        names = {column.name for column in board.columns}
        if len(names) > 200 or any(row.keys() != names for row in board.systems.values()):
            raise ValueError("each value of a sweep needs a score on each of up to 200 metrics")


class Example(msgspec.Struct):
    id: str
    display: list[tuple[str, str]]
    references: list[str]


class ExampleOutputs(msgspec.Struct):
    stamp: str
    outputs: list[str | None]
    scores: dict[str, list[float | None]]


class Examples(msgspec.Struct, tag="examples"):
    test_set: str
    tokenised: bool
    examples: list[Example]
    rows: dict[str, ExampleOutputs]

    def __post_init__(self) -> None:
        lengths = {size for row in self.rows.values() for size in (len(row.outputs), *map(len, row.scores.values()))}
        if lengths - {len(self.examples)} or not all(example.references for example in self.examples):
            raise ValueError("each example needs a reference, and each row's output and scores")


class SentimentBoxes(msgspec.Struct):
    stamp: str
    boxes: trends.Boxes


class Sentiment(msgspec.Struct, tag="sentiment"):
    """The numbers behind the one plot that is drawn from items."""

    rows: dict[str, SentimentBoxes]


Part = About | Credit | Tables | Swept | Examples | Sentiment


def subject(part: Part) -> str:
    """The start of its file's name. A person's new part replaces their own earlier one on the same subject."""
    words = [str(part.__struct_config__.tag)]
    if isinstance(part, Tables):
        words.append(part.test_set)
    elif isinstance(part, Swept):
        words += [part.sweep.system, part.sweep.key]
    return file_name("-".join(words))


def stamp(row: Row) -> str:
    """A hash that changes with the first seed's outputs. It is taken from that seed's counts on the first metric."""
    measured = (row.counts.get("test") or next(iter(row.counts.values()))).as_stored().measured
    first = next((seeds[0] for seeds in measured.counts.values() if seeds[0].ndim), None)
    return "" if first is None else sha256(first.round(6).tobytes()).hexdigest()[:16]


def without(part: Part, name: str) -> Part:
    if isinstance(part, Examples | Sentiment):
        return replace(part, rows={other: row for other, row in part.rows.items() if other != name})
    return part


def about(own: DatasetRows) -> About:
    results = own.results
    return About(
        dataset=results.dataset,
        task=results.task,
        fingerprint=results.fingerprint,
        synthetic=results.synthetic,
        description=results.description,
        test_sets=dict(results.test_sets),
        credit=public_text(own.dataset.credit.strip()),
        command=public_command(own.dataset.command),
        notes=list(map(public_text, results.notes)),
        card=list(map(public_table, results.card)),
        left_out={split: list(map(public_text, notes)) for split, notes in own.left_out.items() if notes},
        test_data=dict(own.test_data),
    )


def further_parts(own: DatasetRows, stamps: Mapping[str, str], examples: int, whole: bool) -> Iterator[Part]:
    """`stamps` has the workspace's rows that are on the published board. Unless `whole`, some rows were held back."""
    results = own.results
    if credit := results.credit.removeprefix(own.dataset.credit.strip()).strip():
        yield Credit(public_text(credit))
    for board in results.boards if whole else ():
        if board.tables or own.added_notes[board.test_set]:
            named = {cell for table in board.tables for row in table.rows for cell in row if isinstance(cell, str)}
            notes = list(map(public_text, own.added_notes[board.test_set]))
            rated = {name: stamps[name] for name in sorted(named & stamps.keys())}
            yield Tables(board.test_set, list(map(public_table, board.tables)), notes, rated)
    for sweep in results.sweeps:
        if whole or sweep.system in stamps:
            yield Swept(public_sweep(sweep))
    if results.items and (first := next((board for board in results.boards if board.entrants), None)):
        load = cache(results.items)
        boxes = trends.sentiment_boxes(first, load)
        if rows := {name: SentimentBoxes(stamps[name], boxes[name]) for name in boxes if name in stamps}:
            yield Sentiment(rows)
        if examples:
            yield _examples(first.test_set, sample(load(first.test_set), examples), stamps)


def _examples(test_set: str, items: Items, stamps: Mapping[str, str]) -> Examples:
    examples = [Example(e.input.id, items.task.display(e.input), list(e.references)) for e in items.examples]
    rows = {
        name: ExampleOutputs(
            stamps[name],
            list(outputs),
            {m: [s if isfinite(s) else None for s in own.tolist()] for m, own in items.scores.get(name, {}).items()},
        )
        for name, outputs in items.outputs.items()
        if name in stamps
    }
    return Examples(test_set, items.task.tokenised, examples, rows)
