"""A rating, and the scales."""

import re
from typing import Literal, NamedTuple, get_args
from unicodedata import normalize

from nlgbench import BenchError

#: `direct` is direct assessment: each text on its own, from 0 to 100.
Scale = Literal["likert", "magnitude", "direct"]
SCALES: tuple[Scale, ...] = get_args(Scale)
LIKERT_POINTS = 6

#: The criteria that need no definition from the user.
QUESTIONS = {
    "naturalness": "How grammatical and fluent is the text? Could a native speaker have written it?",
    "informativeness": "Does the text give all the information in the input?",
    "quality": "How good is the text overall, in grammar, fluency and faithfulness to the input?",
}


class Rating(NamedTuple):
    """One person's number for one system's output.

    Attributes:
        screen: what a rater judged together. Ratings are compared only within one rater's screen.
        item: the input's id.
        text: the output that was rated; None where a file does not say.
        batch: the study or file that it came in.
    """

    scale: Scale
    criterion: str
    rater: str
    screen: str
    system: str
    item: str
    text: str | None
    value: float
    batch: str

    @property
    def comparison(self) -> tuple[str, ...]:
        """What the ratings that can be compared with each other have in common."""
        return self.scale, self.criterion, self.rater, self.screen

    @property
    def question(self) -> tuple[str | None, ...]:
        """Who was asked what. A second answer to one question replaces the first."""
        return *self.comparison, self.system, self.item, self.text


def checked(value: float, scale: Scale, place: str, points: int = LIKERT_POINTS) -> float:
    """The value, if the scale has it."""
    if scale == "likert" and value not in range(1, points + 1):
        raise BenchError(f"{place}: the rating {value:g} is not a whole number from 1 to {points}.")
    if scale == "direct" and not 0 <= value <= 100:
        raise BenchError(f"{place}: the rating {value:g} is not from 0 to 100.")
    if scale == "magnitude" and not 0 < value < float("inf"):
        raise BenchError(f"{place}: the magnitude {value:g} is not a number above 0. Give the worst text a small one.")
    return value


def maybe_thousands(text: str) -> bool:
    """Magnitudes reach the thousands, and `1.200` and `1,200` each mean 1200 to some people and 1.2 to others."""
    return bool(re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", text))


def rater_name(name: str) -> str:
    """A rater who comes back as `Ann ` is `ann`."""
    return as_read(name.casefold())


def as_read(text: str | None) -> str:
    """A text as a reader takes it. Spacing could give a system away, and spreadsheets change it."""
    return " ".join(normalize("NFC", text or "").split())
