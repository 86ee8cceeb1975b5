"""The page's data, in parcels that its script opens only when it needs them."""

from __future__ import annotations

import json
import zlib
from base64 import b64encode
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from nlgbench import FEWEST_CLUSTERS, LEVEL, Array, Board, Items, MetricColumn, Pair
from nlgbench.formats import wording
from nlgbench.formats.layout import shown_columns
from nlgbench.formats.wording import fixed
from nlgbench.parallel.threads import in_threads
from nlgbench_leaderboard import sections
from nlgbench_leaderboard.glossary import metric_meaning
from nlgbench_leaderboard.report import Report
from nlgbench_leaderboard.web.prose_cache import cached_prose

#: A smaller parcel stays readable in the page's source.
_COMPRESS_FROM = 1 << 20
_THREADS = 2


def script_json(value: object) -> str:
    """JSON in which no text can end the script element that holds it."""
    return json.dumps(value, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")


def summary(report: Report) -> dict[str, Any]:
    """What the script needs at once. Parcels refer to systems and metrics by their indexes in these lists."""
    boards = [
        {
            "systems": [entrant.name for entrant in board.entrants],
            "controls": [entrant.name for entrant in board.controls],
            "examples": board.test_set in report.items,
            "metrics": [
                {"label": column.label, "sign": column.sign, "decimals": column.decimals}
                for column in _item_metrics(report, board)
            ],
        }
        for board in report.results.boards
    ]
    return {"names": _names(report), "boards": boards}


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
    for index, board in enumerate(boards):
        yield f"pairs-{index}", [_comparisons(board, column, names) for column in shown_columns(board)]
    for index, plot in enumerate(report.all_plots):
        if plot.name != "wins":  # the page has a table for that
            yield f"plot-{index}", [panel.svg for panel in plot.panels]
    shown = {index: report.items[b.test_set] for index, b in enumerate(boards) if b.test_set in report.items}
    if shown:
        yield from _texts(shown, names, report.prose_folder)
    for index, items in shown.items():
        for number, column in enumerate(_item_metrics(report, boards[index])):
            yield f"scores-{index}-{number}", [_item_scores(items, name, column) for name in names]


def _texts(shown: Mapping[int, Items], names: Sequence[str], folder: Path | None) -> Iterator[tuple[str, object]]:
    first = next(iter(shown.values()))

    def readable(pool: dict[str, Any], owner: str) -> dict[str, Any]:
        if folder and first.task.tokenised:
            return pool | {"texts": cached_prose(pool["texts"], folder, owner)}
        return pool | {"texts": [sections.readable(first, text) for text in pool["texts"]]}

    inputs = {board: [items.task.display(e.input) for e in items.examples] for board, items in shown.items()}
    yield "ids", _pooled({board: [[e.input.id] for e in items.examples] for board, items in shown.items()})
    yield "labels", _pooled({board: [[label for label, _ in parts] for parts in inputs[board]] for board in shown})
    yield "inputs", _pooled({board: [[text for _, text in parts] for parts in inputs[board]] for board in shown})
    references = {board: [example.references for example in items.examples] for board, items in shown.items()}
    yield "references", readable(_pooled(references), "references")
    for number, name in enumerate(names):
        outputs = {
            board: [() if text is None else (text,) for text in items.outputs.get(name, ())]
            for board, items in shown.items()
        }
        yield f"outputs-{number}", readable(_pooled(outputs), f"outputs of {name}")


def _names(report: Report) -> list[str]:
    return list(dict.fromkeys(entrant.name for board in report.results.boards for entrant in board.entrants))


def _item_metrics(report: Report, board: Board) -> list[MetricColumn]:
    """The metrics by which one output can be better than another."""
    items = report.items.get(board.test_set)
    scored = {metric for row in items.scores.values() for metric in row} if items else set()
    return [column for column in shown_columns(board) if column.direction != "descriptive" and column.name in scored]


def _comparisons(board: Board, column: MetricColumn, names: Sequence[str]) -> dict[str, Any]:
    """Each score and each pair, in the words that the boards use."""
    number = {name: index for index, name in enumerate(names)}
    pairs = {
        f"{number[pair.a]} {number[pair.b]}": [
            fixed(pair.difference, column.decimals),
            fixed(pair.high - pair.difference, column.decimals),
            wording.p_value(pair.p_holm),
            pair.won,
            _finding(board, column, pair),
        ]
        for pair in board.pairs
        if pair.metric == column.name
    }
    return {
        "heading": wording.heading(column),
        "meaning": metric_meaning(column),
        "descriptive": column.direction == "descriptive",
        "scores": {number[name]: fixed(row[column.name].score, column.decimals) for name, row in board.systems.items()},
        "pairs": pairs,
    }


def _finding(board: Board, column: MetricColumn, pair: Pair) -> str:
    """`a` or `b`, whichever is significantly ahead; or else the words for why neither is."""
    if board.significant(pair):
        return "a" if column.order(pair)[0] == pair.a else "b"
    if board.clusters < FEWEST_CLUSTERS:
        return f"too few {board.cluster_name} to tell"
    return "not significant once corrected" if pair.p < LEVEL else "not significant"


def _pooled(texts: Mapping[int, Iterable[Sequence[str]]]) -> dict[str, Any]:
    """Each distinct text once, and for each board's items their texts' indexes: test sets share most of their items."""
    pool: dict[str, int] = {}
    indexes = {
        board: [[pool.setdefault(text, len(pool)) for text in item] for item in items] for board, items in texts.items()
    }
    return {"texts": list(pool), "indexes": indexes}


def _item_scores(items: Items, name: str, column: MetricColumn) -> list[int | None]:
    """Scores in units of the last decimal shown, since whole numbers are short and quick to write."""
    scores: Array = np.asarray(items.scores.get(name, {}).get(column.name, ()), dtype=np.float64)
    known = np.isfinite(scores)
    units = np.round(np.where(known, scores, 0) * 10**column.decimals).astype(np.int64).astype(object)
    units[~known] = None
    return units.tolist()
