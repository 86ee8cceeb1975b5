"""A study: which outputs are shown together, and in what order each rater meets them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from secrets import token_hex, token_urlsafe
from typing import TYPE_CHECKING

from nlgbench import BenchError, item_seed, unknown
from nlgbench_leaderboard.human.ratings import QUESTIONS, SCALES, Rating, Scale, as_read

if TYPE_CHECKING:
    from nlgbench import Board, Items

SIDE_BY_SIDE = 5
#: Screens are shuffled within blocks of this many items, so raters who stop early have whole items in common.
BLOCK = 10
DEFAULT_ITEMS = 60
DEFAULT_CRITERIA = {"likert": ("naturalness", "informativeness"), "magnitude": ("quality",)}


@dataclass(frozen=True)
class Design:
    """What the user asked for. Whatever is left out has its default, or the value that the study began with."""

    scale: str | None = None
    test_set: str | None = None
    items: int | None = None
    systems: Sequence[str] = ()
    criteria: Sequence[str] = ()
    seed: int | None = None


@dataclass(frozen=True)
class Screen:
    """What a rater sees at once. `systems` names those that wrote each text, and never leaves the workspace."""

    id: str
    block: int
    item: str
    input: str
    fields: Mapping[str, str]
    texts: Sequence[str]
    systems: Sequence[Sequence[str]]


@dataclass(frozen=True)
class Study:
    name: str
    scale: Scale
    test_set: str
    items: int
    systems: Sequence[str]
    #: For each criterion, its question.
    criteria: Mapping[str, str]
    seed: int
    #: The part of the page's address that other users of the machine cannot guess.
    secret: str
    screens: Sequence[Screen]

    @property
    def shows_input(self) -> bool:
        """Naturalness alone is judged without the input, so that content cannot sway it."""
        return list(self.criteria) != ["naturalness"]

    @property
    def summary(self) -> str:
        size = f"screens: {len(self.screens):,}, systems: {len(self.systems)}"
        return f'The study "{self.name}" asks about {" and ".join(self.criteria)} ({size}).'

    def order(self, rater: str) -> list[Screen]:
        return sorted(self.screens, key=lambda screen: (screen.block, item_seed(self.seed, rater + screen.id)))

    def places(self, rater: str, screen: Screen) -> list[int]:
        """The order in which this rater sees the screen's texts."""
        return sorted(range(len(screen.texts)), key=lambda at: item_seed(self.seed, f"{rater}{screen.id}{at}"))

    def comparison(self, screen: Screen) -> str:
        """`Rating.screen`: Likert ratings compare across all of an item's screens, magnitudes only within one."""
        return f"{self.name}:{as_read(screen.item) if self.scale == 'likert' else screen.id}"

    def ratings(self, rater: str, screen: Screen, criterion: str, values: Sequence[float]) -> Iterator[Rating]:
        """A value for each of the screen's texts, as ratings of every system that wrote it."""
        comparison = self.comparison(screen)
        for text, systems, value in zip(screen.texts, screen.systems, values, strict=True):
            for system in systems:
                yield Rating(self.scale, criterion, rater, comparison, system, screen.item, text, value, self.name)

    def check(self, design: Design) -> None:
        """Refuse a design that is not this study's."""
        asked = {
            **vars(design),
            "systems": sorted(set(design.systems)) or None,
            "criteria": _questions(design.criteria) or None,
        }
        for key, value in asked.items():
            if value is not None and value != getattr(self, key):
                began = getattr(self, key)
                shown = ", ".join(began) if key in ("systems", "criteria") else began
                raise BenchError(
                    f'the study "{self.name}" began with other {key.replace("_", " ")} settings ({shown}).\n'
                    "Leave that option out to go on with it, or start another with --study NAME."
                )


def plan(name: str, design: Design, board: Board, items: Items) -> Study:
    """Draw the items, and lay their outputs out on screens. A text that several systems wrote is rated once."""
    scale = design.scale or "likert"
    if scale not in SCALES:
        raise unknown("scale", scale, SCALES)
    count, seed = DEFAULT_ITEMS if design.items is None else design.items, design.seed or 0
    if count < 1:
        raise BenchError(f"--items is {count}, but must be 1 or more.")
    systems = sorted(set(design.systems or (entrant.name for entrant in board.ranked)))
    for system in set(systems) - set(items.outputs):
        raise unknown("system with outputs on this board", system, items.outputs)
    if len(systems) < (2 if scale == "magnitude" else 1):
        raise BenchError(f"{board.dataset}/{board.test_set} has too few systems to rate. Run or submit more.")

    usable = [at for at in range(len(items.examples)) if all(items.outputs[s][at] is not None for s in systems)]
    drawn = sorted(usable, key=lambda at: item_seed(seed, items.examples[at].input.id))[:count]
    screens = []
    for position, at in enumerate(drawn):
        input = items.examples[at].input
        writers: dict[str, list[str]] = {}
        for system in systems:
            writers.setdefault(as_read(items.outputs[system][at]), []).append(system)
        texts = sorted(writers, key=lambda text: item_seed(seed, input.id + text))
        parts = len(texts) if scale == "likert" else -(-len(texts) // SIDE_BY_SIDE)
        fields = {key: str(value) for key, value in input.fields.items()} or {"input": input.text}
        for part in (texts[first::parts] for first in range(parts)):
            # The letter keeps a spreadsheet from reading the id as a number.
            id = f"s{token_hex(6)}"
            screens.append(
                Screen(id, position // BLOCK, input.id, input.text, fields, part, [writers[t] for t in part])
            )
    if not screens:
        raise BenchError(f"no item of {board.dataset}/{board.test_set} has an output from each of these systems.")
    criteria = _questions(design.criteria or DEFAULT_CRITERIA[scale])
    return Study(name, scale, board.test_set, count, systems, criteria, seed, token_urlsafe(12), screens)


def _questions(criteria: Sequence[str]) -> dict[str, str]:
    questions = {}
    for criterion in criteria:
        name, _, question = (part.strip() for part in criterion.partition("="))
        name = name.lower()
        if not name.isalpha() or name in ("screen", "rater", "input", "text") or not (question or name in QUESTIONS):
            raise BenchError(
                f'"{criterion}" is no criterion. Choose from {", ".join(QUESTIONS)}, '
                'or give a word of your own and its question: --criterion "brevity=Is the text concise?"'
            )
        questions[name] = question or QUESTIONS[name]
    return questions
