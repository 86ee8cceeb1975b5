"""Sentences that say one value each, to add to a text in which the listener missed that value."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from nlgbench import Example, Input
from nlgbench_plugins.neural import Trained
from nlgbench_plugins.slots.listener import Listener, SlotPrediction, predict_slots
from nlgbench_plugins.slots.speaker import symbols

_SENTENCES = 2000


def learn(examples: Sequence[Example], listener: Trained[Listener]) -> dict[str, str]:
    """For each value, the commonest follow-up sentence of the references in which the listener hears only that one."""
    texts = [text for example in examples for text in example.references]
    counts = Counter(part for text in texts for part in re.split(r"(?<=\.) ", text)[1:] if part.endswith("."))
    sentences = [sentence for sentence, _ in counts.most_common(_SENTENCES) if "X-name" not in sentence]
    # Every input has a name, so the listener hears one everywhere.
    constant = set.intersection(*(set(symbols(example.input)) for example in examples))
    found: dict[str, str] = {}
    for sentence, prediction in predict_slots(listener, sentences).items():
        values = [symbol for symbol in prediction.expressed - constant if "=" in symbol]
        if len(values) == 1:
            found.setdefault(values[0], sentence)
    return found


def complete(text: str, input: Input, prediction: SlotPrediction, sentences: Mapping[str, str]) -> str:
    """`text`, and a sentence for each slot that it leaves out. A wrong value is not contradicted."""
    said = {symbol.partition("=")[0] for symbol in prediction.expressed if "=" in symbol}
    added = [sentences[value] for value in symbols(input) if value in sentences and value.partition("=")[0] not in said]
    return " ".join([text.rstrip(",.") + ".", *added]) if added else text
