"""What a metric plugin provides."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Literal, TypeVar

import numpy as np
from numpy.typing import NDArray

from nlgbench.api.data import Input

Array = NDArray[np.float64]
Case = Literal["keep", "lower"]
Direction = Literal["higher", "lower", "descriptive"]
T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class TestSet:
    """What metrics are built from. References and outputs have passed through the task's `normalise`.

    Attributes:
        inputs: one for each item. Outside a workspace their `fields` and `text` may be empty.
        tokenised: the texts are final tokens between spaces. Otherwise each metric tokenises as its official tool does.
        files: the folder of the dataset's own files; None outside a workspace.
        case: the task's or the user's choice. With None, each metric does as its official tool does.
        tokeniser: the same for tokens: a name that docs/metrics.md lists, such as `zh`. It overrides `tokenised`.
    """

    __test__ = False  # not a pytest class, despite the name

    inputs: Sequence[Input]
    references: Sequence[Sequence[str]]
    tokenised: bool = False
    files: Path | None = None
    case: Case | None = None
    tokeniser: str | None = None
    _shared: dict[Any, Any] = field(default_factory=dict, init=False, repr=False)

    def shared(self, build: Callable[..., T], *arguments: Any) -> T:
        """`build(self, *arguments)`, made once for all the metrics that ask for it."""
        key = (build, arguments)
        if key not in self._shared:
            self._shared[key] = build(self, *arguments)
        return self._shared[key]


class Metric:
    """Built once for a test set, then asked about each system. Subclass `MeanMetric`, `CountMetric` or `CorpusMetric`.

    Building must be cheap, because stored counts are turned into scores through an instance: do the costly work on
    first use (`functools.cached_property`, `TestSet.shared`). Raise `Inapplicable` where the test set lacks something.
    """

    name: ClassVar[str]
    #: The column's heading; the name where this is empty.
    label: ClassVar[str] = ""
    #: A descriptive metric gets no marks and no rank.
    direction: ClassVar[Direction] = "higher"
    decimals: ClassVar[int] = 2
    #: The tasks whose boards show it by default; None for all. A task can also list it in `Task.metrics`.
    tasks: ClassVar[Sequence[str] | None] = None
    #: The score of a system that ignores its input, where that is known. Each system is tested against it.
    chance: ClassVar[float | None] = None
    #: What it measures and in which unit, in a sentence for readers of a board.
    description: ClassVar[str] = ""
    #: The lowest and the highest possible score, where there is one. Intervals end there.
    bounds: ClassVar[tuple[float | None, float | None]] = (None, None)

    def __init__(self, test_set: TestSet) -> None:
        self.test_set = test_set

    @property
    def signature(self) -> str:
        """Everything that affects the score, as `key:value|key:value`: the variant, tokeniser and case."""
        return ""

    @property
    def note(self) -> str:
        """What readers of a board should know about this metric on this test set, in a sentence; usually nothing."""
        return ""


class CountMetric(Metric):
    """A score from counts that are summed over items. It gets intervals and comparisons."""

    def counts(self, outputs: Sequence[str]) -> Array:
        """An array (items, counts), from one output for each item."""
        raise NotImplementedError

    def counts_of_all(self, systems: Sequence[Sequence[str]]) -> list[Array]:
        """`counts` for several systems. Override it where they can share work."""
        return [self.counts(outputs) for outputs in systems]

    def score(self, totals: Array) -> Array:
        """Scores (...) from summed counts (..., counts), for all resamples at once. NaN means undefined."""
        raise NotImplementedError


class MeanMetric(CountMetric):
    """The mean of a number for each item."""

    def item(self, output: str, input: Input, references: Sequence[str]) -> float:
        raise NotImplementedError

    def counts(self, outputs: Sequence[str]) -> Array:
        items = zip(outputs, self.test_set.inputs, self.test_set.references, strict=True)
        return np.array([(self.item(*item), 1.0) for item in items], dtype=np.float64)

    def score(self, totals: Array) -> Array:
        return ratio(totals[..., 0], totals[..., 1])


@dataclass(frozen=True)
class Likelihoods:
    """For each item, some references with their log-probabilities in nats: given its own input, and another cluster's.

    A large test set has only a sample of each item's references here.
    """

    references: Sequence[Sequence[str]]
    own: Sequence[Sequence[float]]
    swapped: Sequence[Sequence[float]]


class LikelihoodMetric(CountMetric):
    """Counts what a system's `log_probabilities` hook gave, not its outputs. A system without the hook has no score."""

    def counts_of_likelihoods(self, likelihoods: Likelihoods) -> Array:
        """An array (items, counts)."""
        raise NotImplementedError


class CorpusMetric(Metric):
    """One number for all the outputs, with no interval and no comparison."""

    direction: ClassVar[Direction] = "descriptive"

    def value(self, outputs: Sequence[str]) -> float:
        """The score. NaN means undefined."""
        raise NotImplementedError


def ratio(numerator: Array, denominator: Array) -> Array:
    """The quotient, and NaN where there is nothing to divide by."""
    return numerator / np.where(denominator == 0, np.nan, denominator)
