"""What is shown of a board, and in which order, whatever the format."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from math import isfinite

from nlgbench.api.board import FEWEST_CLUSTERS, LEVEL, Board, Cell, Entrant, MetricColumn
from nlgbench.api.data import Table
from nlgbench.formats import wording
from nlgbench.formats.document import Block, Grid, GridRow, Heading, Notes, Number, Paragraph
from nlgbench.formats.wording import DASH, fixed


def board_blocks(board: Board, level: int = 2) -> list[Block]:
    """The answer, the table, and then all that qualifies them."""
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


def _score_grid(board: Board) -> Grid:
    columns = shown_columns(board)
    costs: dict[str, Callable[[Entrant], Number]] = {}
    if any(len(entrant.seeds) > 1 for entrant in board.entrants):
        costs["Seeds"] = lambda entrant: _amount(len(entrant.seeds), str)
    if any(entrant.parameters for entrant in board.entrants):
        costs["Parameters"] = lambda entrant: _amount(entrant.parameters, wording.magnitude)
    if any(entrant.train_seconds for entrant in board.entrants):
        costs["Training"] = lambda entrant: _amount(entrant.train_seconds, wording.duration)

    def row(entrant: Entrant) -> GridRow:
        cells = board.systems[entrant.name]
        rank = wording.rank_range(cells[board.primary].rank) if entrant.role == "system" else ""
        scores = [_score(cells[column.name], column, board.leads(entrant.name, column.name)) for column in columns]
        return [entrant.name, rank, *scores, *(cost(entrant) for cost in costs.values())]

    return Grid(
        title="",
        header=["System", "Rank", *map(wording.heading, columns), *costs],
        rows=[row(entrant) for entrant in board.ranked],
        controls=[row(entrant) for entrant in board.controls],
        note=f"{wording.size(board)} {wording.legend(board)}".strip(),
        keys=2,
    )


def _notes(board: Board) -> list[str]:
    notes = ["The data is synthetic: these scores say nothing about real text."] if board.synthetic else []
    notes += board.notes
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
            return Number(None, DASH)
        real = drop.p < LEVEL and board.clusters >= FEWEST_CLUSTERS and column.sign * drop.drop > 0
        margin = fixed(drop.high - drop.drop, column.decimals)
        return Number(drop.drop, fixed(drop.drop, column.decimals), margin, "*" * real)

    def rows(entrants: Sequence[Entrant]) -> list[GridRow]:
        names = [entrant.name for entrant in entrants if any(system == entrant.name for system, _ in drops)]
        return [[name, *(cell(name, column) for column in columns)] for name in names]

    note = (
        "The score on the real inputs minus the score on exchanged ones. A system that ignores its input drops by 0. "
        "* worse on exchanged inputs (p < 0.05, uncorrected)."
    )
    header = ["System", *map(wording.heading, columns)]
    return Grid("Swap test: drop in score", header, rows(board.ranked), rows(board.controls), note)


def _score(cell: Cell, column: MetricColumn, top: bool) -> Number:
    margin = "" if cell.score is None or cell.high is None else fixed(cell.high - cell.score, column.decimals)
    marks = "*" * cell.beats_baseline + "†" * cell.beats_all
    return Number(cell.score, fixed(cell.score, column.decimals), margin, marks, top)


def _amount(value: float | None, word: Callable[[float], str]) -> Number:
    return Number(value, word(value)) if value else Number(None, DASH)


def _decimals(column: Sequence[object]) -> int:
    """As many as the column's numbers were rounded to, or enough to read them by."""
    values = [value for value in column if isinstance(value, float) and isfinite(value)]
    exact = (places for places in range(1, 5) if all(round(value, places) == value for value in values))
    return next(exact, 2 if any(abs(value) >= 10 for value in values) else 3)


def _value(value: str | int | float | None, decimals: int) -> str | Number:
    if isinstance(value, str):
        return value
    if value is None or not isfinite(value):
        return Number(None, DASH)
    if not isinstance(value, float):
        return Number(value, f"{value:,}")
    return Number(value, f"{value:.1e}" if value and not round(value, decimals) else f"{value:z,.{decimals}f}")
