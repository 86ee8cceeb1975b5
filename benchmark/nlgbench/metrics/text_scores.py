"""A costly metric's scores, stored as they arrive, so that measuring resumes and no text is scored twice."""

import json
import math
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from nlgbench.api.costly_metric import CostlyMetric, SegmentScore, mean_counts
from nlgbench.api.errors import BenchError
from nlgbench.api.hashing import fingerprint
from nlgbench.api.metric import Array
from nlgbench.api.progress import Progress
from nlgbench.discovery.opened_files import digest_of, named_paths
from nlgbench.metrics.versions import MetricVersions

_SECONDS_TO_WAIT_FOR_A_WRITER = 120
_TABLE = """CREATE TABLE IF NOT EXISTS scores (
    version TEXT, key TEXT, metric TEXT, output TEXT, value REAL, tallies TEXT, answer TEXT, PRIMARY KEY (version, key)
)"""


@dataclass(frozen=True)
class TextCounts:
    """One system's counts (items, 2), and how many of its items each tally holds."""

    counts: Array
    tallies: dict[str, int]


def measure_texts(
    metric: CostlyMetric,
    systems: Sequence[Sequence[str]],
    store: Path,
    *,
    device: str = "cpu",
    progress: Progress | None = None,
) -> list[TextCounts]:
    """Measure each system's normalised outputs, scoring only the texts that the file `store` lacks."""
    segments, keys = metric.segments(systems)
    with _opened(store, metric) as stored:
        scores = stored.read(segments)
        missing = {key: segment for key, segment in segments.items() if key not in scores}
        for batch in stored.watched(metric.batches(missing, device, progress or Progress())):
            stored.write(batch, outputs={key: missing[key].output for key in batch})
            scores.update(batch)
    each_system = [[scores[key] for key in own_keys] for own_keys in keys]
    return [
        TextCounts(mean_counts(own), dict(Counter(tally for score in own for tally in score.tallies)))
        for own in each_system
    ]


def count_unscored(metric: CostlyMetric, systems: Sequence[Sequence[str]], store: Path) -> int:
    """How many texts `measure_texts` would score. At 0 it loads no model and asks no server."""
    return len(unscored(metric, systems, store))


def unscored(metric: CostlyMetric, systems: Sequence[Sequence[str]], store: Path) -> set[str]:
    """A name for each of those texts, which is the same in every test set that shares the text's score."""
    segments, _ = metric.segments(systems)
    with _opened(store, metric) as stored:
        version = stored.version
        return {version + key for key in segments.keys() - stored.read(segments).keys()}


class _Scores:
    """The rows of one version of one metric. SQLite stores NaN as NULL."""

    def __init__(self, database: sqlite3.Connection, metric: CostlyMetric, path: Path) -> None:
        self.database, self.kind, self.metric = database, type(metric), metric.name
        self.versions = MetricVersions(path.resolve().parent, writable=True)
        # A setting may name a model's folder, whose files can change under the same name.
        settings = metric.deciding_settings()
        stamps = [digest_of(named) for named in sorted(named_paths(settings.values(), path.resolve()))]
        self._basis = metric.name, metric.signature, settings, stamps

    @property
    def version(self) -> str:
        return fingerprint(self._basis, self.versions.of(self.kind))

    def watched(self, batches: Iterator[dict[str, SegmentScore]]) -> Iterator[dict[str, SegmentScore]]:
        """A file that the metric is seen to read joins its version, and the scores so far move with that."""
        while True:
            before = self.version
            with self.versions.watching(self.kind):
                batch = next(batches, None)
            if self.version != before:
                with self.database:
                    self.database.execute(
                        "UPDATE OR REPLACE scores SET version = ? WHERE version = ?", (self.version, before)
                    )
            if batch is None:
                return
            yield batch

    def read(self, keys: Iterable[str]) -> dict[str, SegmentScore]:
        rows = self.database.execute(
            "SELECT key, value, tallies FROM scores WHERE version = ? AND key IN (SELECT value FROM json_each(?))",
            (self.version, json.dumps(list(keys))),
        )
        return {
            key: SegmentScore(math.nan if value is None else value, tuple(json.loads(tallies)))
            for key, value, tallies in rows
        }

    def write(self, scores: Mapping[str, SegmentScore], outputs: Mapping[str, str]) -> None:
        version = self.version
        rows = [
            (version, key, self.metric, outputs[key], float(score.value), json.dumps(score.tallies), score.answer)
            for key, score in scores.items()
        ]
        with self.database:
            self.database.executemany("INSERT OR REPLACE INTO scores VALUES (?, ?, ?, ?, ?, ?, ?)", rows)


@contextmanager
def _opened(path: Path, metric: CostlyMetric) -> Iterator[_Scores]:
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        # SQLite's default journal, unlike its write-ahead log, works on a cluster's shared file system.
        with closing(sqlite3.connect(path, timeout=_SECONDS_TO_WAIT_FOR_A_WRITER)) as database:
            database.execute(_TABLE)
            yield _Scores(database, metric, path)
    except sqlite3.OperationalError as error:
        raise BenchError(f"the scores in {path} cannot be read or written: {error}.") from error
    except sqlite3.DatabaseError as error:
        raise BenchError(f"{path} is damaged ({error}). Delete it, and run the command again.") from error
