"""docs/python.md has a section for each class, whose table names the members in its first column."""

import inspect
import re
from dataclasses import fields
from pathlib import Path

import pytest

import nlgbench
from nlgbench_leaderboard.shared.verifying import Verification

PAGE = (Path(__file__).parents[2] / "docs" / "python.md").read_text(encoding="utf-8")
SECTIONS = dict(re.findall(r"^##+ (\w+)\n(.*?)(?=^##|\Z)", PAGE, re.M | re.S))
NAMES = "Outcome Board Cell Pair Entrant MetricColumn Drop Resolution Absent Table Results Items RunRecord Sweep Tuning"
CLASSES = {name: getattr(nlgbench, name) for name in NAMES.split()} | {"Verification": Verification}


def documented(section):
    """Each name in the first column, with the arguments that are shown for it."""
    cells = " ".join(re.findall(r"^\| (`.*?) \|", SECTIONS[section], re.M))
    return {name: re.findall(r"\w+", arguments) for name, arguments in re.findall(r"`(\w+)([^`]*)`", cells)}


@pytest.mark.parametrize("name", CLASSES)
def test_a_classs_section_has_exactly_its_public_members(name):
    kind = CLASSES[name]
    members = {*(field.name for field in fields(kind)), *dir(kind)}
    assert set(documented(name)) == {member for member in members if not member.startswith("_")}
    for member, arguments in documented(name).items():
        if inspect.isfunction(method := getattr(kind, member, None)):
            assert list(inspect.signature(method).parameters) == ["self", *arguments]


def test_each_function_takes_the_arguments_that_are_shown():
    functions = documented("Functions")
    assert {"score", "run", "restore"} <= functions.keys()
    for name, arguments in functions.items():
        assert list(inspect.signature(getattr(nlgbench, name)).parameters)[: len(arguments)] == arguments
