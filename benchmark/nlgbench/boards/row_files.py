"""A row as files, and back. They may come from a stranger, so they are bounded and validated, and name no code."""

import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
import numpy as np

from nlgbench.api.board import Entrant, MetricColumn
from nlgbench.api.errors import BenchError
from nlgbench.api.metric import Array, CountMetric, MeanMetric, Metric
from nlgbench.api.results import RunRecord
from nlgbench.api.system import HUMAN, checked_name
from nlgbench.boards.packing import Packed, compress, decompress, pack, unpack
from nlgbench.boards.rows import Row, RowCounts, RowOutputs, TestData
from nlgbench.files import to_json
from nlgbench.metrics.versions import is_built_in
from nlgbench.statistics import Measured, Scorer
from nlgbench.statistics.comparison import resampled_scores
from nlgbench.statistics.measured import Counts
from nlgbench.workspace.dataset import file_name

FORMAT = 1
RECORD, COUNTS, OUTPUTS = ".json", ".counts.xz", ".outputs.xz"
#: The most bytes in each file, and in what the compressed ones hold. GitHub warns of files from 50 MB.
_MOST_BYTES = {RECORD: 2 << 20, COUNTS: 20 << 20, OUTPUTS: 45 << 20}
_MOST_UNPACKED = {COUNTS: 100 << 20, OUTPUTS: 500 << 20}
_MOST_SEEDS, _MOST_METRICS, _MOST_CURVES, _MOST_CHARACTERS = 100, 200, 20, 5000

#: How counts become a score: not at all, as one over another, by nlgbench's metric of that name, or as stored.
Scoring = Literal["corpus", "ratio", "built-in", "resampled"]
_RATIO = MeanMetric.__new__(MeanMetric).score


class _Record(msgspec.Struct, kw_only=True):
    format: int
    name: str
    command: str
    limit: Annotated[int, msgspec.Meta(ge=1)] | None
    has_outputs: bool
    test_data: dict[str, str]
    data: str
    code: str
    runs: Annotated[list[RunRecord], msgspec.Meta(max_length=_MOST_SEEDS)]


class _Metric(msgspec.Struct):
    column: MetricColumn
    scoring: Scoring
    #: Each seed's number from a corpus metric, or else its place among the packed arrays. Then the swap test's.
    real: Annotated[list[float], msgspec.Meta(min_length=1, max_length=_MOST_SEEDS)]
    swapped: list[float]
    sampling: list[float]
    #: For a plugin's own way to score, each of those seeds' score and its resampled scores, as 64-bit floats.
    resampled: list[bytes]


class _Counts(msgspec.Struct):
    entrant: Entrant
    notes: Annotated[list[str], msgspec.Meta(max_length=20)]
    metrics: Annotated[list[_Metric], msgspec.Meta(min_length=1, max_length=_MOST_METRICS)]
    arrays: Packed


class BadRecord(BenchError):
    def __init__(self, path: Path, cause: object) -> None:
        super().__init__(
            f"{path} is not a valid record: {str(cause)[:300]}.\n"
            "Restore it from git, or delete it and have its author publish it again."
        )


@contextmanager
def checking(path: Path) -> Iterator[None]:
    """Turn whatever is wrong with a published file into an error that names it."""
    try:
        yield
    except BadRecord:
        raise
    except FileNotFoundError:
        raise BadRecord(path, "it is missing") from None
    except (ValueError, RecursionError, BenchError, msgspec.MsgspecError) as error:
        raise BadRecord(path, error) from error


def read_bounded(path: Path, most: int) -> bytes:
    """A link could lead to any file of the reader's, which the pages would then show."""
    if path.is_symlink() or (path.exists() and not path.is_file()):
        raise ValueError("it is not a plain file")
    if path.stat().st_size > most:
        raise ValueError(f"it is larger than {most >> 20} MB")
    return path.read_bytes()


def plain_command(command: str, *verbs: str) -> str:
    """Readers paste commands into a shell, so each must be one call of `bench`, with every word quoted."""
    words = shlex.split(command)
    if words and words[:2] not in [["bench", verb] for verb in verbs]:
        raise ValueError(f"its command is not bench {' or '.join(verbs)}")
    return shlex.join(words)


