"""How much can be scored. METEOR's work grows with the product of two texts' lengths, for each reference."""

from collections.abc import Sequence

from nlgbench.api.data import Example
from nlgbench.api.errors import BenchError

LONGEST_TEXT = 20_000
MOST_REFERENCES = 2_000


def check_outputs(texts: Sequence[str], place: str) -> None:
    if longest := max(texts, key=len, default=""):
        _check_length(longest, f"{place}: the output for item {texts.index(longest) + 1}")


def check_references(examples: Sequence[Example], place: str) -> None:
    for number, example in enumerate(examples, 1):
        if (count := len(example.references)) > MOST_REFERENCES:
            raise BenchError(
                f"{place}: item {number} has {count:,} references; the limit is {MOST_REFERENCES:,}. "
                "Check that the right column identifies the items, or keep only some references."
            )
        for text in example.references:
            if len(text) > LONGEST_TEXT:
                _check_length(text, f"{place}: a reference of item {number}")


def _check_length(text: str, what: str) -> None:
    if len(text) > LONGEST_TEXT:
        raise BenchError(f"{what} has {len(text):,} characters; the limit is {LONGEST_TEXT:,}. Cut it, or split it.")
