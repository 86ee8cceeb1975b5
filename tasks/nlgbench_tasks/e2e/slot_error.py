"""Slot error, counted as the challenge's organisers count it (Dušek, Novikova and Rieser 2020)."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np

from nlgbench import Array, BenchError, CountMetric, Inapplicable, TestSet, hookimpl, ratio
from nlgbench_tasks.e2e.meaning import parse
from nlgbench_tasks.e2e.slot_patterns import PATTERNS

#: What each kind of error counts. A slot is one fact of the input.
_COUNTED = {
    "added": "Facts that the text states and the input does not",
    "missing": "Facts of the input that the text leaves out",
    "wrong": "Facts of the input that the text states with another value",
    "repeated": "Facts that the text states again (only low ratings, as in the challenge's script)",
}
KINDS = tuple(_COUNTED)
_UNIT = "for each hundred facts in the inputs"


class Mention(NamedTuple):
    start: int
    end: int
    slot: str
    value: str


class Checker:
    """Finds the values that a text expresses, among the known ones and those of the given inputs."""

    def __init__(self, meanings: Sequence[Mapping[str, str]]) -> None:
        self.meanings = meanings
        self._counted: dict[tuple[int, str], tuple[int, ...]] = {}

    @cached_property
    def _patterns(self) -> dict[tuple[str, str], list[str]]:
        patterns = {(slot, value): forms for slot, values in PATTERNS.items() for value, forms in values.items()}
        for slot, value in sorted({pair for slots in self.meanings for pair in slots.items()}):
            patterns.setdefault((slot, value), [re.escape(value.lower())])
        return patterns

    @cached_property
    def _compiled(self) -> dict[str, re.Pattern[str]]:
        forms = {form for forms in self._patterns.values() for form in forms}
        return {form: re.compile(rf"(?<!\w)(?:{form})(?!\w)") for form in forms}

    def errors(self, item: int, text: str) -> tuple[int, ...]:
        """The number of each of `KINDS` in one item's text."""
        if (item, text) not in self._counted:
            slots = self.meanings[item]
            self._counted[item, text] = _tally(slots, _resolve(self._mentions(text), slots))
        return self._counted[item, text]

    def _mentions(self, text: str) -> list[Mention]:
        text = " ".join(text.lower().split())
        spans = {form: [match.span() for match in pattern.finditer(text)] for form, pattern in self._compiled.items()}
        return [
            Mention(*span, slot, value)
            for (slot, value), forms in self._patterns.items()
            for span in _leftmost_longest(span for form in forms for span in spans[form])
        ]


def _leftmost_longest(spans: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
    chosen: list[tuple[int, int]] = []
    for start, end in sorted(spans, key=lambda span: (span[0], -span[1])):
        if not chosen or start >= chosen[-1][1]:
            chosen.append((start, end))
    return chosen


def _resolve(mentions: Sequence[Mention], slots: Mapping[str, str]) -> list[Mention]:
    """One reading for each stretch of text: the longest, and of equal ones that which agrees with the input."""
    readings: dict[tuple[int, int], Mention] = {}
    for mention in mentions:
        if mention[:2] not in readings or slots.get(mention.slot) == mention.value:
            readings[mention[:2]] = mention
    return [
        mention
        for span, mention in readings.items()
        if not any(other != span and other[0] <= mention.start and mention.end <= other[1] for other in readings)
    ]


def _tally(slots: Mapping[str, str], mentions: Sequence[Mention]) -> tuple[int, ...]:
    said: dict[str, Counter[str]] = {slot: Counter() for slot in slots}
    for mention in mentions:
        values = said.setdefault(mention.slot, Counter())
        # The organisers' script counts a value once however often it is said, except for a low rating.
        values[mention.value] = values["low"] + 1
    added = missing = wrong = repeated = 0
    for slot, values in said.items():
        right = values[slots[slot]] if slot in slots else 0
        others = values.total() - right
        if slot not in slots or right:
            added += others
            repeated += max(right - 1, 0)
        elif others:
            wrong += 1
            added += others - 1
        else:
            missing += 1
    return added, missing, wrong, repeated


def _checker(test_set: TestSet) -> Checker:
    try:
        return Checker([parse(input.text or input.id) for input in test_set.inputs])
    except BenchError:
        raise Inapplicable(
            "slot error needs each item's meaning representation: give references as E2E's CSV, or from bench export"
        ) from None


class SlotError(CountMetric):
    name = "slot_error"
    label = "Slot error"
    description = f"Facts that are added, missing, wrong or repeated, as patterns of words find them, {_UNIT}."
    direction = "lower"
    bounds = (0, None)
    tasks = ()
    kinds: ClassVar[Sequence[str]] = KINDS

    def __init__(self, test_set: TestSet) -> None:
        super().__init__(test_set)
        self.checker = test_set.shared(_checker)

    @property
    def signature(self) -> str:
        return f"errors:{'+'.join(self.kinds)}|patterns:nlgbench-1|case:lc"

    def counts(self, outputs: Sequence[str]) -> Array:
        errors = np.array([self.checker.errors(*item) for item in enumerate(outputs)], dtype=np.float64)
        counted = errors[:, [KINDS.index(kind) for kind in self.kinds]].sum(axis=1)
        return np.column_stack([counted, [len(slots) for slots in self.checker.meanings]])

    def score(self, totals: Array) -> Array:
        return 100 * ratio(totals[..., 0], totals[..., 1])


def _part(kind: str) -> type[SlotError]:
    # Descriptive: a system that says nothing adds nothing, so only the sum can be ranked.
    attributes = {"name": f"slot_{kind}", "label": kind.capitalize(), "direction": "descriptive", "kinds": (kind,)}
    return type(f"Slot{kind.capitalize()}", (SlotError,), {**attributes, "description": f"{_COUNTED[kind]}, {_UNIT}."})


@hookimpl
def metrics() -> list[type[SlotError]]:
    return [SlotError, *map(_part, KINDS)]
