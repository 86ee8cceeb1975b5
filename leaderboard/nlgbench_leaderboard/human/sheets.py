"""Ratings as tables: blind sheets for crowd platforms, and files that name their systems."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from nlgbench import BenchError, fingerprint, unknown
from nlgbench.formats.spreadsheet import escape, to_csv
from nlgbench.tables import Column, NoHeader, Sheet, TableRow, folded, open_table
from nlgbench_leaderboard.human.ratings import (
    QUESTIONS,
    SCALES,
    Rating,
    Scale,
    as_read,
    checked,
    maybe_thousands,
    rater_name,
)
from nlgbench_leaderboard.human.study import Study

_RATER = Column("rater", ("worker_id", "worker", "annotator", "participant_id", "participant", "judge"), required=False)
# In the challenge's files `item` numbers the screens, so `mr` comes first.
_ITEM = Column("mr", ("item", "input_id", "input", "mr_id", "id"))
_SCREEN = Column("screen", ("input.screen",))
_SYSTEM = Column("system", ("sys", "model", "system1", "sys1", "model1"))
_CRITERIA = (
    *QUESTIONS,
    "fluency",
    "adequacy",
    "grammaticality",
    "coherence",
    "correctness",
    "coverage",
    "relevance",
    "structure",
)
#: Other names of a criterion's columns. The first is the E2E challenge's.
_ALIASES = {"naturalness": ("natur",), "rating": ("score", "value")}


def blind_sheet(study: Study) -> str:
    """A row for each screen, shuffled, with empty columns for the rater and the answers."""
    numbers = _numbers(study)
    answers = [criterion + number for criterion in study.criteria for number in numbers]
    shown = ["input"] if study.shows_input else []
    rows = [["screen", *shown, *(f"text{number}" for number in numbers), "rater", *answers]]
    for screen in study.order(""):
        texts = [text or "(no text)" for text in screen.texts] + [""] * (len(numbers) - len(screen.texts))
        input = [screen.input] if study.shows_input else []
        rows.append([screen.id, *input, *texts, "", *[""] * len(answers)])
    return to_csv(rows)


def named_sheet(ratings: Iterable[Rating]) -> str:
    """A row for each rating, which `read_named` reads back."""
    return to_csv([["rating" if name == "value" else name for name in Rating._fields], *ratings])


def is_blind(path: Path, encoding: str) -> bool:
    """Whether the file has screens and names no system."""
    try:
        return "system" not in open_table(path, [_SCREEN, replace(_SYSTEM, required=False)], encoding=encoding).found
    except NoHeader:
        return False


def read_blind(
    path: Path, studies: Iterable[Study], rater: str | None, encoding: str
) -> Iterator[tuple[Study, Rating]]:
    """The answers on a sheet that `blind_sheet` wrote. Mechanical Turk puts `Input.` and `Answer.` before names."""
    screens = {screen.id: (study, screen) for study in studies for screen in study.screens}
    answers = sorted(
        {c + number for study, _ in screens.values() for c in study.criteria for number in _numbers(study)}
    )
    columns = [_SCREEN, _RATER]
    columns += [Column(name, (f"answer.{name}",), required=False) for name in answers]
    for row in _rows(open_table(path, columns, encoding=encoding), answers):
        if not any(row[name] for name in answers):
            continue
        if row["screen"].lower() not in screens:
            raise BenchError(
                f'{row.place}: no study of this dataset has the screen "{row["screen"][:40]}". '
                "Import it into the workspace and dataset that it was exported from."
            )
        study, screen = screens[row["screen"].lower()]
        for criterion in study.criteria:
            names = [criterion + number for number in _numbers(study)][: len(screen.texts)]
            if any(row[name] for name in names):
                values = [checked(row.number(name), study.scale, row.place) for name in names]
                yield from ((study, rating) for rating in study.ratings(_rater(row, rater), screen, criterion, values))


def read_named(
    path: Path, *, scale: str | None, criteria: Sequence[str], rater: str | None, points: int, encoding: str
) -> list[Rating]:
    """Ratings that name their systems: one system in a row, or several in numbered columns, as the challenge's have."""
    header = open_table(path, [_ITEM, _SYSTEM], encoding=encoding).header
    numbers = sorted(found[1] for name in header if (found := re.fullmatch(r"(?:sys|system|model)(\d+)", folded(name))))
    criteria = [name.lower() for name in criteria] or [*_CRITERIA, "rating"]
    columns = [_ITEM, _RATER]
    columns += [Column(name, required=False) for name in ("screen", "scale", "criterion", "batch")]
    for number in numbers or [""]:
        columns.append(Column(f"system{number}", (f"sys{number}", f"model{number}")))
        # The challenge calls outputs `ref1`, `ref2`, …, but a lone `ref` is a reference.
        aliases = (f"output{number}", f"ref{number}") if number else ("output",)
        columns.append(Column(f"text{number}", aliases, required=False))
        columns += [Column(c + number, [a + number for a in _ALIASES.get(c, ())], required=False) for c in criteria]
    sheet = open_table(path, columns, encoding=encoding)
    present = [criterion for criterion in criteria if criterion + (numbers or [""])[0] in sheet.found]
    if not present:
        raise BenchError(
            f"{path} has no column of ratings (looked for {', '.join(criteria)}). Name it with --criterion."
        )

    ratings = []
    for row in _rows(sheet, [column + number for column in present for number in numbers or [""]]):
        own_scale = _scale(row["scale"].lower() or scale or ("magnitude" if numbers else "likert"))
        item, systems = _text(row, _ITEM.name), {n: name for n in numbers or [""] if (name := _text(row, f"system{n}"))}
        screen = _text(row, "screen") or (fingerprint(item, sorted(systems.values())) if numbers else item)
        batch = _text(row, "batch") or path.name
        for name, count in Counter(systems.values()).items():
            if count > 1:
                raise BenchError(f'{row.place}: the system "{name}" stands twice. Give each text its own system.')
        for column in present:
            criterion = (row["criterion"].lower() if column == "rating" else "") or column
            for number in numbers or [""]:
                if not row[column + number]:
                    continue
                if not item or number not in systems:
                    raise BenchError(f"{row.place}: a rating has no {'system' if item else 'item'}. Fill it in.")
                value = _value(row, column + number, own_scale, points)
                text = _text(row, f"text{number}") if f"text{number}" in sheet.found else None
                who_rated, system = _rater(row, rater), systems[number]
                ratings.append(Rating(own_scale, criterion, who_rated, screen, system, item, text, value, batch))
    return ratings


