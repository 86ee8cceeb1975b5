"""What is shown of a board, and in which order, whatever the format."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from itertools import groupby
from math import isfinite
from operator import attrgetter

from nlgbench.api.board import Board, Entrant, MetricColumn
from nlgbench.api.data import Table
from nlgbench.formats import wording
from nlgbench.formats.document import Block, Grid, GridRow, Heading, Notes, Number, Paragraph
from nlgbench.formats.wording import DASH, fixed

_NOTHING = Number(None, DASH)


def document_blocks(boards: Sequence[Board]) -> list[Block]:
    """Each dataset's summary and then its boards, and at the end their signatures."""
    blocks: list[Block] = []
    for _, group in groupby(boards, attrgetter("dataset")):
        own = list(group)
        blocks += lead_blocks(own) + [block for board in own for block in board_blocks(board)]
    return [*blocks, signature_grid(boards)] if boards else []


def lead_blocks(boards: Sequence[Board], level: int = 2) -> list[Block]:
    """A summary of one dataset's test sets that fits a screen; nothing where there is only one test set."""
    if not (grid := lead_grid(boards)):
        return []
    main = _test_boards(boards)[0]
    title = wording.labelled(f"{main.dataset} at a glance".strip(), main.synthetic)
    notes = [Notes(main.notes)] if main.notes else []
    return [Heading(title, level), Paragraph(wording.verdict(main), strong=True), grid, *notes]


def lead_grid(boards: Sequence[Board]) -> Grid | None:
    """The primary metric on every test set, and the metrics that ask whether a system reads its input."""
    tests = _test_boards(boards)
    if len(tests) < 2 or not tests[0].entrants:
        return None
    main, *others = tests
    primary = main.column(main.primary)
    others = [board for board in others if primary.name in (column.name for column in board.columns)]
    against_chance = [column for column in main.columns if column.chance is not None and column is not primary]
    parts = [board.test_set.removeprefix("test-") for board in others]
    header = [wording.heading(primary), *(wording.heading(primary, part) for part in parts)]
    scores = [_scores(board, primary) for board in (main, *others)]
    scores += [_scores(main, column) for column in against_chance]
    sets = wording.listing([board.test_set for board in others], most=len(others))
    scope = f"Columns are for test, except those named after {sets}. " if sets else ""
    return _ranking(main, [*header, *map(wording.heading, against_chance)], scores, scope)


def board_blocks(board: Board, level: int = 2) -> list[Block]:
    """A board's heading, verdict, table and notes."""
    blocks: list[Block] = [Heading(wording.title(board), level), Paragraph(wording.verdict(board), strong=True)]
    return blocks + board_details(board)


def board_details(board: Board) -> list[Block]:
    blocks: list[Block] = [_score_grid(board)] if board.entrants else []
    if notes := _notes(board):
        blocks.append(Notes(notes))
    if board.swap:
        blocks.append(_swap_grid(board))
    return blocks + [table_grid(table) for table in board.tables]


def shown_columns(board: Board) -> list[MetricColumn]:
    """The primary metric first, and the descriptive ones last."""
    return sorted(board.columns, key=lambda column: (column.name != board.primary, column.direction == "descriptive"))


def _test_boards(boards: Sequence[Board]) -> list[Board]:
    """The board of `test`, then those of the further test sets; none without the first."""
    main = [board for board in boards if board.test_set == "test"][:1]
    return main and main + [board for board in boards if board.test_set.startswith("test-")]


def _score_grid(board: Board) -> Grid:
    columns, entrants = shown_columns(board), board.entrants
    amounts = {}
    if any(len(entrant.seeds) > 1 for entrant in entrants):
        amounts["Seeds"] = {entrant.name: _amount(len(entrant.seeds), str) for entrant in entrants}
    if any(entrant.samples > 1 for entrant in entrants):
        amounts["Samples"] = {entrant.name: _amount(entrant.samples, str) for entrant in entrants}
    if any(entrant.parameters for entrant in entrants):
        amounts["Parameters"] = {entrant.name: _amount(entrant.parameters, wording.magnitude) for entrant in entrants}
    if any(entrant.train_seconds for entrant in entrants):
        amounts["Training"] = {entrant.name: _amount(entrant.train_seconds, wording.duration) for entrant in entrants}
    header = [*map(wording.heading, columns), *amounts]
    return _ranking(board, header, [*(_scores(board, column) for column in columns), *amounts.values()])


def _ranking(board: Board, header: Sequence[str], columns: Sequence[Mapping[str, Number]], scope: str = "") -> Grid:
    """The board's rows with their ranks, and then these columns, each of which gives numbers by the rows' names."""

    def row(entrant: Entrant) -> GridRow:
        rank = wording.rank_range(board.systems[entrant.name][board.primary].rank) if entrant.role == "system" else ""
        return [entrant.name, rank, *(column.get(entrant.name, _NOTHING) for column in columns)]

    marks = "".join(number.marks for column in columns for number in column.values())
    return Grid(
        title="",
        header=["System", "Rank", *header],
        rows=[row(entrant) for entrant in board.ranked],
        controls=[row(entrant) for entrant in board.controls],
        note=f"{scope}{wording.size(board)} {wording.legend(board, seeds_disagree='‡' in marks)}".strip(),
        keys=2,
    )


