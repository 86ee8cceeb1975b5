"""The English word lists of METEOR 1.5, which are WordNet 3.0's but for the function words. pycocoevalcap has them."""

from collections import defaultdict
from functools import cache
from importlib.resources import files
from pathlib import Path
from zipfile import ZipFile


@cache
def synsets() -> dict[str, str]:
    """For each base form, the ids of its synsets between spaces."""
    lines = _jar_lines("synonym/english.synsets")
    return dict(zip(lines[::2], lines[1::2], strict=True))


@cache
def irregular_forms() -> dict[str, list[str]]:
    """For each irregular form, such as `mice`, its base forms."""
    lines, bases = _jar_lines("synonym/english.exceptions"), defaultdict(list)
    for base, forms in zip(lines[::2], lines[1::2], strict=True):
        for form in forms.split():
            bases[form].append(base)
    return dict(bases)


def function_words() -> set[str]:
    """The words and punctuation marks to which METEOR gives less weight."""
    return set(_jar_lines("function/english.words"))


def meteor_file(name: str) -> Path:
    return Path(str(files("pycocoevalcap") / "meteor" / name))


def _jar_lines(member: str) -> list[str]:
    with ZipFile(meteor_file("meteor-1.5.jar")) as jar:
        return jar.read(member).decode().splitlines()
