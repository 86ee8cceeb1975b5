"""The values that a search may try, and which to try next."""

import random
import re
from collections.abc import Iterable, Mapping, Sequence
from importlib.util import find_spec
from itertools import product
from math import prod
from typing import Any, NamedTuple

from nlgbench.api.errors import BenchError, unknown
from nlgbench.api.secrets import hidden
from nlgbench.api.settings import Setting
from nlgbench.discovery.declarations import Declaration
from nlgbench.parallel.machine import cores
from nlgbench.workspace.tuning import Trial

USUAL_TRIALS = 20
MOST_COMBINATIONS = 10_000
_NUMBER = r"\s*([-+]?(?:\d+(?:\.\d+)?|\.\d+)(?:e[-+]?\d+)?)\s*"


class Range(NamedTuple):
    """The ends are ints where the setting takes whole numbers. A factor of ten or more is searched in log scale."""

    low: float
    high: float

    @property
    def logarithmic(self) -> bool:
        return 0 < 10 * self.low <= self.high


class SearchSpace:
    def __init__(self, declaration: Declaration, space: Mapping[str, Any]) -> None:
        settings = {setting.name: setting for setting in declaration.settings}
        self.axes: dict[str, list[Any] | Range] = {}
        for key, values in space.items():
            if not (name := declaration.setting_called(key)):
                raise unknown(f"setting of {declaration.name} called", key, settings)
            self.axes[name] = _axis(settings[name], values)
        if not self.axes:
            raise BenchError(
                f"give settings to search, as KEY=A,B,C or KEY=LOW..HIGH. See: bench list {declaration.name}"
            )
        self.names = list(self.axes)
        self.has_range = any(isinstance(axis, Range) for axis in self.axes.values())
        if self.has_range and not find_spec("optuna"):
            raise BenchError(
                'a range needs Optuna. In a clone of nlgbench, run: pip install ".[tune]". Or list the values.'
            )

    def corner(self) -> dict[str, Any]:
        """One point of the space: each setting's first or lowest value."""
        return {name: axis[0] for name, axis in self.axes.items()}

    def holds(self, values: Mapping[str, Any]) -> bool:
        return all(
            isinstance(values[name], int | float) and axis.low <= values[name] <= axis.high
            if isinstance(axis, Range)
            else values[name] in axis
            for name, axis in self.axes.items()
        )

    def grid(self) -> list[dict[str, Any]]:
        if (size := prod(map(len, self.axes.values()))) > MOST_COMBINATIONS:
            raise BenchError(f"the grid has {size:,} combinations; the limit is {MOST_COMBINATIONS:,}. Use ranges.")
        return [dict(zip(self.names, values, strict=True)) for values in product(*self.axes.values())]

    def next_batch(
        self, done: Sequence[Trial], trials: int | None, sign: int, at_once: int | None
    ) -> list[dict[str, Any]]:
        """The values to try side by side; none once there are enough trials. `sign` is -1 where lower is better."""
        tried = [trial.values for trial in done]
        if self.has_range:
            wanted = min((trials or USUAL_TRIALS) - len(done), at_once or min(cores(), 8))
            return self._suggested(done, sign, wanted) if wanted > 0 else []
        grid = self.grid()
        if trials and trials < len(grid):
            random.Random(0).shuffle(grid)
        return [values for values in grid if values not in tried][: max(0, (trials or len(grid)) - len(done))]

    def _suggested(self, done: Sequence[Trial], sign: int, wanted: int) -> list[dict[str, Any]]:
        import optuna
        from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

        optuna.logging.set_verbosity(optuna.logging.ERROR)
        lists = {name: axis for name, axis in self.axes.items() if not isinstance(axis, Range)}
        space: dict[str, Any] = {name: CategoricalDistribution(range(len(axis))) for name, axis in lists.items()}
        for name, axis in self.axes.items():
            if isinstance(axis, Range):
                kind: Any = IntDistribution if isinstance(axis.low, int) else FloatDistribution
                space[name] = kind(axis.low, axis.high, log=axis.logarithmic)
        # The study is made again from the stored trials each time, so that a resumed search goes on as an unbroken one.
        study = optuna.create_study(
            direction="maximize", sampler=optuna.samplers.TPESampler(seed=len(done), n_startup_trials=6)
        )
        for trial in sorted(done, key=lambda trial: repr(trial.values)):
            if trial.score is not None:
                params = {k: lists[k].index(v) if k in lists else v for k, v in trial.values.items()}
                study.add_trial(optuna.trial.create_trial(params=params, distributions=space, value=sign * trial.score))
        batch: list[dict[str, Any]] = []
        for _ in range(50 * wanted):  # a small range of whole numbers runs out
            asked = study.ask(space).params
            values = {k: lists[k][asked[k]] if k in lists else self._rounded(k, asked[k]) for k in self.names}
            if values not in batch and all(values != trial.values for trial in done):
                batch.append(values)
            if len(batch) == wanted:
                break
        return batch

    def _rounded(self, name: str, value: float) -> float:
        low, high = self.axes[name]
        return value if isinstance(value, int) else min(max(float(f"{value:.3g}"), low), high)


def _axis(setting: Setting, values: Any) -> list[Any] | Range:
    if isinstance(values, str) and (ends := re.fullmatch(rf"{_NUMBER}\.\.{_NUMBER}", values, re.IGNORECASE)):
        low, high = map(setting.parse, ends.groups())
        if not (isinstance(low, int | float) and isinstance(high, int | float) and low < high):
            raise BenchError(
                f"{setting.name}={values} is no range. It takes a setting that is a number, and LOW..HIGH."
            )
        return Range(low, high) if type(low) is type(high) else Range(float(low), float(high))
    if isinstance(values, str):
        values = values.split(",")
    parsed: list[Any] = []
    for value in map(setting.parse, values if isinstance(values, Iterable) else [values]):
        if hidden(value, secret=setting.secret) != value:
            raise BenchError(f"{setting.name} holds a secret, which cannot be searched. Give it with --set.")
        if value not in parsed:
            parsed.append(value)
    if not parsed:
        raise BenchError(f"give the values of {setting.name} to try")
    return parsed
