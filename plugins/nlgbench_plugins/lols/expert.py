"""The expert policy (§3.1): from any state, the way to finish with a reference's words that has the lowest loss."""

from nlgbench import compiled
from nlgbench_plugins.lols.corpus import Instance, References
from nlgbench_plugins.lols.lexicon import END, LONGEST_SPAN, Integers, Tables
from nlgbench_plugins.lols.loss import Target, loss
from nlgbench_plugins.lols.policy import count_slots, current_span


@compiled()
def finish(
    tables: Tables, references: References, instance: Instance, target: Target, actions: Integers, step: int
) -> tuple[float, int]:
    """The lowest loss that the expert reaches from a state, and its first action. Overwrites `actions[step:]`.

    For each reference it tries that one's order for the attributes still to be placed, and its spans for those to come.
    The span in hand either ends now, or goes on as the reference's does after the same two words. Were any suffix
    allowed, every word would look good for what the expert could add after it, and the policy would learn to ramble.
    """
    meaning = instance.meaning
    slots = count_slots(meaning)
    place, start = current_span(actions, slots, step)
    if place == slots:
        return loss(tables, target, meaning, actions, step), END
    lowest, first = 2.0, END
    for index in range(instance.first, instance.last):
        spans = references.spans[index]
        _finish_plan(meaning, spans, actions, step, slots)
        suffix = spans[actions[place]]
        while True:
            last = step <= start or suffix == 0 or references.actions[suffix] == END
            if last or _follows(references.actions, spans[actions[place]], suffix, actions, start, step):
                length = max(step, slots)
                for later in range(place, slots):
                    source = suffix if later == place else spans[actions[later]]
                    room = length + LONGEST_SPAN - (length - start if later == place else 0)
                    while source and references.actions[source] != END and length < room:
                        actions[length] = references.actions[source]
                        length, source = length + 1, source + 1
                    actions[length] = END
                    length += 1
                reached = loss(tables, target, meaning, actions, length)
                if reached < lowest:
                    lowest, first = reached, actions[step]
            if last:
                break
            suffix += 1
    return lowest, first


@compiled()
def _finish_plan(meaning: Integers, spans: Integers, actions: Integers, step: int, slots: int) -> None:
    """Place the remaining attributes in the order of their spans, and last those that have none."""
    for place in range(step, slots):
        earliest = -1
        for attribute in range(1, len(meaning)):
            free = meaning[attribute] != 0
            for at in range(place):
                free &= actions[at] != attribute
            position = spans[attribute] or 1 << 62
            if free and (earliest < 0 or position < earliest):
                earliest, actions[place] = position, attribute


@compiled()
def _follows(reference: Integers, begin: int, suffix: int, actions: Integers, start: int, step: int) -> bool:
    """Whether a suffix of the span at `begin` comes after the same two words as `step` does in its own span."""
    for back in range(1, min(2, step - start) + 1):
        if suffix - back < begin or reference[suffix - back] != actions[step - back]:
            return False
    return True
