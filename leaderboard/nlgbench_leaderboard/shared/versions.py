"""Two rows under one name: whether they are the same system's, and which is more complete."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from math import inf

import numpy as np

from nlgbench import Entrant
from nlgbench.boards.published import HUMAN, Row
from nlgbench.formats import wording


def entrant(row: Row) -> Entrant:
    return (row.counts.get("test") or next(iter(row.counts.values()))).measured.entrant


def same_system(one: Row, other: Row) -> bool:
    """Two runs of the same code and settings, or the same outputs. A control is the same in any version."""
    if not (one.runs and other.runs):
        return not (one.runs or other.runs) and (one.name == HUMAN or _agree(one, other))
    if one.runs[0].plugin != other.runs[0].plugin:
        return False
    if entrant(one).role == entrant(other).role == "control":
        return True
    return one.runs[0].settings == other.runs[0].settings and (one.code == other.code or _agree(one, other))


def same_counts(one: Row, other: Row) -> bool:
    """Whether `other` has all the counts of `one`."""
    return _arrays(one).keys() <= _arrays(other).keys() and _agree(one, other)


def lacks(row: Row, other: Row) -> list[str]:
    """What `other` has and `row` has not, in words."""
    ours, theirs = entrant(row), entrant(other)
    sets, metrics = sorted(other.counts.keys() - row.counts.keys()), sorted(_metrics(other) - _metrics(row))
    found = {
        f"scores on {', '.join(sets)}": sets,
        "more training data": (other.limit or inf) > (row.limit or inf),
        f"{len(theirs.seeds)} seeds": len(theirs.seeds) > max(len(ours.seeds), 1),
        f"{theirs.samples} samples": theirs.samples > ours.samples,
        "a swap test": _has_swap(other) and not _has_swap(row),
        f"scores for {wording.listing(metrics)}": metrics and _metrics(row) < _metrics(other),
        "outputs": other.has_outputs and not row.has_outputs,
    }
    return [words for words, missing in found.items() if missing]


def fullest(versions: Mapping[str, Row]) -> str:
    """The file name of the most complete row, which the board shows. The order of publishing does not matter."""

    def fullness(file: str) -> Sequence[object]:
        row, own = versions[file], entrant(versions[file])
        sizes = len(own.seeds), own.samples, len(_metrics(row)), _has_swap(row), row.has_outputs
        return "test" in row.counts, row.limit or inf, len(row.counts), *sizes, file

    return max(versions, key=lambda file: tuple(fullness(file)))


def _agree(one: Row, other: Row) -> bool:
    """Whether the counts that both rows have are equal, up to floating-point differences between machines."""
    ours, theirs = _arrays(one), _arrays(other)
    both = [(ours[at], theirs[at]) for at in ours.keys() & theirs.keys()]
    return bool(both) and all(a.shape == b.shape and np.allclose(a, b, 1e-9, 1e-12, True) for a, b in both)


def _metrics(row: Row) -> set[str]:
    return {scorer.column.name for counts in row.counts.values() for scorer in counts.scorers}


def _has_swap(row: Row) -> bool:
    return any(counts.measured.swapped for counts in row.counts.values())


def _arrays(row: Row) -> dict[tuple[object, ...], np.ndarray]:
    return {
        (split, swapped, metric, seed): array
        for split, own in row.counts.items()
        for swapped, counts in enumerate((own.measured.counts, own.measured.swapped))
        for metric, seeds in counts.items()
        for seed, array in enumerate(seeds)
    }
