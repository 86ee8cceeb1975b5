"""Which ratings count: one answer to each question, from the chosen study, raters and systems."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from nlgbench import BenchError, unknown
from nlgbench_leaderboard.human.ratings import Rating, rater_name

log = logging.getLogger("nlgbench")


@dataclass(frozen=True)
class Selection:
    """A part of the ratings. `study` may also be an imported file's name. `without` names systems."""

    study: str | None = None
    without: Sequence[str] = ()
    without_raters: Sequence[str] = ()

    def check(self, ratings: Sequence[Rating]) -> None:
        self.check_names(ratings)
        if ratings and not self.apply(ratings):
            raise BenchError("no rating is left. Leave out fewer systems or raters.")

    def check_names(self, ratings: Sequence[Rating]) -> None:
        """Refuse a name that no rating has, which would change nothing in silence."""
        for kind, asked, known in (
            ("rated study", [self.study] if self.study else [], {rating.batch for rating in ratings}),
            ("rated system", self.without, {rating.system for rating in ratings}),
            ("rater", map(rater_name, self.without_raters), {rating.rater for rating in ratings}),
        ):
            for name in set(asked) - known:
                raise unknown(kind, name, known)

    def apply(self, ratings: Sequence[Rating]) -> list[Rating]:
        """Magnitudes are relative to their screen, so a screen that shows a system in `without` goes as a whole."""
        raters = set(map(rater_name, self.without_raters))
        screens = {r.comparison for r in ratings if r.system in self.without and r.scale == "magnitude"}
        return [
            r
            for r in ratings
            if self.study in (None, r.batch)
            and r.rater not in raters
            and r.system not in self.without
            and r.comparison not in screens
        ]


def with_raters(ratings: Iterable[Rating], stand_in: str | None) -> list[Rating]:
    """Name the rater of ratings that have none. An output's second such rating is by `NAME #2`, so that both count."""
    name, seen = rater_name(stand_in or ""), Counter[tuple]()
    named = []
    for rating in ratings:
        if not rating.rater:
            seen[rating.question] += 1
            count = seen[rating.question]
            rating = rating._replace(rater=name if count == 1 else f"{name} #{count}")
        named.append(rating)
    return named


def last_answers(ratings: Sequence[Rating]) -> list[Rating]:
    """A rater's second answer to a question replaces the first, with a warning where they differ."""
    last = {rating.question: rating for rating in ratings}
    if replaced := [rating for rating in ratings if rating.value != last[rating.question].value]:
        log.warning(
            'warning: "%s" rated an output of %s more than once, and only the last answer counts (replaced: %d). '
            "If several people share a name, give each their own, or leave the name out and use --rater.",
            *(replaced[0].rater, replaced[0].system, len(replaced)),
        )
    return list(last.values())
