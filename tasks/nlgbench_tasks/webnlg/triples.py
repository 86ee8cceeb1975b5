"""Facts as triples, such as `Nie_Haisheng | birthDate | 1964-10-13`."""

import re
from collections.abc import Iterable

from nlgbench import BenchError, Input

_WORD_BOUNDARY = re.compile(r"(?<=[a-z0-9])(?=[A-Z][a-z])")


def as_input(id: str, triples: Iterable[str], category: str = "") -> Input:
    """`fields` has the triples as they were released, and as `facts` in ordinary words, which `text` joins."""
    parsed = [_parse(triple) for triple in triples]
    facts = [[_entity(subject), _property(property), _entity(value)] for subject, property, value in parsed]
    text = " ; ".join(" | ".join(fact) for fact in facts)
    return Input(id, text, {"category": category, "triples": parsed, "facts": facts})


def _parse(triple: str) -> list[str]:
    parts = [part.strip() for part in triple.split("|", 2)]
    if len(parts) < 3 or not all(parts):
        raise BenchError(f'"{triple}" is not a triple.\nWrite one as: Alan_Bean | birthPlace | Wheeler,_Texas')
    return parts


def _entity(name: str) -> str:
    return " ".join(name.replace("_", " ").replace('"', "").replace("''", "").split())


def _property(name: str) -> str:
    """`birthDate` is "birth date", and `isbnNumber` "isbn number"; an acronym keeps its capitals."""
    words = _WORD_BOUNDARY.sub(" ", name).replace("_", " ").split()
    return " ".join(word if word.isupper() else word.lower() for word in words)
