"""How much can be scored. METEOR's work grows with the product of two texts' lengths, for each reference."""

from collections.abc import Iterable, Sequence

from nlgbench.api.data import Example
from nlgbench.api.errors import BenchError

LONGEST_TEXT = 20_000
MOST_REFERENCES = 2_000


def check_outputs(texts: Iterable[str], place: str) -> None:
    for number, text in enumerate(texts, 1):
        _check_length(text, f"{place}: the output for item {number}")


def check_references(examples: Sequence[Example], place: str) -> None:
    for number, example in enumerate(examples, 1):
        if (count := len(example.references)) > MOST_REFERENCES:
            raise BenchError(
                f"{place}: item {number} has {count:,} references; the limit is {MOST_REFERENCES:,}. "
                "Check what tells the items apart, or keep a sample."
            )
        _check_length(max(example.references, key=len), f"{place}: a reference of item {number}")


def _check_length(text: str, what: str) -> None:
    if len(text) > LONGEST_TEXT:
        raise BenchError(f"{what} has {len(text):,} characters; the limit is {LONGEST_TEXT:,}. Cut it, or split it.")
