"""The parts of a dataset's card that several tasks share."""

from collections.abc import Callable, Mapping, Sequence
from statistics import fmean

from nlgbench import Example, Input, Table


def sizes(splits: Mapping[str, Sequence[Example]], items: str, parts: str, count: Callable[[Input], int]) -> Table:
    """The size of each split. `items` is what its inputs are called, and `count` gives the `parts` of one."""
    rows: list[list[str | int | float]] = []
    for name, examples in splits.items():
        lengths = [len(text.split()) for example in examples for text in example.references]
        means = (len(lengths) / len(examples), fmean(lengths), fmean(count(example.input) for example in examples))
        rows.append([name, len(examples), len(lengths), *(round(mean, 1) for mean in means)])
    return Table("Size", ["Split", items, "References", "References each", "Words a reference", f"{parts} each"], rows)
