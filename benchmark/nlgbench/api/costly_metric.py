"""What a metric provides when each text is slow or paid for, as when a model scores it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from nlgbench.api.data import Input
from nlgbench.api.errors import BenchError
from nlgbench.api.hashing import fingerprint
from nlgbench.api.metric import Array, MeanMetric, TestSet
from nlgbench.api.progress import Progress
from nlgbench.api.settings import describe_settings, plain, shown

_LONGEST_SHOWN = 60


@dataclass(frozen=True, slots=True)
class Segment:
    """An output to score, with its item's input and references. What the metric does not read is left empty."""

    output: str
    input: Input
    references: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class SegmentScore:
    """What is stored for a segment.

    Attributes:
        value: NaN leaves the segment out of the mean.
        tallies: the counts in the row's note that it adds 1 to, such as "answers that give no score".
        answer: a judge's whole reply.
    """

    value: float
    tallies: tuple[str, ...] = ()
    answer: str = ""


class CostlyMetric(MeanMetric):
    """The mean of a score that is stored for each text, so that none is scored twice. It runs only when asked for.

    A subclass writes `score_segments`, and imports its heavy libraries there.
    """

    tasks: ClassVar[Sequence[str] | None] = ()
    #: A dataclass of `setting` fields. Its instance is `self.config`.
    settings: ClassVar[type | None] = None
    #: Segments that differ only in what the metric does not read are scored once.
    reads_input: bool = True
    reads_references: bool = True
    #: False spares a metric that computes nothing here, such as a client of a server, the import of torch.
    uses_device: ClassVar[bool] = True

    def __init__(self, test_set: TestSet, config: Any = None) -> None:
        super().__init__(test_set)
        self.config = self._default_config() if config is None else config

    def score_segments(
        self, segments: Sequence[Segment], device: str, progress: Progress
    ) -> Iterable[Mapping[int, float | SegmentScore]]:
        """Yield scores by their segments' indices, in any order. Each batch is stored before the next is asked for.

        The segments are distinct, and none has a stored score. The caller reports how many are done.
        """
        raise NotImplementedError

    def announcement(self, segments: int) -> str:
        """What the user is told before that many segments are scored."""
        return f"{self.name} will score {segments:,} text{'s' * (segments != 1)}."

    @property
    def signature(self) -> str:
        """Every setting that affects the result. A path, a URL or a long text is replaced by its hash."""
        return "|".join(f"{name}:{_in_signature(value)}" for name, value in self.deciding_settings().items())

    def deciding_settings(self) -> dict[str, Any]:
        """The values of the settings that affect the result."""
        names = [each.name for each in describe_settings(self.settings) if each.affects_result and not each.secret]
        return {name: plain(getattr(self.config, name)) for name in names}

    def on(self, test_set: TestSet) -> Self:
        """The same metric, with the same settings, for another test set."""
        return type(self)(test_set, self.config)

    def segments(self, systems: Sequence[Sequence[str]]) -> tuple[dict[str, Segment], list[list[str]]]:
        """The distinct segments of several systems' outputs by key, and each system's key for each item."""
        items = [
            (input if self.reads_input else Input("", "", {}), tuple(references) if self.reads_references else ())
            for input, references in zip(self.test_set.inputs, self.test_set.references, strict=True)
        ]
        item_keys = [fingerprint(input.text, dict(input.fields), references) for input, references in items]
        keys = [[key + fingerprint(text) for key, text in zip(item_keys, texts, strict=True)] for texts in systems]
        distinct = {
            key: Segment(output, *item)
            for own_keys, outputs in zip(keys, systems, strict=True)
            for key, output, item in zip(own_keys, outputs, items, strict=True)
        }
        return distinct, keys

    def batches(
        self, segments: Mapping[str, Segment], device: str, progress: Progress
    ) -> Iterator[dict[str, SegmentScore]]:
        """`score_segments` by key, with progress, and checked for segments that it leaves out."""
        keys, done = list(segments), set[int]()
        if not keys:
            return
        progress(0, len(keys), self.name)
        for batch in self.score_segments(list(segments.values()), device, progress):
            yield {keys[i]: s if isinstance(s, SegmentScore) else SegmentScore(float(s)) for i, s in batch.items()}
            done.update(batch)
            progress(len(done), len(keys), self.name)
        if len(done) < len(keys):
            raise BenchError(
                f"the metric {self.name} scored {len(done)} of {len(keys)} texts. "
                "It must give NaN for one that it cannot score."
            )

    def counts(self, outputs: Sequence[str]) -> Array:
        """Score the outputs on the CPU, without reading or storing any earlier score."""
        distinct, [keys] = self.segments([outputs])
        scores = {key: score for batch in self.batches(distinct, "cpu", Progress()) for key, score in batch.items()}
        return mean_counts([scores[key] for key in keys])

    def _default_config(self) -> Any:
        for each in describe_settings(self.settings):
            if each.required:
                raise BenchError(
                    f"the metric {self.name} needs the setting {each.name}.\nAdd --set {self.name}.{each.name}=…"
                )
        return self.settings and self.settings()


def mean_counts(scores: Sequence[SegmentScore]) -> Array:
    """(items, 2): each score and 1, or two zeros where it is NaN."""
    values = np.array([score.value for score in scores], dtype=np.float64)
    return np.stack([np.where(np.isnan(values), 0, values), ~np.isnan(values)], axis=1)


def _in_signature(value: Any) -> str:
    text = shown(value)
    if len(text) > _LONGEST_SHOWN or "|" in text or not text.isprintable():
        return f"#{fingerprint(value)[:8]}"
    return f"{text}#{fingerprint(value)[:8]}" if isinstance(value, str) and text != value else text
