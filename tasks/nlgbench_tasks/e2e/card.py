"""The dataset's card."""

from collections import Counter
from collections.abc import Mapping, Sequence

from nlgbench import Example, Table
from nlgbench_tasks.cards import sizes


def card(splits: Mapping[str, Sequence[Example]]) -> list[Table]:
    counts = {
        name: Counter(slot for each in examples for slot in each.input.fields) for name, examples in splits.items()
    }
    shares: list[list[str | float]] = [
        [slot, *(round(100 * counts[name][slot] / len(examples), 1) for name, examples in splits.items())]
        for slot in dict.fromkeys(slot for count in counts.values() for slot in count)
    ]
    return [
        sizes(splits, "Meaning representations", "Slots", lambda input: len(input.fields)),
        Table("Slots", ["Slot", *splits], shares, "The per cent of meaning representations that have each slot."),
    ]
