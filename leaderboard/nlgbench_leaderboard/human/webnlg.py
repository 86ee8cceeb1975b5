"""The WebNLG 2020 challenge's ratings: a JSON file for each system, by item, then rater, then criterion."""

import logging
from contextlib import suppress
from pathlib import Path

import msgspec

from nlgbench.tables import read_lines
from nlgbench_leaderboard.human.ratings import Rating, checked, rater_name

log = logging.getLogger("nlgbench")

#: The files' names for criteria that the task calls otherwise.
_CRITERIA = {"DataCoverage": "coverage", "TextStructure": "structure"}
_COMMENT = "feedback"


class _Average(msgspec.Struct):
    """A record of the challenge's summary, which lies among the systems' files."""

    submission_id: str
    sample_id: str


def read_webnlg(path: Path, encoding: str) -> list[Rating] | None:
    """The file's ratings, or None where it is not one of the challenge's."""
    system, json, _ = path.name.rpartition(".json")
    if not json:
        return None
    content = "\n".join(read_lines(path, encoding=encoding))
    with suppress(msgspec.DecodeError):
        if msgspec.json.decode(content, type=list[_Average]):
            log.warning("note: %s is skipped: it holds the averages of the ratings in the systems' own files.", path)
            return []
    try:
        items = msgspec.json.decode(content, type=dict[str, dict[str, dict[str, float | str]]])
    except msgspec.DecodeError:
        return None
    ratings = []
    for number, raters in items.items():
        item = f"Id{number}"
        for rater, answers in raters.items():
            for name, answer in answers.items():
                if name != _COMMENT:
                    value = checked(answer, "direct", f"{path}, item {number}, {rater}")
                    criterion = _CRITERIA.get(name, name.lower())
                    ratings.append(
                        Rating("direct", criterion, rater_name(rater), item, system, item, None, value, "webnlg-2020")
                    )
    return ratings or None