def _rows(sheet: Sheet, ratings: Sequence[str]) -> list[TableRow]:
    """The rows. `1.200` is a decimal only where another rating plainly is."""
    rows = list(sheet)
    pointed = [(row, cell) for row in rows for column in ratings if "." in (cell := row[column])]
    if pointed and all(maybe_thousands(cell) for _, cell in pointed):
        row, cell = pointed[0]
        raise BenchError(
            f'{row.place}: the rating "{cell}" could be thousands or a decimal. Write it like 1234 or 4.5.'
        )
    return rows


def _numbers(study: Study) -> list[str]:
    """What follows a column's name for each text of a screen: nothing where screens have one text."""
    most = max(len(screen.texts) for screen in study.screens)
    return [""] if study.scale == "likert" else [str(number) for number in range(1, most + 1)]


def _scale(name: str) -> Scale:
    if name not in SCALES:
        raise unknown("scale", name, SCALES)
    return name


def _value(row: TableRow, column: str, scale: Scale, points: int) -> float:
    value = row.number(column)
    try:
        return checked(value, scale, row.place, points)
    except BenchError as error:
        advice = " If these are magnitudes, say --scale magnitude; if they run from 0 to 100, --scale direct."
        raise BenchError(f"{error}{advice if scale == 'likert' else ''}") from None


def _rater(row: TableRow, stand_in: str | None) -> str:
    """Empty where the row names none, and `with_raters` is to give it the stand-in's name."""
    if (name := rater_name(_text(row, "rater"))) or rater_name(stand_in or ""):
        return name
    raise BenchError(f"{row.place} has no rater. Fill in a column named rater, or name one with --rater.")


def _text(row: TableRow, column: str) -> str:
    """A cell, less the apostrophe that kept a spreadsheet from running it."""
    text = as_read(row[column])
    return text[1:] if text.startswith("'") and escape(text[1:]) == text else text
