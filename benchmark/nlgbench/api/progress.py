"""How long work reports on itself."""

import math
from typing import Any

from nlgbench.api.errors import BenchError


class Progress:
    """The `progress` argument of hooks. This base class shows nothing, so it also serves in tests."""

    def __init__(self) -> None:
        self.curves: dict[str, list[dict[str, float]]] = {}
        self.facts: dict[str, Any] = {}
        self.tallies: dict[str, int] = {}

    def __call__(self, done: float, total: float | None = None, stage: str = "") -> None:
        """Say how far the work is. It is cheap enough to call at every step."""

    def record(self, curve: str, /, **point: float) -> None:
        """Add a point to a curve that is kept with the run: `record("loss", epoch=3, train=4.1, dev=4.3)`.

        The first value is the position on the curve. A point at the same position is replaced, so a resumed run may
        record one again. A value that is not finite ends the run as a failure.
        """
        if not point:
            raise BenchError(f'progress.record("{curve}") needs a position and a value, such as epoch=3, train=4.1')
        values = {name: float(value) for name, value in point.items()}
        if not all(map(math.isfinite, values.values())):
            shown = ", ".join(f"{name} {value:g}" for name, value in values.items())
            raise FloatingPointError(f"the {curve} is not finite ({shown}); try a lower learning rate")
        axis, position = next(iter(values.items()))
        self.curves[curve] = [*(p for p in self.curves.get(curve, []) if p.get(axis) != position), values]

    def note(self, **facts: Any) -> None:
        """Keep facts with the run, such as `parameters` and `precision`. Values are what JSON can hold."""
        if "parameters" in facts and not _is_count(facts["parameters"]):
            raise BenchError(f"progress.note: parameters must be a number of weights, not {facts['parameters']!r}")
        self.facts.update(facts)

    def tally(self, what: str, count: int = 1) -> None:
        """Count something that readers of the row should know of: `tally("answers cut off at max_tokens", 3)`."""
        if count:
            self.tallies[what] = self.tallies.get(what, 0) + int(count)


def _is_count(value: Any) -> bool:
    try:
        return bool(0 <= value < math.inf)
    except TypeError:
        return False
