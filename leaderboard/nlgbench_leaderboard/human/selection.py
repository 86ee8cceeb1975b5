"""Which ratings count: those of the chosen study, raters and systems."""

from collections.abc import Sequence
from dataclasses import dataclass

from nlgbench import BenchError, unknown
from nlgbench_leaderboard.human.ratings import Rating, rater_name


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
