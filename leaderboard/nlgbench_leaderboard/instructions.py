"""How a reader adds a row to a published leaderboard, or reproduces one."""

from __future__ import annotations

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from nlgbench import Results
from nlgbench.formats import wording

_FILE_NAME = re.compile(r"[^=:]+\.[a-z][a-z0-9]{1,6}", re.IGNORECASE)


@dataclass(frozen=True)
class Step:
    text: str
    commands: Sequence[str] = ()


def add_a_row(results: Results) -> list[Step]:
    dataset = shlex.quote(results.dataset)
    return [
        Step("Clone nlgbench's repository, and install it from there.", ["pip install ."]),
        _prepare(results),
        Step(
            "Run your system, which is a plugin. Or score a file of outputs that you made elsewhere.",
            [f"bench run NAME --dataset {dataset}", f"bench submit FILE --dataset {dataset} --name NAME"],
        ),
        Step(
            "Clone this leaderboard, and publish into its folder, DIR. The other rows stay as they are.",
            [f"bench publish DIR --dataset {dataset} --systems NAME --outputs"],
        ),
        Step(
            "Check that the outputs give the scores. Commit only the records, since the pages are drawn from them "
            "again after the merge, and open a pull request.",
            [f"bench verify DIR --dataset {dataset}", "git add 'DIR/*/rows/*' 'DIR/*/about/*'"],
        ),
    ]


def reproduce(results: Results) -> list[Step]:
    if not (commands := [command for command in results.commands if not _prepares(command)]):
        return [_prepare(results)]
    words = {word for command in commands for word in shlex.split(command)}
    needs = {
        "A submitted row needs its authors' file of outputs.": any(c.startswith("bench submit") for c in commands),
        "A file after --plugin is its authors' own.": "--plugin" in words,
        "Put your own values for HIDDEN and URL.": any(word.endswith(("=HIDDEN", "=URL")) for word in words),
    }
    return [_prepare(results), Step(" ".join(["Make the rows.", *filter(needs.get, needs)]), commands)]


def _prepare(results: Results) -> Step:
    if not (command := next(filter(_prepares, results.commands), None)):
        made = "nlgbench makes it when it is first used" if results.synthetic else "ask the leaderboard's owner for it"
        return Step(f"No command is recorded for this dataset: {made}.")
    if not (read := sources(command)):
        return Step(f"Prepare the dataset. {results.credit}".strip(), [command])
    origin = results.credit or "The leaderboard's owner has not said where the data comes from."
    manual = " ".join([*command.split()[:3], "--help"])
    return Step(
        f"Get the data, and prepare it. The command reads {wording.listing(read)}, which you must supply. {origin} "
        f"“{manual}” says what the files hold, and whether it can download them instead.",
        [command],
    )


def _prepares(command: str) -> bool:
    return command.startswith("bench prepare ")


def sources(command: str) -> list[str]:
    """The files and folders that a command reads. A recorded command has their names in place of their paths."""
    found = []
    for flag, value in pairwise(shlex.split(command)):
        if flag == "--from":
            found.append(f"the dataset's files from a folder named {value}")
        elif flag != "--name" and not flag.endswith("-column") and _FILE_NAME.fullmatch(value):
            found.append(f"a file named {value}")
    return found