def row_files(
    row: Row, test_data: Mapping[str, TestData], outputs: RowOutputs | None = None, resamples: int = 1000
) -> dict[str, bytes]:
    """Each file's name and content. The name ends with a hash of them all, so that git never finds two in conflict."""
    record = _Record(
        format=FORMAT,
        name=row.name,
        command=row.command,
        limit=row.limit,
        has_outputs=outputs is not None,
        test_data={split: test_data[split].digest for split in row.counts},
        data=row.data,
        code=row.code,
        runs=list(row.runs),
    )
    counts = {split: _stored(own, test_data[split].sizes, resamples) for split, own in row.counts.items()}
    files = {COUNTS: compress(msgspec.msgpack.encode(counts, enc_hook=lambda value: value.tolist()))}
    if outputs is not None:
        files[OUTPUTS] = compress(to_json(outputs))
    files[RECORD] = msgspec.json.format(to_json(record), indent=1) + b"\n"
    for suffix, content in files.items():
        if len(content) > _MOST_BYTES[suffix]:
            way_out = "Publish it without --outputs." if suffix == OUTPUTS else "Run it with fewer seeds."
            raise BenchError(f"{row.name}'s {suffix} file would be over {_MOST_BYTES[suffix] >> 20} MB. {way_out}")
    stem = f"{file_name(row.name)}.{sha256(b''.join(files.values())).hexdigest()[:10]}"
    return {stem + suffix: content for suffix, content in files.items()}


def read_row(
    path: Path,
    test_data: Mapping[str, TestData],
    metrics: Mapping[str, type[Metric]],
    unwritten: Mapping[str, bytes] | None = None,
) -> Row:
    """The row whose record is at `path`, or among the `unwritten` files. `metrics` are the installed ones."""

    def content(suffix: str) -> bytes:
        own = path.with_suffix(suffix)
        return unwritten[own.name] if unwritten else read_bounded(own, _MOST_BYTES[suffix])

    with checking(path):
        if msgspec.json.decode(content(RECORD), type=dict[str, Any]).get("format") != FORMAT:
            raise ValueError(f"it is not a row of format {FORMAT}. A newer nlgbench may have written it")
        record = msgspec.json.decode(content(RECORD), type=_Record)
        name = record.name if record.name == HUMAN else checked_name(record.name)
        command = plain_command(record.command, "run", "submit")
        for split, digest in record.test_data.items():
            if split not in test_data or digest != test_data[split].digest:
                raise ValueError(f"it was made for other test data ({split}) than the board's")
    with checking(path.with_suffix(COUNTS)):
        stored = msgspec.msgpack.decode(decompress(content(COUNTS), _MOST_UNPACKED[COUNTS]), type=dict[str, _Counts])
        if not stored or stored.keys() != record.test_data.keys():
            raise ValueError("its test sets are not those of the row's record")
        counts = {split: _restored(own, name, len(test_data[split].sizes), metrics) for split, own in stored.items()}
    runs = [_plottable(replace(run, name=name)) for run in record.runs]
    return Row(name, counts, runs, command, record.data, record.code, record.limit, record.has_outputs)


def read_outputs(path: Path) -> RowOutputs:
    """The outputs of the row whose record is at `path`."""
    with checking(own := path.with_suffix(OUTPUTS)):
        content = decompress(read_bounded(own, _MOST_BYTES[OUTPUTS]), _MOST_UNPACKED[OUTPUTS])
        return msgspec.json.decode(content, type=RowOutputs)


def _scoring(scorer: Scorer) -> Scoring:
    if scorer.score is None:
        return "corpus"
    if isinstance(metric := getattr(scorer.score, "__self__", None), Metric) and is_built_in(type(metric)):
        return "built-in"
    return "ratio" if getattr(scorer.score, "__func__", None) is MeanMetric.score else "resampled"


def _stored(row: RowCounts, sizes: Sequence[int], resamples: int) -> _Counts:
    measured, metrics = row.measured, []
    arrays: list[Array] = []

    def numbers(seeds: Sequence[Array]) -> list[float]:
        if not any(map(np.ndim, seeds)):
            return list(map(float, seeds))
        arrays.extend(seeds)
        return list(map(float, range(len(arrays) - len(seeds), len(arrays))))

    own_ways = any(_scoring(scorer) == "resampled" for scorer in row.scorers)
    drawn = resampled_scores(row.scorers, row.as_stored().measured, sizes, resamples) if own_ways else {}
    for scorer in row.scorers:
        name, scoring = scorer.column.name, _scoring(scorer)
        resampled = [each.astype("<f8").tobytes() for each in drawn[name]] if scoring == "resampled" else []
        real, swapped = numbers(measured.counts[name]), numbers(measured.swapped.get(name, ()))
        metrics.append(_Metric(scorer.column, scoring, real, swapped, list(measured.sampling.get(name, ())), resampled))
    return _Counts(measured.entrant, list(row.notes), metrics, pack(arrays, measured.entrant.samples))


