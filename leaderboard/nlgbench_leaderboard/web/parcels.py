"""The page's data, in parcels that its script opens only when it needs them."""

from __future__ import annotations

import json
import zlib
from base64 import b64encode
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from nlgbench import Array, Board, Items, MetricColumn
from nlgbench.formats import wording
from nlgbench.formats.layout import shown_columns
from nlgbench.formats.wording import fixed
from nlgbench.parallel.threads import in_threads
from nlgbench_leaderboard.report import Report

#: A smaller parcel stays readable in the page's source.
_COMPRESS_FROM = 1 << 20
_THREADS = 2


def script_json(value: object) -> str:
    """JSON in which no text can end the script element that holds it."""
    return json.dumps(value, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")


def summary(report: Report) -> dict[str, Any]:
    """What the script needs at once. Systems and metrics go by their places in these lists."""
    names = _names(report)
    boards = [
        {
            "rows": [names.index(entrant.name) for entrant in board.entrants],
            "controls": [names.index(entrant.name) for entrant in board.controls],
            "examples": board.test_set in report.items,
            "metrics": [{"label": c.label, "sign": c.sign, "decimals": c.decimals} for c in _directed(board)],
        }
        for board in report.results.boards
    ]
    return {"names": names, "boards": boards}


def script_elements(reports: Sequence[Report]) -> Iterator[bytes]:
    """The parcels. Threads compress some while the next are made, and only a few are held at a time."""
    parcels = (
        (f"{index}-{name}", script_json(value).encode())
        for index, report in enumerate(reports)
        for name, value in _contents(report)
    )
    return in_threads(_element, parcels, _THREADS)


def _element(name: str, content: bytes) -> bytes:
    kind = "application/json"
    if len(content) >= _COMPRESS_FROM:
        kind, content = "application/zlib", b64encode(zlib.compress(content, 1))
    return f'<script type="{kind}" id="parcel-{name}">'.encode() + content + b"</script>\n"


def _contents(report: Report) -> Iterator[tuple[str, object]]:
    names, boards = _names(report), report.results.boards
    shown = {
        index: report.items[board.test_set] for index, board in enumerate(boards) if board.test_set in report.items
    }
    for index, board in enumerate(boards):
        yield f"pairs-{index}", [_comparisons(board, column, names) for column in shown_columns(board)]
    if not shown:
        return
    examples = {index: items.examples for index, items in shown.items()}
    yield "ids", _pooled({i: (example.input.id for example in found) for i, found in examples.items()})
    yield "inputs", _pooled({i: (example.input.text for example in found) for i, found in examples.items()})
    yield "counts", {i: [len(example.references) for example in found] for i, found in examples.items()}
    yield "references", _pooled({i: (t for e in found for t in e.references) for i, found in examples.items()})
    for number, name in enumerate(names):
        yield f"outputs-{number}", _pooled({index: items.outputs.get(name, ()) for index, items in shown.items()})
    for index, items in shown.items():
        for place, column in enumerate(_directed(boards[index])):
            yield f"scores-{index}-{place}", [_item_scores(items, name, column) for name in names]


def _names(report: Report) -> list[str]:
    return list(dict.fromkeys(entrant.name for board in report.results.boards for entrant in board.entrants))


def _directed(board: Board) -> list[MetricColumn]:
    """The metrics by which one output can be better than another."""
    return [column for column in shown_columns(board) if column.direction != "descriptive"]


def _comparisons(board: Board, column: MetricColumn, names: Sequence[str]) -> dict[str, Any]:
    """Each score and each pair, in the words that the boards use."""
    number = {name: index for index, name in enumerate(names)}
    pairs = {}
    for pair in board.pairs:
        if pair.metric == column.name:
            winner = number[column.order(pair)[0]] if board.significant(pair) else None
            shown = [fixed(value, column.decimals) for value in (pair.difference, pair.high - pair.difference)]
            pairs[f"{number[pair.a]} {number[pair.b]}"] = [*shown, wording.p_value(pair.p_holm), pair.won, winner]
    scores = {number[name]: fixed(row[column.name].score, column.decimals) for name, row in board.systems.items()}
    outcome = " is higher" if column.direction == "descriptive" else " is better"
    return {"heading": wording.heading(column), "outcome": outcome, "scores": scores, "pairs": pairs}


def _pooled(texts: dict[int, Iterable[str | None]]) -> dict[str, Any]:
    """Each distinct text once, and where each board's texts are among them: test sets share most of their items."""
    pool: dict[str | None, int] = {}
    places = {board: [pool.setdefault(text, len(pool)) for text in column] for board, column in texts.items()}
    return {"texts": list(pool), "places": places}


def _item_scores(items: Items, name: str, column: MetricColumn) -> list[int | None]:
    """Scores in units of the last decimal shown, since whole numbers are short and quick to write."""
    scores: Array = np.asarray(items.scores.get(name, {}).get(column.name, ()), dtype=np.float64)
    known = np.isfinite(scores)
    units = np.round(np.where(known, scores, 0) * 10**column.decimals).astype(np.int64).astype(object)
    units[~known] = None
    return units.tolist()
