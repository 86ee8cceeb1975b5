"""The Markdown pages. Each begins with who leads, and whether the lead is significant."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from nlgbench import Board, Results
from nlgbench.formats import wording
from nlgbench.formats.document import Block, Grid, Heading, Notes, Paragraph
from nlgbench.formats.layout import board_blocks, board_details
from nlgbench.formats.markdown import escape, write
from nlgbench_leaderboard import instructions, sections
from nlgbench_leaderboard.glossary import CONTROLS, glossary

if TYPE_CHECKING:
    from nlgbench_leaderboard.plots import Plot
    from nlgbench_leaderboard.report import Report

_GENERATED = "<!-- Written by nlgbench, which replaces this file: edits here are lost. -->"
#: A page with more examples than this is no longer read. The web page has them all.
_MOST_EXAMPLES = 3
_MOST_LEADING_ROWS = 10


def workspace_page(results: Sequence[Results], web_page: str) -> str:
    """One page for all the datasets: first their summaries, then everything about each."""
    parts = ["# Leaderboard"]
    for dataset in results:
        if dataset.boards:
            parts += [f"**{escape(wording.title(dataset.boards[0]))}**", *_summary(dataset)]
    parts.append(
        f"Plots and every example are in [{web_page}]({web_page})." if results else "There are no results yet."
    )
    for dataset in results:
        parts.append(write([Heading(sections.title(dataset))]))
        if dataset.boards:
            parts += _glossary(dataset, level=3)
        parts += [_board(dataset, board, level=3) for board in dataset.boards]
        for sweep in dataset.sweeps:
            heading = Heading(f"{wording.title(sweep.board)}: a sweep of {sweep.system}", 3)
            parts.append(write([heading, *board_details(sweep.board)]))
        parts += _background(dataset, level=3)
    return _page(parts)


def index_page(datasets: Mapping[str, Results]) -> str:
    """A published folder's front page. `datasets` has each dataset's results under the name of its folder."""
    parts = ["# Leaderboard", "To sort the boards and compare any two systems, open [index.html](index.html)."]
    public = [results.dataset for results in datasets.values() if instructions.anyone_can_join(results)]
    who = f"Anyone can join {wording.listing(public, most=len(public))}" if public else "No board has public data"
    parts.append(f"{escape(who)}: see [which boards you can join](#which-boards-you-can-join).")
    for folder, results in datasets.items():
        page = f"{folder}/README.md"
        links = [
            f"[What the names mean]({page}#what-the-names-mean)",
            f"[All metrics, test sets and plots]({page})",
            f"[Add a row]({page}#add-a-row)",
        ]
        parts += [f"## [{escape(sections.title(results))}]({page})", *_summary(results)]
        parts += [escape(results.credit), " · ".join(links)]
    parts.append("## Which boards you can join")
    for folder, results in sorted(datasets.items(), key=lambda each: each[1].dataset not in public):
        label = f"[{escape(sections.title(results))}]({folder}/README.md#add-a-row):"
        parts.append(_step(label, instructions.who_can_join(results)))
    return _page(parts)


def dataset_page(report: Report, plots: Mapping[str, Plot], downloads: Sequence[str]) -> str:
    """`plots` has each plot under its path, and `downloads` the other files, relative to the page."""
    results = report.results
    first, *others = results.boards
    links = ["[All datasets](../README.md)", "[Web page](../index.html)", "[Add a row](#add-a-row)"]
    parts = [
        write([Heading(sections.title(results), 1)]),
        *_summary(results),
        " · ".join([*links, *(f"[{name}]({name})" for name in downloads)]),
        *_glossary(results, level=2),
        _board(results, first, level=2),
    ]
    if plots:
        parts.append("## Plots")
        parts += [f"![{escape(plot.title)}]({path})\n\n{escape(plot.caption)}" for path, plot in plots.items()]
    parts += [_board(results, board, level=2) for board in others]
    parts += [write(_examples(report, first)), "## Add a row"]
    parts += [_step("", instructions.who_can_join(results)), _steps(instructions.add_a_row(results))]
    return _page([*parts, *_background(results, level=2)])


def _summary(results: Results) -> list[str]:
    """One screen: the task, who leads, and a compact table."""
    verdict = Paragraph(wording.verdict(results.boards[0]), strong=True)
    return [escape(sections.task(results)), write([verdict, *sections.summary(results, _MOST_LEADING_ROWS)])]


def _glossary(results: Results, level: int) -> list[str]:
    parts = [write([Heading("What the names mean", level)])]
    for title, terms in glossary(results, results.boards[0]).items():
        parts.append(f"{title}. {CONTROLS}" if title == "Controls" else f"{title}:")
        parts.append("\n".join(f"- **{escape(term)}**: {escape(meaning)}" for term, meaning in terms.items()))
    return parts


def _board(results: Results, board: Board, level: int) -> str:
    heading, *rest = board_blocks(board, level)
    about = sections.test_set(results, board)
    return write([heading, *([Paragraph(about)] if about else []), *rest])


def _examples(report: Report, board: Board) -> list[Block]:
    if not (items := report.items.get(board.test_set)):
        return [Heading("Examples"), Paragraph(report.examples_note(board))]
    shown = items.examples[:_MOST_EXAMPLES]
    more = f"Here are {len(shown)}, and the web page has the rest." if len(shown) < len(items.examples) else ""
    note = " ".join(filter(None, [report.examples_note(board), more, sections.texts_note(items)]))
    blocks: list[Block] = [Heading("Examples"), Paragraph(note)]
    for index, example in enumerate(shown):
        texts = [("A reference", example.references[0])]
        written = [(e.name, items.outputs[e.name][index]) for e in board.entrants if e.name in items.outputs]
        texts += [(name, text) for name, text in written if text is not None]
        blocks += [
            Heading(f"Example {index + 1}", 3),
            Notes([f"{label}: {text}" for label, text in items.task.display(example.input)]),
            Grid("", ["Written by", "Text"], [[name, sections.readable(items, text)] for name, text in texts]),
        ]
    return blocks


def _background(results: Results, level: int) -> list[str]:
    return [
        write([Heading("The dataset", level), *sections.card(results), Heading("To reproduce", level)]),
        _steps(instructions.reproduce(results)),
        write(sections.provenance(results)),
    ]


def _steps(steps: Sequence[instructions.Step]) -> str:
    return "\n\n".join(_step(f"{number}.", step) for number, step in enumerate(steps, 1))


def _step(label: str, step: instructions.Step) -> str:
    """`label` is Markdown already."""
    text = f"**{label}** {escape(step.text)}" if label else escape(step.text)
    if not step.script:
        return text
    fence = "```" + max(re.findall("`+", step.script), key=len, default="")
    return f"{text}\n\n{fence}sh\n{step.script}\n{fence}"


def _page(parts: Sequence[str]) -> str:
    return "\n\n".join(filter(None, [*parts, _GENERATED])) + "\n"