def _restored(stored: _Counts, name: str, clusters: int, available: Mapping[str, type[Metric]]) -> RowCounts:
    entrant, arrays = replace(stored.entrant, name=name), unpack(stored.arrays, clusters)
    _check_entrant(entrant, stored.notes)
    real: dict[str, Sequence[Array]] = {}
    swapped: dict[str, Sequence[Array]] = {}
    resampled: dict[str, Array] = {}
    scorers = []
    for metric in stored.metrics:
        column, numbers = metric.column, [*metric.real, *metric.swapped]
        _check_metric(metric, max(len(entrant.seeds), 1), real)
        if metric.scoring != "corpus" and not all(number in range(len(arrays)) for number in numbers):
            raise ValueError(f"it lacks the counts of {column.name}")
        seeds = [np.array(n) if metric.scoring == "corpus" else arrays[int(n)] for n in numbers]
        scorers.append(Scorer(column, score := _score_of(metric, available.get(column.name))))
        if metric.scoring == "resampled":
            if len(metric.resampled) != len(seeds) or not 21 * 8 <= len(metric.resampled[0]) <= 100_001 * 8:
                raise ValueError(f"it lacks the resampled scores of {column.name}")
            resampled[column.name] = np.stack([np.frombuffer(each, "<f8") for each in metric.resampled])
        elif score:
            _check_width(score, seeds, column.name)
        real[column.name] = seeds[: len(metric.real)]
        if metric.swapped:
            swapped[column.name] = seeds[len(metric.real) :]
    sampling = {metric.column.name: metric.sampling for metric in stored.metrics if metric.sampling}
    return RowCounts(Measured(entrant, real, swapped, sampling, resampled), scorers, stored.notes, is_rounded=True)


def _score_of(metric: _Metric, kind: type[Metric] | None) -> Callable[[Array], Array] | None:
    """A built-in metric is scored, and ranked, as this nlgbench has it, whatever the file says."""
    column = metric.column
    if kind and is_built_in(kind):
        scoring = "built-in" if issubclass(kind, CountMetric) else "corpus"
        if (metric.scoring, column.direction, column.chance) != (scoring, kind.direction, kind.chance):
            raise ValueError(f"its {column.name} is not nlgbench's metric of that name")
        # Building a metric takes a test set, and a built-in `score` reads only its class.
        return kind.__new__(kind).score if issubclass(kind, CountMetric) else None
    if metric.scoring == "built-in":
        raise ValueError(f"this nlgbench has no metric called {column.name}. A newer one may have it")
    return None if metric.scoring == "corpus" else _RATIO


def _check_width(score: Callable[[Array], Array], seeds: Sequence[Array], name: str) -> None:
    try:
        with np.errstate(all="ignore"):
            fits = all(np.shape(score(np.ones((2, width)))) == (2,) for width in {seed.shape[1] for seed in seeds})
    except (ValueError, IndexError):
        fits = False
    if not fits:
        raise ValueError(f"its counts are not those of {name}")


def _check_entrant(entrant: Entrant, notes: Sequence[str]) -> None:
    amounts = entrant.parameters or 0, entrant.train_seconds or 0
    if not (1 <= entrant.samples <= 100 and all(amount == 0 or 1e-9 <= amount < 1e15 for amount in amounts)):
        raise ValueError("its samples, parameters or training time are out of range")
    if len(set(entrant.seeds)) < len(entrant.seeds) or (entrant.name == HUMAN and entrant.role != "control"):
        raise ValueError("it repeats a seed, or ranks the human control")
    _check_texts(entrant.note, entrant.description, *notes)


def _check_metric(metric: _Metric, seeds: int, earlier: Counts) -> None:
    column = metric.column
    _check_texts(column.name, column.label, column.signature, column.description, column.note)
    limits = [number for number in (column.chance, *column.bounds) if number is not None]
    if column.name in earlier or not 0 <= column.decimals <= 12 or np.isnan(limits).any():
        raise ValueError(f"its column {column.name} is repeated, or out of range")
    if len(metric.real) != seeds or len(metric.swapped) > seeds or len(metric.sampling) not in (0, seeds):
        raise ValueError(f"its {column.name} is not counted once for each seed")


def _check_texts(*texts: str) -> None:
    if max(map(len, texts)) > _MOST_CHARACTERS:
        raise ValueError(f"it has a text of more than {_MOST_CHARACTERS:,} characters")


def _plottable(run: RunRecord) -> RunRecord:
    """Each curve, and each of its values, costs a plot."""
    curves = {
        kind: [{key: value for key, value in list(point.items())[:_MOST_CURVES] if abs(value) < 1e100} for point in own]
        for kind, own in list(run.curves.items())[:_MOST_CURVES]
    }
    return replace(run, curves=curves)
