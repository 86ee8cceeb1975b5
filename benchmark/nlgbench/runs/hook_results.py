"""Checking that a system's hooks return what their specifications say."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import Any

from nlgbench.api.data import Example, Input
from nlgbench.api.errors import BenchError
from nlgbench.api.limits import LONGEST_TEXT
from nlgbench.api.progress import Progress

#: A sum of floats can pass 0 by this much where a text is certain.
_ROUNDING = 1e-4


def checked_texts(result: Any, inputs: int) -> list[str]:
    texts = _one_for_each(result, inputs, "generate", "string", "outputs", "input")
    for place, text in enumerate(texts, 1):
        if not isinstance(text, str):
            raise BenchError(f"output {place} of `generate` is of type {type(text).__name__}. Each must be a string.")
        text.encode()  # half a surrogate pair fails here, in this run, and not later when the board is drawn
    return list(map(str, texts))


def within_limit(texts: Sequence[str], progress: Progress) -> list[str]:
    progress.tally(f"outputs cut to {LONGEST_TEXT:,} characters", sum(len(text) > LONGEST_TEXT for text in texts))
    return [text[:LONGEST_TEXT] for text in texts]


def check_order(handed: Sequence[Input], now: Sequence[Any], hook: str) -> None:
    """Refuse a hook that reordered its list in place: its results could then be in either order."""
    places = {input.id: place for place, input in enumerate(handed)}
    order = [places[input.id] for input in now if isinstance(input, Input) and input.id in places]
    if order != sorted(order):
        raise BenchError(
            f"`{hook}` changed the order of the list that it was handed, so its results cannot be matched to items. "
            "Sort a copy, with sorted(…), and return the results in the first order."
        )


def checked_log_probabilities(result: Any, examples: Sequence[Example]) -> list[list[float]]:
    """NaN and minus infinity stand for a reference that the system cannot write."""
    checked = []
    for values, example in zip(
        _one_for_each(result, len(examples), "log_probabilities", "list", "lists", "example"), examples, strict=True
    ):
        numbers = _one_for_each(values, len(example.references), "log_probabilities", "number", "numbers", "reference")
        checked.append([float(number) for number in numbers])
        if (highest := max((n for n in checked[-1] if not math.isnan(n)), default=0)) > _ROUNDING:
            raise BenchError(
                f"`log_probabilities` gave {highest:g}, but the logarithm of a probability is 0 at most. "
                "If that is a loss, change its sign."
            )
    return checked


def _one_for_each(result: Any, count: int, hook: str, kind: str, plural: str, owner: str) -> list[Any]:
    if isinstance(result, str | bytes | Mapping | set | frozenset) or not isinstance(result, Iterable):
        what = "nothing" if result is None else f"a {type(result).__name__}"
        raise BenchError(f"`{hook}` returned {what}. It must return a list with one {kind} for each {owner}.")
    values = list(islice(result, 2 * count + 1))
    if len(values) != count:
        number = f"more than {2 * count}" if len(values) > 2 * count else len(values)
        raise BenchError(f"`{hook}` returned {number} {plural} for {count} {owner}s. It must return one for each.")
    return values
