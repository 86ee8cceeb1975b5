"""Training on the references that agree most with the others for the same input."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from math import ceil, exp, prod

from nlgbench import Example
from nlgbench.text.tokens import ngrams

_WORD = re.compile(r"[\w'£]+(?:(?<!\d)-\w+)*|\S")

#: An n-gram, and which of its occurrences in a text this is. Matching these clips counts as BLEU does.
Occurrence = tuple[tuple[str, ...], int]


def typical(examples: Sequence[Example], share: float) -> list[Example]:
    """The examples with that share of their references, rounded up: those of the highest `agreement`."""
    if share == 1:
        return list(examples)
    kept = []
    for example in examples:
        scores = dict(zip(example.references, agreement(example.references), strict=True))
        ranked = sorted(example.references, key=scores.__getitem__, reverse=True)
        kept.append(replace(example, references=tuple(ranked[: ceil(share * len(ranked))])))
    return kept


def agreement(texts: Sequence[str]) -> list[float]:
    """Each text's BLEU against the others, from 0 to 1. Counts have one added, and brevity is against the mean."""
    found = [occurrences(text) for text in texts]
    holders = Counter(occurrence for orders in found for order in orders for occurrence in order)
    mean_length = sum(len(orders[0]) for orders in found) / len(found)
    return [
        prod((1 + sum(holders[each] > 1 for each in order)) / (1 + len(order)) for order in orders) ** (1 / len(orders))
        * exp(min(0, 1 - mean_length / max(len(orders[0]), 1)))
        for orders in found
    ]


def occurrences(text: str) -> list[list[Occurrence]]:
    words = _WORD.findall(text.lower())
    counts = (Counter(ngrams(words, order)) for order in range(1, 5))
    return [[(gram, number) for gram, count in each.items() for number in range(count)] for each in counts]
