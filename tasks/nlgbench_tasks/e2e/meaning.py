"""Meaning representations, such as `name[Aromi], food[Chinese]`."""

import re
from collections.abc import Mapping

from nlgbench import BenchError, Input

#: Each slot in words, in the order in which the dataset lists them.
LABELS = {
    "name": "Name",
    "eatType": "Kind of place",
    "food": "Food",
    "priceRange": "Price range",
    "customer rating": "Customer rating",
    "area": "Area",
    "familyFriendly": "Family friendly",
    "near": "Near",
}
SLOTS = tuple(LABELS)

_PAIR = re.compile(r"([^\[\],]+)\[([^\[\]]*)\]\s*(?:,|$)")
_BY_LETTERS = {slot.lower().replace(" ", ""): slot for slot in SLOTS}


def parse(mr: str) -> dict[str, str]:
    """The slots and their values. The dataset's own slots may be typed in any case, with or without spaces."""
    pairs = _PAIR.findall(mr)
    if not pairs or _PAIR.sub("", mr).strip():
        raise BenchError(f'"{mr}" is not a meaning representation.\nWrite one as: name[Aromi], food[Chinese]')
    slots: dict[str, str] = {}
    for typed, value in pairs:
        slot = _BY_LETTERS.get(re.sub(r"[\s_]", "", typed).lower(), typed.strip())
        if slot in slots or not slot or not value.strip():
            raise BenchError(f'"{mr}" must give the slot "{slot}" exactly one value.')
        slots[slot] = " ".join(value.split())
    return slots


def write(slots: Mapping[str, str]) -> str:
    return ", ".join(f"{slot}[{value}]" for slot, value in slots.items())


def as_input(mr: str) -> Input:
    """A meaning representation is its own id, so that outputs made elsewhere can be matched by it."""
    return Input(id=mr, text=mr, fields=parse(mr))
