"""A tiny synthetic set of diary entries and their reminders, for `bench check`."""

from itertools import product
from random import Random

from nlgbench import Example
from nlgbench_tasks.pairs.sources import Splits, as_input

_EVENTS = ("meeting", "concert", "lesson", "dinner", "rehearsal")
_DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday")
_PLACES = ("library", "town hall", "harbour", "old school")


def splits() -> Splits:
    """`train`, `dev` and `test`, with no input in two of them."""
    examples = [
        Example(
            as_input(f"{day}: {event}, {place}", {}),
            (f"The {event} is on {day} at the {place}.", f"On {day} there is a {event} at the {place}."),
        )
        for event, day, place in Random(0).sample(list(product(_EVENTS, _DAYS, _PLACES)), 84)
    ]
    return {"train": examples[:60], "dev": examples[60:72], "test": examples[72:]}
