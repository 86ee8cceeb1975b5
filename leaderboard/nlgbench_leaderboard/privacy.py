"""Results without what belongs to the machine or the person: paths, addresses, keys, and the words of errors."""

from __future__ import annotations

import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from nlgbench import Absent, Board, Entrant, Results, RunRecord, Sweep, Table, shown

WITHHELD = "WITHHELD"

_PRIVATE_SETTING = re.compile(
    r"secret|passw|credential|(?<![a-z])(api)?(keys?|token|auth|pass|pin|user|username|owner|account|login|org|e?mail"
    r"|ur[il]|host|hostname|server|endpoint|proxy|address|port|dir|path|file|folder)(?![a-z])",
    re.IGNORECASE,
)
_NUMBER = r"-?\d+(\.\d+)?(e[-+]?\d+)?"
_CHOICE = re.compile(rf"|[a-zA-Z]{{1,16}}([-_][a-zA-Z]{{1,10}})?\d{{0,3}}|{_NUMBER}(,{_NUMBER})*")
_MODEL = re.compile(r"(\w[\w.-]*/)?\w[\w.:-]*")
_PATH = re.compile(r"""(?<![^\s"'(=\[])(?:~|\.{1,2}|[A-Za-z]:)?(?:[/\\][^\s"'/\\]+)+""")
_ADDRESS = re.compile(r"(?<=://)(?:[^\s/]+@)?([^\s?]+)(?:\?\S+)?")


def public(results: Results) -> Results:
    return replace(
        results,
        card=[_table(table) for table in results.card],
        notes=[_text(note) for note in results.notes],
        credit=_text(results.credit),
        boards=[_board(board, results.runs) for board in results.boards],
        runs=[
            replace(run, plugin=_text(run.plugin), settings=_settings(run.settings), facts=_settings(run.facts))
            for run in results.runs
        ],
        sweeps=[_sweep(replace(sweep, board=_board(sweep.board, []))) for sweep in results.sweeps],
        commands=[_command(command) for command in results.commands],
    )


def _setting(key: str, value: Any) -> Any:
    """Numbers, switches, one-word choices and a model's public name. No rule can tell what else is safe to show."""
    if value is None or isinstance(value, bool):
        return value
    if _PRIVATE_SETTING.search(key):
        return WITHHELD
    if isinstance(value, list | tuple):
        return [_setting(key, item) for item in value]
    if isinstance(value, int | float):
        return value
    allowed = _MODEL if key == "model" else _CHOICE
    return value if isinstance(value, str) and allowed.fullmatch(value) else WITHHELD


def _settings(settings: Mapping[str, Any]) -> dict[str, Any]:
    return {key: _setting(key, value) for key, value in settings.items()}


def _command(command: str) -> str:
    words = shlex.split(command)
    for index, word in enumerate(words):
        if index and words[index - 1] == "--set":
            key, _, value = word.partition("=")
            words[index] = f"{key}={_setting(key.rpartition('.')[2], value)}"
        else:
            words[index] = Path(word).name if Path(word).is_absolute() else _text(word)
    return shlex.join(words)


def _text(text: str) -> str:
    """Prose that a plugin wrote, with file names for paths, and addresses without their passwords and queries."""
    text = _ADDRESS.sub(r"\1", text)
    if (home := Path.home()).name:  # apart, since it may hold a space
        text = re.sub(rf"(?<![\w/]){re.escape(str(home))}\b", "~", text)
    return _PATH.sub(lambda path: re.split(r"[/\\]", path[0])[-1], text)


def _table(table: Table) -> Table:
    rows = [[_text(cell) if isinstance(cell, str) else cell for cell in row] for row in table.rows]
    return replace(table, title=_text(table.title), rows=rows, note=_text(table.note))


def _board(board: Board, runs: Sequence[RunRecord]) -> Board:
    return replace(
        board,
        columns=[replace(column, signature=_signature(column.signature)) for column in board.columns],
        entrants=[replace(entrant, note=_note(entrant, runs)) for entrant in board.entrants],
        notes=[_text(note) for note in board.notes],
        # An error's words can quote anything: a path, a key, a test item.
        absent=[Absent(absent.name, absent.status, reason="") for absent in board.absent],
        tables=[_table(table) for table in board.tables],
    )


def _note(entrant: Entrant, runs: Sequence[RunRecord]) -> str:
    """A row's note quotes the settings that were changed. Only its run can tell where each value ends."""
    note, settings = entrant.note, next((run.settings for run in runs if run.name == entrant.name), {})
    if not settings and "=" in note:
        return ""
    for key, value in settings.items():
        if shown(safe := _setting(key, value)) != shown(value):
            note = note.replace(f"{key}={shown(value)}", f"{key}={WITHHELD if safe == WITHHELD else shown(safe)}")
    return _text(note)


def _signature(signature: str) -> str:
    parts = (part.partition(":") for part in signature.split("|"))
    return "|".join(key + colon + _text(value) for key, colon, value in parts)


def _sweep(sweep: Sweep) -> Sweep:
    """Values that cannot be shown are numbered instead."""
    if all(shown(_setting(sweep.key, value)) == shown(value) for value in sweep.values):
        return sweep
    names = {f"{sweep.key}={shown(value)}": f"#{number}" for number, value in enumerate(sweep.values, 1)}
    systems = {f"{sweep.key}={names[name]}": row for name, row in sweep.board.systems.items() if name in names}
    return replace(sweep, values=list(names.values()), board=replace(sweep.board, systems=systems))
