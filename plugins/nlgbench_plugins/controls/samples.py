"""Seeded samples that bound a control's work on a large dataset."""

from collections.abc import Sequence
from random import Random
from typing import TypeVar

from nlgbench import Example

T = TypeVar("T")


def draw(population: Sequence[T], most: int, seed: int) -> list[T]:
    return Random(seed).sample(population, min(most, len(population)))


def draw_references(examples: Sequence[Example], most: int, seed: int) -> list[str]:
    return draw([text for example in examples for text in example.references], most, seed)
