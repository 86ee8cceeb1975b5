"""The Markdown pages. Each gives the answer first."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from nlgbench import Board, Items, Results
from nlgbench.formats import wording
from nlgbench.formats.document import Block, Grid, Heading, Paragraph
from nlgbench.formats.layout import board_blocks, board_details
from nlgbench.formats.markdown import escape, write
from nlgbench_leaderboard import sections

if TYPE_CHECKING:
    from nlgbench_leaderboard.plots import Plot
    from nlgbench_leaderboard.report import Report

_GENERATED = "<!-- Written by nlgbench, which replaces this file: edits here are lost. -->"
#: A page with more examples than this is no longer read. The web page has them all.
_MOST_EXAMPLES = 3


def workspace_page(results: Sequence[Results], web_page: str) -> str:
    """One page for all the datasets."""
    parts = ["# Leaderboard"]
    for dataset in results:
        parts += [
            f"**{escape(wording.title(board))}:** {escape(wording.verdict(board))}" for board in dataset.boards[:1]
        ]
    parts.append(
        f"Plots and every example are in [{web_page}]({web_page})." if results else "There are no results yet."
    )
    for dataset in results:
        boards = [block for board in dataset.boards for block in board_blocks(board, level=3)]
        for sweep in dataset.sweeps:
            boards += [
                Heading(f"{wording.title(sweep.board)}: a sweep of {sweep.system}", 3),
                *board_details(sweep.board),
            ]
        parts += [write([Heading(sections.title(dataset)), *boards]), *_background(dataset, level=3)]
    return _page(parts)


def index_page(datasets: Mapping[str, Results]) -> str:
    """Each dataset's answer and primary scores, with a link to the folder that is its key."""
    parts = ["# Leaderboard"]
    for folder, results in datasets.items():
        board = results.boards[0]
        brief = board_details(replace(board, columns=[board.column(board.primary)], swap=[], tables=[]))
        parts += [
            f"## [{escape(sections.title(results))}]({folder}/README.md)",
            write([Paragraph(wording.verdict(board), strong=True), *brief]),
            escape(results.credit),
            f"[All metrics and test sets, plots, and how to reproduce them]({folder}/README.md)",
        ]
    parts.append("To sort the boards and compare any two systems, open [index.html](index.html) in a browser.")
    return _page(parts)


def dataset_page(report: Report, plots: Mapping[str, Plot], downloads: Sequence[str]) -> str:
    """`plots` has each plot under its path, and `downloads` the other files, relative to the page."""
    results = report.results
    first, *others = results.boards
    links = ["[All datasets](../README.md)", "[Web page](../index.html)", *(f"[{n}]({n})" for n in downloads)]
    parts = [
        write([Heading(sections.title(results), 1), Paragraph(wording.verdict(first), strong=True)]),
        " · ".join(links),
        write([Heading(wording.title(first)), *board_details(first)]),
    ]
    if plots:
        parts.append("## Plots")
        parts += [f"![{escape(plot.title)}]({path})\n\n{escape(plot.caption)}" for path, plot in plots.items()]
    parts += [write(board_blocks(board)) for board in others]
    if items := report.items.get(first.test_set):
        parts.append(write(_examples(first, items)))
    return _page([*parts, *_background(results, level=2)])


def _examples(board: Board, items: Items) -> list[Block]:
    blocks: list[Block] = [Heading("Examples")]
    for index, example in enumerate(items.examples[:_MOST_EXAMPLES]):
        outputs = [[e.name, items.outputs[e.name][index] or ""] for e in board.entrants if e.name in items.outputs]
        rows = [["A reference", example.references[0]], *outputs]
        blocks += [Paragraph(f"Input: {example.input.text}"), Grid("", ["Written by", "Text"], rows)]
    return blocks


def _background(results: Results, level: int) -> list[str]:
    commands = "\n".join(results.commands)
    fence = "```" + max(re.findall("`+", commands), key=len, default="")
    return [
        write([Heading("The dataset", level), *sections.card(results), Heading("To reproduce", level)]),
        f"{fence}sh\n{commands}\n{fence}" if commands else "",
        write(sections.provenance(results)),
    ]


def _page(parts: Sequence[str]) -> str:
    return "\n\n".join(filter(None, [*parts, _GENERATED])) + "\n"
