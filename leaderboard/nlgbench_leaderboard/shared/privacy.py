"""Records without what belongs to the machine or the person: secrets, paths and addresses. All else is published."""

from __future__ import annotations

import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import Any

from nlgbench import MetricColumn, Sweep, Table, shown
from nlgbench.boards.published import HIDDEN, Row, RowCounts, hidden, is_secret_name

#: A setting with such a name says who someone is, or where their server stands.
_PERSONAL = re.compile(r"(.*[_-])?(user(name)?|login|account|e?mail|host(name)?|server|proxy|port)", re.IGNORECASE)
_HOST = re.compile(r"[\w.-]+:\d{4,5}(/\S*)?|\d{1,3}(\.\d{1,3}){3}(:\d+)?(/\S*)?|\S+@[\w-]+(\.[\w-]+)*\.[a-z]{2,}")
_WINDOWS_PATH = re.compile(r"([A-Za-z]:|\\)\\.*")
_PART = r"""[/\\][^\s"'/\\]+"""
_PATH = re.compile(rf"""(?<![^\s"'(=\[])(?:(?:~|\.{{1,2}}|[A-Za-z]:)(?:{_PART})+|/[^\s"'/\\]+(?:{_PART})+)""")
_ADDRESS = re.compile(r"(?<=://)(?:[^\s/]+@)?([^\s?]+)(?:\?\S+)?")


def public_row(row: Row) -> Row:
    settings = row.runs[0].settings if row.runs else {}
    runs = [
        replace(run, plugin=public_text(run.plugin), settings=_settings(run.settings), facts=_settings(run.facts))
        for run in row.runs
    ]
    counts = {split: _counts(own, settings) for split, own in row.counts.items()}
    return replace(row, counts=counts, runs=runs, command=public_command(row.command))


def public_command(command: str) -> str:
    words = shlex.split(command)
    for index, (flag, word) in enumerate(zip(["", *words], words, strict=False)):
        if flag == "--set":
            key, _, value = word.partition("=")
            words[index] = f"{key}={_setting(key.rpartition('.')[2], value)}"
        elif flag.startswith("--") and not word.startswith("--") and flag not in ("--name", "--as", "--dataset"):
            words[index] = _setting("" if flag == "--key" else flag[2:], word)  # --key names a column
    return shlex.join(words)


def public_text(text: str) -> str:
    """Prose, with file names for paths, and addresses without their passwords and queries."""
    text = hidden(_ADDRESS.sub(r"\1", text))
    if (home := Path.home()).name:  # apart, since it may hold a space
        text = re.sub(rf"(?<![\w/]){re.escape(str(home))}\b", "~", text)
    return _PATH.sub(lambda path: re.split(r"[/\\]", path[0])[-1], text)


def public_table(table: Table) -> Table:
    rows = [[public_text(cell) if isinstance(cell, str) else cell for cell in row] for row in table.rows]
    return replace(table, title=public_text(table.title), rows=rows, note=public_text(table.note))


def public_sweep(sweep: Sweep) -> Sweep:
    """All that its plot needs. Values that cannot be shown are numbered instead."""
    values = [_setting(sweep.key, value) for value in sweep.values]
    if HIDDEN in values or len(set(map(shown, values))) < len(values):
        values = [f"#{number}" for number in range(1, len(values) + 1)]
    names = {
        f"{sweep.key}={shown(old)}": f"{sweep.key}={shown(new)}" for old, new in zip(sweep.values, values, strict=True)
    }
    board = replace(
        sweep.board,
        columns=list(map(_column, sweep.board.columns)),
        systems={names[name]: row for name, row in sweep.board.systems.items() if name in names},
        entrants=[],
        pairs=[],
        notes=[],
        absent=[],
        swap=[],
    )
    return replace(sweep, values=values, board=board)


def _setting(key: str, value: Any) -> Any:
    if value is None or isinstance(value, bool) or value == "":
        return value
    if is_secret_name(key) or _PERSONAL.fullmatch(key):
        return HIDDEN
    if isinstance(value, Mapping):
        return _settings(value)
    if isinstance(value, list | tuple):
        return [_setting(key, item) for item in value]
    if not isinstance(value, str):
        return value if isinstance(value, int | float) else shown(value)
    if any(_HOST.fullmatch(part) for part in value.split(",")):
        return HIDDEN
    return PureWindowsPath(value).name if _WINDOWS_PATH.fullmatch(value) else public_text(shown(value))


def _settings(settings: Mapping[str, Any]) -> dict[str, Any]:
    return {key: _setting(str(key), value) for key, value in settings.items()}


def _counts(counts: RowCounts, settings: Mapping[str, Any]) -> RowCounts:
    entrant = counts.measured.entrant
    entrant = replace(entrant, note=_note(entrant.note, settings), description=public_text(entrant.description))
    scorers: Sequence[Any] = [replace(scorer, column=_column(scorer.column)) for scorer in counts.scorers]
    notes = list(map(public_text, counts.notes))
    return replace(counts, measured=replace(counts.measured, entrant=entrant), scorers=scorers, notes=notes)


def _note(note: str, settings: Mapping[str, Any]) -> str:
    """A row's note without private values. It quotes settings, and only they show where each value ends."""
    for key, value in settings.items():
        if (safe := shown(_setting(key, value))) != shown(value):
            note = note.replace(f"{key}={shown(value)}", f"{key}={safe}")
    return public_text(note)


def _column(column: MetricColumn) -> MetricColumn:
    parts = (part.partition(":") for part in column.signature.split("|"))
    signature = "|".join(key + colon + public_text(value) for key, colon, value in parts)
    return replace(column, signature=signature, note=public_text(column.note))
