"""A study: which outputs are shown together, and in what order each rater meets them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from math import ceil
from secrets import token_hex, token_urlsafe
from typing import TYPE_CHECKING

from nlgbench import BenchError, item_seed, unknown
from nlgbench_leaderboard.human.presentation import Presenter
from nlgbench_leaderboard.human.ratings import LIKERT_POINTS, QUESTIONS, Rating, Scale, as_read

if TYPE_CHECKING:
    from nlgbench import Items

SIDE_BY_SIDE = 5
#: Screens are shuffled within blocks of this many items, so raters who stop early have whole items in common.
BLOCK = 10
MAGNITUDE_RULE = "Give the first text 100 and the others in proportion: 200 is twice as good, 50 half as good."
DEFAULT_ITEMS = 60
#: For each scale that a study can have.
DEFAULT_CRITERIA: dict[Scale, Sequence[str]] = {"likert": ("naturalness", "informativeness"), "magnitude": ("quality",)}


@dataclass(frozen=True)
class Design:
    """What the user asked for. Whatever is left out has its default, or the value that the study began with."""

    scale: str | None = None
    test_set: str | None = None
    items: int | None = None
    systems: Sequence[str] = ()
    criteria: Sequence[str] = ()
    seed: int | None = None
    #: Show the outputs as they are, with their own capitals and spacing.
    verbatim: bool | None = None


@dataclass(frozen=True)
class Screen:
    """What a rater sees at once. `systems` and `outputs` never leave the workspace.

    Attributes:
        input, fields: the input as the task shows it, on one line and under its labels.
        systems: those that wrote each text.
        outputs: for each system, what it wrote, where that is not the text that is shown.
    """

    id: str
    block: int
    item: str
    input: str
    fields: Mapping[str, str]
    texts: Sequence[str]
    systems: Sequence[Sequence[str]]
    outputs: Mapping[str, str] = field(default_factory=dict)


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
    verbatim: bool = True
    #: What raters are told about the texts' form.
    notice: str = ""
    #: Where it was last served. The port is a part of the raters' address.
    port: int | None = None

    @property
    def shows_input(self) -> bool:
        """Naturalness alone is judged without the input, so that content cannot sway it."""
        return list(self.criteria) != ["naturalness"]

    @property
    def summary(self) -> str:
        size = f"screens: {len(self.screens):,}, systems: {len(self.systems)}"
        return f"asks about {' and '.join(self.criteria)} ({size})"

    @property
    def instructions(self) -> str:
        """For raters who get a sheet, which has no place for them."""
        how = f"Rate from 1 (worst) to {LIKERT_POINTS} (best)." if self.scale == "likert" else MAGNITUDE_RULE
        questions = [f"{name}: {question}" for name, question in self.criteria.items()]
        return "\n".join(f"  {line}" for line in (*questions, how, self.notice) if line)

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
                output = screen.outputs.get(system, text)
                yield Rating(self.scale, criterion, rater, comparison, system, screen.item, output, value, self.name)

    def difference(self, design: Design) -> str | None:
        """The first option in which the design differs from this study, with the study's value; None if it fits."""
        asked = {**vars(design), "systems": sorted(set(design.systems)) or None, "criteria": None}
        criteria = dict(map(_name_and_question, design.criteria))
        if criteria and {name: criteria[name] or self.criteria.get(name) for name in criteria} != self.criteria:
            return f"--criterion ({', '.join(self.criteria)})"
        for key, value in asked.items():
            if value is not None and value != (own := getattr(self, key)):
                return f"--system ({', '.join(own)})" if key == "systems" else f"--{key.replace('_', '-')} ({own})"
        return None


def plan(name: str, design: Design, items: Items, ranked: Sequence[str]) -> Study:
    """Draw the items, and lay their outputs out on screens."""
    scale, test_set = design.scale or "likert", design.test_set or "test"
    if scale not in DEFAULT_CRITERIA:
        raise unknown("scale for a study", scale, DEFAULT_CRITERIA)
    count, seed = DEFAULT_ITEMS if design.items is None else design.items, design.seed or 0
    if count < 1:
        raise BenchError(f"--items is {count}, but must be 1 or more.")
    systems = sorted(set(design.systems) or set(ranked) & set(items.outputs))
    for system in set(systems) - set(items.outputs):
        raise unknown("system with outputs on this board", system, items.outputs)
    if len(systems) < (2 if scale == "magnitude" else 1):
        raise BenchError(f"the board on {test_set} has too few systems to rate. Run or submit more.")
    questions = {**QUESTIONS, **items.task.criteria}
    criteria = _questions(design.criteria or DEFAULT_CRITERIA[scale], questions)

    usable = [at for at in range(len(items.examples)) if all(items.outputs[s][at] is not None for s in systems)]
    drawn = sorted(usable, key=lambda at: item_seed(seed, items.examples[at].input.id))[:count]
    if not drawn:
        raise BenchError(f"no item of {test_set} has an output from each of these systems.")
    presenter = None if design.verbatim else Presenter(items)
    screens: list[Screen] = []
    for position, at in enumerate(drawn):
        outputs = {system: as_read(items.outputs[system][at]) for system in systems}
        shown = dict(zip(systems, presenter.texts(at, systems), strict=True)) if presenter else outputs
        per_screen = SIDE_BY_SIDE if scale == "magnitude" else 1
        input = items.examples[at].input
        screens += _screens(input.id, items.task.display(input), outputs, shown, per_screen, position // BLOCK, seed)
    secret, notice = token_urlsafe(12), presenter.notice if presenter else ""
    return Study(name, scale, test_set, count, systems, criteria, seed, secret, screens, not presenter, notice)


def _screens(
    item: str,
    input: Sequence[tuple[str, str]],
    outputs: Mapping[str, str],
    shown: Mapping[str, str],
    per_screen: int,
    block: int,
    seed: int,
) -> Iterator[Screen]:
    """One item's screens, evenly filled. A text that several systems wrote is rated once."""
    fields = {label: "\n".join(text for own, text in input if own == label) for label, _ in input}
    line = " | ".join(f"{label}: {text}" if len(fields) > 1 else text for label, text in input)
    texts = sorted(set(shown.values()), key=lambda text: item_seed(seed, item + text))
    count = ceil(len(texts) / per_screen)
    for part in (texts[first::count] for first in range(count)):
        writers = [[system for system in shown if shown[system] == text] for text in part]
        changed = {
            system: output for system, output in outputs.items() if output != shown[system] and shown[system] in part
        }
        # The letter keeps a spreadsheet from reading the id as a number.
        yield Screen(f"s{token_hex(6)}", block, item, line, fields, part, writers, changed)


def _name_and_question(criterion: str) -> tuple[str, str]:
    name, _, question = criterion.partition("=")
    return name.strip().lower(), question.strip()


def _questions(criteria: Sequence[str], known: Mapping[str, str]) -> dict[str, str]:
    questions = {}
    for criterion in criteria:
        name, question = _name_and_question(criterion)
        if not name.isalpha() or name in ("screen", "rater", "input", "text") or not (question or name in known):
            raise BenchError(
                f'"{criterion}" is not a criterion. Choose from {", ".join(known)}, '
                'or give a word of your own and its question: --criterion "brevity=Is the text concise?"'
            )
        questions[name] = question or known[name]
    return questions
