"""From a dataset's records to all that its pages show. It takes no dataset, model or workspace."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from nlgbench import Array, Board, Example, Input, Items, Results, Task
from nlgbench.boards.published import HUMAN, Row, Selection, board_of
from nlgbench_leaderboard.data_source import installed_task
from nlgbench_leaderboard.plots.trends import Boxes
from nlgbench_leaderboard.shared import parts, versions
from nlgbench_leaderboard.shared.parts import Credit, Examples, Sentiment, Swept, Tables
from nlgbench_leaderboard.shared.records import Records


class _Displayed(Task):
    """Published examples hold each input as their task displayed it."""

    def display(self, input: Input) -> list[tuple[str, str]]:
        return list(input.fields["display"])


def results_of(records: Records, resamples: int) -> Results:
    about, rows = records.about, list(records.standing().values())
    trained = [row.name for row in rows if row.runs and row.data != about.fingerprint]
    labels = dict.fromkeys(trained, "its training data differs from that which this page describes")
    selection, task = Selection(resamples=resamples, labels=labels), installed_task(about.task)
    boards = []
    for split, test_data in about.test_data.items():
        present = [row for row in rows if split in row.counts]
        if any(row.name != HUMAN for row in present):
            board = board_of(about.dataset, split, test_data, [row.counts[split] for row in present], task, selection)
            board.synthetic = about.synthetic
            board.notes += [*about.left_out.get(split, ()), *_outputs_note(present)]
            _add_tables(board, records.of_kind(Tables), _stamps(records))
            boards.append(board)
    credits = dict.fromkeys([about.credit, *(credit.text for credit in records.of_kind(Credit))])
    sweeps = {parts.subject(part): part.sweep for part in records.of_kind(Swept)}
    return Results(
        dataset=about.dataset,
        task=about.task,
        fingerprint=about.fingerprint,
        synthetic=about.synthetic,
        card=about.card,
        notes=about.notes,
        credit=" ".join(filter(None, credits)),
        boards=boards,
        runs=[run for row in rows for run in row.runs],
        sweeps=list(sweeps.values()),
        commands=list(filter(None, [about.command, *(row.command for row in rows)])),
        items=None,
        folder=records.folder,
        description=about.description,
        test_sets=about.test_sets,
    )


def examples_of(records: Records) -> dict[str, Items]:
    """The largest set of examples, with the outputs that anyone published for them from the rows that now stand."""
    if not (every := records.of_kind(Examples)):
        return {}
    largest, stamps = max(every, key=lambda part: len(part.examples)), _stamps(records)
    outputs: dict[str, list[str | None]] = {}
    scores: dict[str, dict[str, Array]] = {}
    for part in sorted((part for part in every if part.test_set == largest.test_set), key=lambda p: len(p.examples)):
        place = {example.id: index for index, example in enumerate(part.examples)}
        places = [place.get(example.id) for example in largest.examples]
        for name, row in part.rows.items():
            if stamps.get(name) == row.stamp:
                outputs[name] = [None if at is None else row.outputs[at] for at in places]
                scores[name] = {
                    metric: np.array([None if at is None else own[at] for at in places], dtype=np.float64)
                    for metric, own in row.scores.items()
                }
    task = _Displayed()
    task.tokenised = largest.tokenised
    examples = [Example(Input(e.id, "", {"display": e.display}), tuple(e.references)) for e in largest.examples]
    return {largest.test_set: Items(examples, outputs, scores, task)}


def sentiment_of(records: Records) -> dict[str, Boxes]:
    stamps, every = _stamps(records), records.of_kind(Sentiment)
    return {name: row.boxes for part in every for name, row in part.rows.items() if stamps.get(name) == row.stamp}


def _stamps(records: Records) -> dict[str, str]:
    return {row.name: parts.stamp(row) for row in records.standing().values()}


def _add_tables(board: Board, every: Sequence[Tables], stamps: Mapping[str, str]) -> None:
    for part in (part for part in every if part.test_set == board.test_set):
        board.tables += part.tables
        board.notes += part.notes
        if changed := [name for name, stamp in part.rows.items() if stamps.get(name) != stamp]:
            board.notes.append(f"The tables below describe outputs since replaced or removed: {', '.join(changed)}.")


def _outputs_note(rows: Sequence[Row]) -> Iterator[str]:
    systems = [row for row in rows if versions.entrant(row).role == "system"]
    having, others = ([row.name for row in systems if row.has_outputs is has] for has in (True, False))
    if others and not having:
        yield "No system's outputs are published, so bench verify cannot check their scores."
    elif having:
        who = ", ".join(having) if len(having) <= len(others) else "every system"
        but = f" but {', '.join(others)}" if others and len(having) > len(others) else ""
        yield f"Published with outputs, from which bench verify checks the scores: {who}{but}."
