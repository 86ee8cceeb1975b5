"""The learnt policy: what it sees of a state, and greedy generation. A state is a meaning and `actions[:step]`."""

import numpy as np

from nlgbench import compiled
from nlgbench_plugins.lols.arow import Choice, predict
from nlgbench_plugins.lols.lexicon import CONTENT, END, LONGEST_SPAN, Floats, Integers, Tables

_MIX = 0x2545F4914F6CDD1D


def new_choice(tables: Tables) -> Choice:
    classifiers, labels = tables.actions.shape
    return Choice(np.zeros(32 + 3 * classifiers, np.int64), np.zeros(labels, np.int64), np.zeros(labels, np.float32))


@compiled()
def mix(a: int, b: int) -> int:
    """One number for a pair. Nested, it hashes a tuple."""
    mixed = (a * 1_000_003 + b + 1) * _MIX
    return mixed ^ (mixed >> 29)


@compiled()
def count_slots(meaning: Integers) -> int:
    slots = 0
    for attribute in range(len(meaning)):
        slots += meaning[attribute] != 0
    return slots


@compiled()
def current_span(actions: Integers, slots: int, step: int) -> tuple[int, int]:
    """The place in the plan of the attribute in hand, and where its words start."""
    place, start = 0, slots
    for at in range(slots, step):
        if actions[at] == END:
            place, start = place + 1, at + 1
    return place, start


@compiled()
def expresses(phrases: Integers, value: int, actions: Integers, start: int, end: int) -> bool:
    """Whether `actions[start:end]` hold one of the value's phrases. A value with none cannot be missed."""
    for phrase in range(phrases.shape[1]):
        if phrases[value, phrase, 0] == END:
            break
        for at in range(start, end):
            length = 0
            while at + length < end and actions[at + length] == phrases[value, phrase, length]:
                length += 1
            if phrases[value, phrase, length] == END:
                return True
    return phrases[value, 0, 0] == END


@compiled()
def _see_content(meaning: Integers, actions: Integers, step: int, choice: Choice) -> int:
    rows, own, _ = choice
    for attribute in range(1, len(meaning)):
        own[attribute - 1] = 0 if meaning[attribute] else -1
    attributes = values = 0
    for back in range(5):
        last = actions[step - 1 - back] if back < step else 0
        attributes, values = mix(attributes, last), mix(values, meaning[last])
        rows[2 * back], rows[2 * back + 1] = attributes, values
    for at in range(step):
        own[actions[at] - 1] = -1
    pending = 0
    for attribute in range(1, len(meaning)):
        waits = own[attribute - 1] + 1
        pending = mix(pending, waits)
        rows[12 + 2 * attribute] = mix(meaning[attribute], waits)
        rows[13 + 2 * attribute] = mix(rows[0], 2 * meaning[attribute] + waits)
    rows[10], rows[11], rows[12], rows[13] = 0, step, pending, mix(pending, rows[0])
    return 12 + 2 * len(meaning)


@compiled()
def _see_words(tables: Tables, meaning: Integers, actions: Integers, step: int, choice: Choice) -> tuple[int, int]:
    rows, own, _ = choice
    slots, full_stop = count_slots(meaning), len(meaning)
    place, start = 0, slots  # the current attribute's place in the plan, and where its words start
    word1 = word2 = word3 = span = opening = in_sentence = 0
    for at in range(slots, step):
        if actions[at] == END:
            place, start, span = place + 1, at + 1, 0
            in_sentence += word1 != full_stop
            continue
        if word1 == 0 or word1 == full_stop:
            opening, in_sentence = actions[at], 0
        word1, word2, word3, span = actions[at], word1, word2, mix(span, actions[at])
    attribute = actions[place]
    value = meaning[attribute]
    said = expresses(tables.phrases, value, actions, start, step)

    # A label's own feature: it is new, was used before, was used in this span, or would repeat a pair of words.
    for label in range(tables.sizes[attribute]):
        own[label] = -1 if tables.banned[value, label] or step - start >= LONGEST_SPAN else 0
    own[END] = 0 if step > start else -1
    last = last_but_one = 0
    for at in range(slots, step):
        label = tables.labels[attribute, actions[at]]
        if label > END and own[label] >= 0:
            own[label] = max(own[label], 3 if last == word1 else 2 if at >= start else 1)
            if at > start + 1 and last == word1 and last_but_one == word2:
                own[label] = -1  # three words again in one span: a greedy policy would loop
        if actions[at] != END:
            last, last_but_one = actions[at], last

    before1, before2 = actions[place - 1] if place > 0 else 0, actions[place - 2] if place > 1 else 0
    after1, after2 = actions[place + 1] if place + 1 < slots else 0, actions[place + 2] if place + 2 < slots else 0
    stage = 2 if step == start else int(said)
    one = mix(stage, word1)
    two = mix(one, word2)
    three = mix(two, word3)
    features = 0
    for context, detail in (
        (stage, 0), (stage, value), (stage, before1), (stage, after1),
        (one, 0), (one, value), (one, before1), (one, after1),
        (one, meaning[before1]), (one, meaning[after1]), (one, mix(before1, before2)), (one, mix(after1, after2)),
        (one, mix(before1, after1)), (one, mix(opening, in_sentence)), (one, mix(slots - place, in_sentence)),
        (two, 0), (two, value), (two, before1), (two, after1), (three, 0), (three, value),
        (span, value), (span, mix(before1, value)), (span, after1),
    ):  # fmt: skip
        rows[features] = mix(context, detail)
        features += 1
    present = 0
    for other in range(1, len(meaning)):
        status = 0  # absent, mentioned or pending
        for at in range(slots):
            status += (actions[at] == other) * (1 if at < place else 2)
        present = mix(present, int(status != 0))
        rows[features], rows[features + 1] = mix(one, status), mix(one, meaning[other])
        rows[features + 2] = mix(mix(stage, value), meaning[other])
        features += 3
    rows[features] = mix(one, present)
    features += 1
    return attribute, features


@compiled()
def decide(
    tables: Tables, weights: Floats, meaning: Integers, actions: Integers, step: int, choice: Choice
) -> tuple[int, int, int]:
    """Score every action in a state. Gives the classifier, its number of features, and its best label."""
    if step < count_slots(meaning):
        classifier, features = CONTENT, _see_content(meaning, actions, step, choice)
    else:
        classifier, features = _see_words(tables, meaning, actions, step, choice)
    mask = len(weights) - tables.actions.shape[1] - 1  # a power of two, and room for the last row
    for feature in range(features):
        choice.rows[feature] = mix(mix(classifier, feature), choice.rows[feature]) & mask
    for label in range(tables.sizes[classifier]):
        if choice.own[label] >= 0:
            choice.own[label] = (4 * classifier + choice.own[label]) * tables.actions.shape[1] & mask
    return classifier, features, predict(weights, choice, features, tables.sizes[classifier])


@compiled()
def complete(tables: Tables, weights: Floats, meaning: Integers, actions: Integers, step: int, choice: Choice) -> int:
    """Take the best action from `step` on, until the last attribute ends. Gives the sequence's length."""
    unfinished = count_slots(meaning)
    for at in range(step):
        unfinished -= actions[at] == END
    while unfinished:
        classifier, _, label = decide(tables, weights, meaning, actions, step, choice)
        actions[step] = tables.actions[classifier, label]
        unfinished -= actions[step] == END
        step += 1
    return step
