"""The baseline of E2E and WebNLG: fixed sentences with the values filled in."""

from collections.abc import Mapping, Sequence

from nlgbench import Input, System, Task, hookimpl


@hookimpl
def system() -> System:
    description = "Fixed sentences with the input's values filled in, and no training"
    return System(name="template", tasks=["e2e", "webnlg"], description=description, placeholders=False)


@hookimpl
def generate(inputs: Sequence[Input], task: Task) -> list[str]:
    return [state(input.fields["facts"]) if task.name == "webnlg" else describe(input.fields) for input in inputs]


def state(facts: Sequence[Sequence[str]]) -> str:
    """A sentence for each of WebNLG's facts."""
    return " ".join(
        f"{subject} {property} {value}."
        if property.startswith(("is ", "has ", "was "))
        else f"The {property} of {subject} is {value}."
        for subject, property, value in facts
    )


def describe(meaning: Mapping[str, str]) -> str:
    """What the place is and serves, then its rating, then where it is. Every slot is said once."""
    slots = dict(meaning)  # each is taken out as it is said
    kind = slots.pop("eatType", "place")
    family = slots.pop("familyFriendly", None)
    if family == "yes":
        kind = f"family-friendly {kind}"
    opening = f"{slots.pop('name', 'This')} is {_with_article(kind)}"
    if food := slots.pop("food", None):
        opening += f" that serves {food.lower() if food.endswith(' food') else food + ' food'}"
    if price := slots.pop("priceRange", None):
        opening += f" in the {price} price range" if price.isalpha() else f" with a price range of {price}"
    sentences = [opening]
    if rating := slots.pop("customer rating", None):
        rated = f"{_with_article(rating)} customer rating" if rating.isalpha() else f"a customer rating of {rating}"
        sentences.append(f"It has {rated}")
    where = []
    if area := slots.pop("area", None):
        where.append("in the riverside area" if area == "riverside" else f"in the {area}")
    if near := slots.pop("near", None):
        where.append(f"near {near}")
    if where:
        sentences.append(f"It is located {' '.join(where)}")
    if family == "no":
        sentences.append("It is not family-friendly")
    sentences += [f"Its {slot} is {value}" for slot, value in slots.items()]
    return " ".join(f"{sentence}." for sentence in sentences)


def _with_article(words: str) -> str:
    return f"{'an' if words[0].lower() in 'aeiou' else 'a'} {words}"