def _scores(board: Board, column: MetricColumn) -> dict[str, Number]:
    best, numbers = board.best(column.name), {}
    for name, row in board.systems.items():
        cell = row[column.name]
        margin = fixed(cell.margin, column.decimals) if cell.margin else ""
        marks = "*" * cell.beats_baseline + "†" * cell.beats_all + "‡" * cell.seeds_disagree
        numbers[name] = Number(cell.score, fixed(cell.score, column.decimals), margin, marks, name in best)
    return numbers


def _notes(board: Board) -> list[str]:
    notes = ["The data is synthetic: these scores say nothing about real text."] if board.synthetic else []
    notes += filter(None, [*board.notes, wording.disagreeing_seeds(board), wording.resolution(board)])
    if pretrained := [entrant.name for entrant in board.entrants if entrant.pretrained]:
        notes.append(f"Pretrained on other text, which may include this test set: {', '.join(pretrained)}.")
    submitted = [entrant.name for entrant in board.entrants if entrant.submitted]
    if submitted:
        who = "every ranked system" if len(submitted) == len(board.ranked) > 1 else ", ".join(submitted)
        notes.append(f"Submitted as outputs, not run here: {who}.")
    about = [(entrant.name, f": {entrant.note}") for entrant in board.entrants if entrant.note]
    for absent in board.absent:
        reason = f": {absent.reason.rstrip('.')}" if absent.reason else ""
        about.append((absent.name, f" ({absent.status}){reason}." + (f" Log: {absent.log}" if absent.log else "")))
    shared: dict[str, list[str]] = {}
    for name, words in about:
        shared.setdefault(words, []).append(name)
    return notes + [", ".join(names) + words for words, names in shared.items()]


def signature_grid(boards: Sequence[Board]) -> Grid:
    """Each signature once. Where boards differ in one, it says which of them it is for."""
    found: dict[str, dict[str, list[Board]]] = {}
    for board in boards:
        for column in shown_columns(board):
            found.setdefault(column.label, {}).setdefault(column.signature, []).append(board)
    for board in boards:
        found.setdefault("Statistics", {}).setdefault(board.signature, []).append(board)

    def named(some: Sequence[Board]) -> str:
        split = {board.dataset for board in boards if not any(board is one for one in some)}
        return ", ".join(dict.fromkeys(wording.title(b) if b.dataset in split else b.dataset for b in some))

    rows = [
        [f"{label} ({named(some)})" if len(signatures) > 1 else label, signature]
        for label, signatures in found.items()
        for signature, some in signatures.items()
    ]
    return Grid("", ["Score", "Signature"], rows)


def table_grid(table: Table) -> Grid:
    width = max(map(len, [table.header, *table.rows]))
    filled = [[*row, *[""] * (width - len(row))] for row in table.rows]
    decimals = [_decimals(column) for column in zip(*filled, strict=True)]
    rows = [list(map(_value, row, decimals)) for row in filled]
    return Grid(table.title, [*table.header, *[""] * (width - len(table.header))], rows, note=table.note)


def _swap_grid(board: Board) -> Grid:
    drops = {(drop.system, drop.metric): drop for drop in board.swap}
    columns = [column for column in shown_columns(board) if any(metric == column.name for _, metric in drops)]
    columns = [column for column in columns if column.direction != "descriptive"] or columns

    def cell(name: str, column: MetricColumn) -> Number:
        if not (drop := drops.get((name, column.name))):
            return _NOTHING
        real = board.significant(drop) and column.sign * drop.drop > 0
        margin = fixed(drop.high - drop.drop, column.decimals) if drop.high > drop.drop else ""
        return Number(drop.drop, fixed(drop.drop, column.decimals), margin, "*" * real)

    def rows(entrants: Sequence[Entrant]) -> list[GridRow]:
        names = [entrant.name for entrant in entrants if any(system == entrant.name for system, _ in drops)]
        return [[name, *(cell(name, column) for column in columns)] for name in names]

    note = (
        "The score on the real inputs minus the score on exchanged ones. A system that ignores its input drops by 0. "
        "* worse on exchanged inputs (p < 0.05, Holm-corrected)."
    )
    header = ["System", *map(wording.heading, columns)]
    return Grid("Swap test: drop in score", header, rows(board.ranked), rows(board.controls), note)


def _amount(value: float | None, word: Callable[[float], str]) -> Number:
    return Number(value, word(value)) if value else _NOTHING


def _decimals(column: Sequence[object]) -> int:
    """As many as the column's numbers were rounded to, or enough to read them by."""
    values = [value for value in column if isinstance(value, float) and isfinite(value)]
    exact = (places for places in range(1, 5) if all(round(value, places) == value for value in values))
    return next(exact, 2 if any(abs(value) >= 10 for value in values) else 3)


def _value(value: str | int | float | None, decimals: int) -> str | Number:
    if isinstance(value, str):
        return value
    if value is None or not isfinite(value):
        return _NOTHING
    if not isinstance(value, float):
        return Number(value, f"{value:,}")
    return Number(value, f"{value:.1e}" if value and not round(value, decimals) else f"{value:z,.{decimals}f}")
