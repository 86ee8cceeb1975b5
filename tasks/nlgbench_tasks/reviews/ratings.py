"""From a rating as a table has it to a whole number of stars from 1 to 5."""

import math
import re
from collections import Counter
from functools import lru_cache

from nlgbench import BenchError
from nlgbench.tables import parse_number

RATINGS = (1, 2, 3, 4, 5)

_UNRATED = {"", "-", "na", "n/a", "#n/a", "nan", "none", "null"}
_STARS = re.compile(r"\s*stars?\b")
_FRACTION = re.compile(r"(.+?)\s*(?:/|(?:out )?of)\s*(.+)")
_GRADES = {
    letter + sign: stars
    for letter, stars in {"a": 5, "b": 4, "c": 3, "d": 2, "e": 1, "f": 1}.items()
    for sign in ("", "+", "-")
}
_ADVICE = (
    "Give their scale as --rating-scale LOW-HIGH, such as 0-4 or 1-10, or 0.5-5 for half stars. "
    "If another column holds the ratings, name it with --rating-column."
)


class Ratings:
    """Reads the cells of one column, and keeps count, so that the column can be judged as a whole."""

    def __init__(self, scale: str | None = None) -> None:
        self.scale = _parse_scale(scale) if scale else None
        self._cells: Counter[str] = Counter()

    def read(self, cell: str) -> int | None:
        """The cell's stars, or None where it has none."""
        self._cells[cell := cell[:40]] += 1
        return _stars(cell, self.scale)

    def check(self) -> None:
        """Refuse a column that is on another scale than the one that it was read on."""
        unread, rated = self._unread(), sum(n for cell, n in self._cells.items() if cell.lower() not in _UNRATED)
        if unread.total() > rated / 10:
            raise BenchError(f"{self._lost(unread)}. That is over a tenth of the {rated:,} rated reviews.\n{_ADVICE}")
        numbers = {parse_number(_without_unit(cell)) for cell in self._cells}
        if not self.scale and 0 in numbers and RATINGS[-1] not in numbers:
            raise BenchError(f"some ratings are 0 and none is 5, so they do not seem to go from 1 to 5.\n{_ADVICE}")

    def notes(self) -> list[str]:
        """What was converted, and what was left out."""
        converted = Counter(
            {
                f'"{cell}" to {stars}': count
                for cell, count in self._cells.items()
                if (stars := _stars(cell, self.scale)) and stars != parse_number(_without_unit(cell))
            }
        )
        notes = []
        if converted:
            notes.append(f"{converted.total():,} ratings were converted to whole stars, such as {_some(converted)}.")
        if unread := self._unread():
            notes.append(f"{self._lost(unread)}, so their reviews were dropped. {_ADVICE}")
        return notes

    def _unread(self) -> Counter[str]:
        lost = (cell for cell in self._cells if cell.lower() not in _UNRATED and not _stars(cell, self.scale))
        return Counter({f'"{cell}"': self._cells[cell] for cell in lost})

    def _lost(self, unread: Counter[str]) -> str:
        wanted = "numbers from {:g} to {:g}".format(*self.scale) if self.scale else "whole numbers from 1 to 5"
        return f"{unread.total():,} ratings, such as {_some(unread)}, are not {wanted} and state no scale of their own"


def _parse_scale(scale: str) -> tuple[float, float]:
    ends = re.fullmatch(r"(.+?)(?:\.\.|-|–|to)(.+)", scale)
    low, high = map(parse_number, ends.groups()) if ends else (None, None)
    if low is None or high is None or low >= high:
        raise BenchError(f'--rating-scale is "{scale}", but must be the lowest and the highest rating, such as 0-4.')
    return low, high


@lru_cache(maxsize=1000)
def _stars(cell: str, scale: tuple[float, float] | None) -> int | None:
    text = _without_unit(cell)
    if (number := parse_number(text)) is None:
        return _GRADES.get(text) or _from_fraction(text)
    if scale is None:
        return int(number) if number in RATINGS else None
    low, high = scale
    if not low <= number <= high:
        return None
    # On a scale that ends at 5, such as 0 to 5, the numbers are stars already.
    return _rounded(number if high == 5 and low >= 0 else 1 + 4 * (number - low) / (high - low))


def _from_fraction(text: str) -> int | None:
    """The stars of `7/10`, `3 out of 4`, `85%` or `★★★☆☆`."""
    if re.fullmatch("★*☆+|★{5}", text):
        text = f"{text.count('★')}/{len(text)}"
    parts = _FRACTION.fullmatch(text.replace("%", "/100"))
    points, most = map(parse_number, parts.groups()) if parts else (None, None)
    return _rounded(5 * points / most) if points is not None and most and 0 <= points <= most else None


def _rounded(stars: float) -> int:
    """Halves go up, whatever the last bit of the division, and nothing has under one star."""
    return max(1, math.floor(round(stars, 6) + 0.5))


def _without_unit(cell: str) -> str:
    return _STARS.sub("", cell.lower())


def _some(cells: Counter[str]) -> str:
    """The three commonest, in an order that does not depend on that of the rows."""
    return ", ".join(sorted(cells, key=lambda cell: (-cells[cell], cell))[:3])
