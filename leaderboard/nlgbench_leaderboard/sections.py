"""The parts of a dataset's page that Markdown and the web page share."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import replace

from nlgbench import Board, Items, Results, RunRecord
from nlgbench.formats import wording
from nlgbench.formats.document import Block, Grid, Notes, Paragraph
from nlgbench.formats.layout import board_details, lead_grid, signature_grid, table_grid
from nlgbench.text.prose import NUMBER, prose
from nlgbench_leaderboard.glossary import sentence


def title(results: Results) -> str:
    return wording.labelled(results.dataset, results.synthetic)


def task(results: Results) -> str:
    return f"The task: {sentence(results.description)}" if results.description else ""


def test_set(results: Results, board: Board) -> str:
    return results.test_sets.get(board.test_set, "")


def summary(results: Results, most_rows: int) -> list[Block]:
    """A summary that fits a screen: a compact table of the first board's best rows, and the notes that qualify it."""
    board = results.boards[0]
    details = board_details(board)
    notes: list[Block] = [block for block in details if isinstance(block, Notes)]
    brief = replace(board, columns=[board.column(board.primary)])
    if not isinstance(grid := lead_grid(results.boards) or next(iter(board_details(brief)), None), Grid):
        return notes
    if len(grid.rows) > most_rows:
        note = f"These are the first {most_rows} of {len(grid.rows)} systems. {grid.note}"
        grid = replace(grid, rows=grid.rows[:most_rows], note=note)
    return [grid, *notes]


def board_tables(results: Results, board: Board) -> list[Block]:
    """A board's tables and notes. The first board of several leads with the compact table."""
    details = board_details(board)
    if board is not results.boards[0] or not lead_grid(results.boards):
        return details
    scores, *others = (block for block in details if isinstance(block, Grid))
    return [*summary(results, len(board.ranked)), replace(scores, title=f"Every metric on {board.test_set}"), *others]


def readable(items: Items, text: str) -> str:
    """An output or a reference, as people read it."""
    return prose(text) if items.task.tokenised else text


def texts_note(items: Items) -> str:
    lost = f"Preprocessing removed the capitals of names, and put {NUMBER} for numbers. "
    return (lost if items.task.tokenised else "") + "Outputs are those of the first seed."


def card(results: Results) -> list[Block]:
    about = f"Task: {results.task}. Fingerprint: {results.fingerprint}. {results.credit}"
    notes = [Notes(results.notes)] if results.notes else []
    return [Paragraph(about), *notes, *map(table_grid, results.card)]


def provenance(results: Results) -> list[Block]:
    """What decides the numbers, beside the commands: signatures, and how each system was run."""
    systems: dict[str, list[RunRecord]] = {}
    for run in sorted(results.runs, key=lambda run: (run.name, run.seed)):
        systems.setdefault(run.name, []).append(run)
    blocks: list[Block] = [signature_grid([*results.boards, *(sweep.board for sweep in results.sweeps)])]
    if systems:
        rows = [
            [name, runs[0].plugin, ", ".join(str(run.seed) for run in runs), settings_line(runs[0]) or wording.DASH]
            for name, runs in systems.items()
        ]
        hardware = _distinct([run.hardware for run in results.runs])
        versions = _distinct([f"{name} {version}" for run in results.runs for name, version in run.versions.items()])
        note = (
            f"Hardware: {hardware}. Versions: {versions}. A trained model repeats exactly only on such hardware, "
            "with as many threads (OMP_NUM_THREADS); elsewhere it differs as another seed does."
        )
        blocks.append(Grid("Runs", ["System", "Plugin", "Seeds", "Settings"], rows, note=note))
    return blocks


def settings_line(run: RunRecord) -> str:
    values = {key: v if isinstance(v, str) else json.dumps(v, default=str) for key, v in run.settings.items()}
    return ", ".join(f"{key}={value}" for key, value in sorted(values.items()))


def _distinct(texts: Sequence[str]) -> str:
    return "; ".join(sorted(set(texts)))
