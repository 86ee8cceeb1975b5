"""The WebNLG 2020 challenge's ratings: a JSON file for each system, by item, then rater, then criterion."""

import logging
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

import msgspec

from nlgbench import BenchError
from nlgbench.tables import parse_number, read_lines
from nlgbench_leaderboard.human.ratings import Rating, checked, rater_name

log = logging.getLogger("nlgbench")

#: The files' names for criteria that the task calls otherwise.
_CRITERIA = {"DataCoverage": "coverage", "TextStructure": "structure"}
_COMMENT = "feedback"
_BATCH = "webnlg-2020"


class _Average(msgspec.Struct):
    """A record of the challenge's summary, which lies among the systems' files."""

    submission_id: str
    sample_id: str


def read_webnlg(path: Path, encoding: str) -> list[Rating] | None:
    """The file's ratings, or None where it is not one of the challenge's."""
    if not (name := re.fullmatch(r"(.+)\.json(\.\w+)?", path.name, re.IGNORECASE)):
        return None
    content = "\n".join(read_lines(path, encoding=encoding))
    with suppress(msgspec.DecodeError):
        if msgspec.json.decode(content, type=list[_Average]):
            log.warning("note: %s is skipped: it holds the averages of the ratings in the systems' own files.", path)
            return []
    try:
        items = msgspec.json.decode(content, type=dict[str, dict[str, dict[str, float | str | None]]])
    except msgspec.DecodeError:
        return None
    ratings = [
        Rating("direct", criterion, rater_name(rater), f"Id{number}", name[1], f"Id{number}", None, value, _BATCH)
        for number, raters in items.items()
        for rater, answers in raters.items()
        for criterion, value in _values(answers, f"{path}, item {number}, {rater}")
    ]
    return ratings or None


def _values(answers: Mapping[str, float | str | None], place: str) -> Iterator[tuple[str, float]]:
    for name, answer in answers.items():
        if name != _COMMENT and answer is not None:
            if (value := parse_number(str(answer))) is None:
                raise BenchError(f'{place}: the {name} "{str(answer)[:40]}" is not a number.')
            yield _CRITERIA.get(name, name.lower()), checked(value, "direct", place)
