"""A row is a record: enough to score one system and to compare it with any other, with no dataset or plugin at hand."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from nlgbench.api.board import Board
from nlgbench.api.results import RunRecord
from nlgbench.api.task import Task
from nlgbench.boards.rounding import rounded
from nlgbench.statistics import Measured, Scorer, compare_sums
from nlgbench.statistics.measured import Counts

#: For `dev` and `test`, each also with `-swap`: the outputs by seed, by sample, and in the order of the sorted ids.
RowOutputs = dict[str, list[list[list[str]]]]


@dataclass(frozen=True)
class TestData:
    """All that a board needs to know of a test set. It holds no text."""

    __test__ = False  # not a pytest class, despite the name

    #: A hash of the ids, inputs and references.
    digest: str
    #: The number of items in each cluster.
    sizes: Sequence[int]
    cluster_name: str
    references_per_item: float
    primary: str
    baseline: str | None

    def same_items(self, other: "TestData | None") -> bool:
        return other is not None and (self.digest, list(self.sizes)) == (other.digest, list(other.sizes))


@dataclass(frozen=True)
class RowCounts:
    """One row on one test set: for each metric and seed, the counts summed by cluster."""

    measured: Measured
    scorers: Sequence[Scorer]
    #: Sentences for the board.
    notes: Sequence[str] = ()
    is_rounded: bool = False

    def as_stored(self) -> "RowCounts":
        """With the counts that the row's files would give back."""
        if self.is_rounded:
            return self

        def each(counts: Counts) -> Counts:
            samples = self.measured.entrant.samples
            return {name: [rounded(seed, samples) for seed in seeds] for name, seeds in counts.items()}

        measured = replace(self.measured, counts=each(self.measured.counts), swapped=each(self.measured.swapped))
        return replace(self, measured=measured, is_rounded=True)


@dataclass(frozen=True)
class Row:
    """One system's result on one dataset."""

    name: str
    #: By test set, `dev` too.
    counts: Mapping[str, RowCounts]
    #: Each seed's settings, versions and hardware. Submitted outputs have none.
    runs: Sequence[RunRecord] = ()
    command: str = ""
    #: Fingerprints of the dataset that it was trained on, and of the system's code. They label a row, and no more.
    data: str = ""
    code: str = ""
    #: The number of training texts, where they were cut.
    limit: int | None = None
    #: Whether its outputs were published with it.
    has_outputs: bool = False


@dataclass(frozen=True)
class Selection:
    """The part of a board that is wanted. What is left empty is not narrowed."""

    systems: Sequence[str] = ()
    metrics: Sequence[str] = ()
    baseline: str | None = None
    test_set: str | None = None
    resamples: int = 1000
    #: For some rows, a remark that is no part of their record.
    labels: Mapping[str, str] = field(default_factory=dict)


def board_of(
    dataset: str, test_set: str, test_data: TestData, rows: Iterable[RowCounts], task: Task | None, selection: Selection
) -> Board:
    """A board is a function of its rows, whatever their order and wherever they were stored."""
    rows = sorted((row.as_stored() for row in rows), key=lambda row: (-len(row.scorers), row.measured.entrant.name))
    scorers = _commonest(rows)
    measured, notes = [], [note for row in rows for note in row.notes]
    for row in rows:
        entrant = row.measured.entrant
        other = [own.column for own in row.scorers if _variant(own) != _variant(scorers[own.column.name])]
        notes += [f"{entrant.name} has no {c.label} here: it was measured otherwise, as {c.signature}." for c in other]
        comparable = {own.column.name for own in row.scorers} - {column.name for column in other}
        measured.append(
            replace(
                row.measured,
                entrant=replace(
                    entrant, note="; ".join(filter(None, [entrant.note, selection.labels.get(entrant.name)]))
                ),
                counts={name: counts for name, counts in row.measured.counts.items() if name in comparable},
                swapped={name: counts for name, counts in row.measured.swapped.items() if name in comparable},
            )
        )
    board = compare_sums(
        [scorers[name] for name in selection.metrics or scorers if name in scorers],
        measured,
        test_data.sizes,
        references_per_item=test_data.references_per_item,
        primary=test_data.primary,
        baseline=selection.baseline or test_data.baseline,
        dataset=dataset,
        test_set=test_set,
        cluster_name=test_data.cluster_name,
        resamples=selection.resamples,
    )
    board.notes += [*dict.fromkeys(notes), *(task.remarks(board) if task and not selection.metrics else ())]
    return board


def _commonest(rows: Sequence[RowCounts]) -> dict[str, Scorer]:
    """Each metric, with the signature that most rows have. Scores under another are not comparable."""
    every = [scorer for row in rows for scorer in row.scorers]
    variants, columns = Counter(map(_variant, every)), Counter(repr(scorer.column) for scorer in every)

    def votes(scorer: Scorer) -> tuple[int, int]:
        return variants[_variant(scorer)], columns[repr(scorer.column)]

    chosen: dict[str, Scorer] = {}
    for scorer in every:
        if votes(scorer) > votes(chosen.setdefault(scorer.column.name, scorer)):
            chosen[scorer.column.name] = scorer
    return chosen


def _variant(scorer: Scorer) -> tuple[object, ...]:
    """A signature ends with the release, which alone changes no score."""
    parts = (part for part in scorer.column.signature.split("|") if not part.startswith("nlgbench:"))
    return scorer.column.name, scorer.score is None, *parts
