"""A tiny synthetic set of facts about people, for `bench check`."""

from random import Random

from nlgbench import Example
from nlgbench_tasks.webnlg.triples import as_input

_FIRST_NAMES = ("Ada", "Bruno", "Chidi", "Dara", "Emil", "Farah", "Goran", "Hana", "Ivo", "Jun")
_SURNAMES = ("Abara", "Belmonte", "Castell", "Dunmore", "Eklund", "Farrow", "Galvez", "Holt", "Imber")
#: Each property's values, and two ways to say it.
_PROPERTIES = {
    "birthPlace": (("Lisbon", "Oslo", "Quito", "Accra"), ("was born in {}", "comes from {}")),
    "occupation": (("pilot", "chemist", "painter"), ("is a {}", "works as a {}")),
    "birthYear": (("1931", "1958", "1974"), ("was born in {}", "has lived since {}")),
}


def splits() -> dict[str, list[Example]]:
    """`train`, `dev` and `test`, with no person in two of them."""
    random = Random(0)
    people = random.sample([f"{first} {last}" for first in _FIRST_NAMES for last in _SURNAMES], 84)
    examples = [_example(f"Id{number}", person, random) for number, person in enumerate(people, 1)]
    return {"train": examples[:60], "dev": examples[60:72], "test": examples[72:]}


def _example(id: str, person: str, random: Random) -> Example:
    chosen = random.sample(list(_PROPERTIES), random.randint(1, 3))
    facts = {name: random.choice(_PROPERTIES[name][0]) for name in chosen}
    references = tuple(
        f"{person} {' and '.join(_PROPERTIES[name][1][way].format(value) for name, value in facts.items())}."
        for way in (0, 1)
    )
    triples = [f"{person.replace(' ', '_')} | {name} | {value}" for name, value in facts.items()]
    return Example(as_input(id, triples, "Person"), references)
