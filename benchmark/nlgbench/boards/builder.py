"""One dataset's boards, each compared once and stored until something behind it changes."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from functools import cache
from statistics import mean
from typing import Any

import numpy as np

from nlgbench.api.board import Absent, Board, Entrant
from nlgbench.api.errors import BenchError
from nlgbench.api.hashing import fingerprint
from nlgbench.api.metric import Array, CountMetric, Metric
from nlgbench.api.progress import Progress
from nlgbench.api.results import Items
from nlgbench.api.system import HUMAN
from nlgbench.api.task import Task
from nlgbench.discovery.fingerprints import code_of_class
from nlgbench.discovery.registry import describe
from nlgbench.files import read_json, write_json
from nlgbench.formats import board_from_dict, board_to_dict
from nlgbench.metrics.counts import Counter
from nlgbench.metrics.measure import build_metrics, metric_names
from nlgbench.workspace.dataset import Dataset, group_of
from nlgbench.workspace.entries import Row
from nlgbench.workspace.staleness import has_outputs

HUMAN_NOTE = "one reference of each item, scored against the others, so it has one fewer than the systems have."
log = logging.getLogger("nlgbench")


class BoardMaker:
    """Without the task's code, it can still give the boards that are stored."""

    def __init__(
        self,
        dataset: Dataset,
        task: Task | None,
        metrics: Mapping[str, type[Metric]],
        resamples: int,
        progress: Progress,
    ) -> None:
        self.dataset, self._task, self.available = dataset, task, metrics
        self.resamples, self.progress = resamples, progress
        self.names = metric_names(task, metrics) if task else []
        self.codes = {name: code_of_class(metrics[name]) for name in self.names if name in metrics}
        self.codes |= {"(task)": code_of_class(type(task))} if task else {}
        self.codes |= {"(boards)": code_of_class(BoardMaker)} if task else {}
        self.counter = cache(lambda split: Counter(dataset, self.task, split))
        #: For each metric that raised an error, what it was.
        self.failures: dict[str, Absent] = {}
        #: For each board given out, a fingerprint of all that it rests on.
        self.bases: list[str] = []

    @property
    def task(self) -> Task:
        if self._task is None:
            raise BenchError(
                f"{self.dataset.name} needs the task {self.dataset.task}, which is not installed. "
                "Name its file with --plugin."
            )
        return self._task

    def board(self, split: str, rows: Sequence[Row], sweep: str | None = None) -> Board:
        """A sweep's board has its own rows and no others."""
        group = group_of(split)
        keys = {row.name: (self._keys(row, group), self._keys(row, f"{group}-swap")) for row in rows}
        entrants = [self._entrant(row) for row in rows]
        stamps = [read_json(self.dataset.outputs(key))["digest"] for real, swap in keys.values() for key in real + swap]
        basis = fingerprint(self.dataset.fingerprint, list(map(asdict, entrants)), keys, stamps, self.resamples)
        path = self.dataset.folder / "boards" / (f"sweeps/{sweep}.json" if sweep else f"{split}.json")
        stored = read_json(path)
        self.bases.append(fingerprint(basis, self.codes))
        # A metric whose file is not named this time keeps its column while nothing else changes.
        if stored and stored["basis"] == basis and self.codes.items() <= stored["codes"].items():
            return board_from_dict(stored["board"])
        board = self._compare(split, entrants, keys, with_human=not sweep)
        if not self.failures:
            write_json(path, {"basis": basis, "codes": self.codes, "board": board_to_dict(board)})
        return board

    def items(self, board: Board, rows: Sequence[Row]) -> Items:
        examples = self.dataset.examples(board.test_set)
        keys = {row.name: row.runs[0].outputs[group_of(board.test_set)] for row in rows if row.name in board.systems}
        stored = {name: read_json(self.dataset.outputs(key))["texts"] for name, key in keys.items()}
        outputs = {name: [texts[example.input.id] for example in examples] for name, texts in stored.items()}
        scores: dict[str, dict[str, Array]] = {name: {} for name in board.systems}
        if self._task:
            counter = self.counter(board.test_set)
            if HUMAN in board.systems:
                outputs[HUMAN] = counter.human_texts()
            names = [column.name for column in board.columns if column.name in self.available]
            for metric in build_metrics(names, self.available, counter.test_set):
                if isinstance(metric, CountMetric):
                    found = counter.counts(metric, list(keys.values()))
                    for name in scores:
                        with np.errstate(all="ignore"):
                            counts = counter.human_counts(metric) if name == HUMAN else found[keys[name]]
                            scores[name][metric.name] = metric.score(counts)
        return Items(examples, outputs, scores, self._task or Task())

    def _compare(
        self, split: str, entrants: list[Entrant], keys: Mapping[str, tuple[list[str], list[str]]], with_human: bool
    ) -> Board:
        from nlgbench.statistics import Measured, compare

        task, counter = self.task, self.counter(split)
        every = [key for real, swapped in keys.values() for key in real + swapped]
        with_human = with_human and bool(entrants) and any(index is not None for index in counter.held_out)
        metrics, found, human = [], {}, {}
        for done, name in enumerate(self.names):
            self.progress(done, len(self.names), split)
            try:
                for metric in build_metrics([name], self.available, counter.test_set):
                    found[name] = counter.counts(metric, every)
                    if with_human:
                        human[name] = [counter.human_counts(metric)]
                    metrics.append(metric)
            except OSError:
                raise
            except Exception as error:
                if name not in self.failures:
                    log.error("error: the metric %s failed", name, exc_info=not isinstance(error, BenchError))
                self.failures[name] = Absent(f"the metric {name}", "failed", describe(error))

        def by_metric(seeds: list[str]) -> dict[str, list[Array]]:
            return {metric.name: [found[metric.name][key] for key in seeds] for metric in metrics if seeds}

        measured = [Measured(entrant, *map(by_metric, keys[entrant.name])) for entrant in entrants]
        if with_human:
            measured.append(Measured(Entrant(HUMAN, "control", note=HUMAN_NOTE), human))
        board = compare(
            metrics,
            measured,
            [task.cluster(example.input) for example in counter.examples],
            primary=task.primary,
            baseline=task.baseline,
            dataset=self.dataset.name,
            test_set=split,
            cluster_name=task.clusters,
            resamples=self.resamples,
        )
        board.synthetic = self.dataset.demo is not None
        board.notes += task.remarks(board)
        board.absent = list(self.failures.values())
        return board

    def _keys(self, row: Row, group: str) -> list[str]:
        return [run.outputs[group] for run in row.runs] if has_outputs(self.dataset, row, group) else []

    def _entrant(self, row: Row) -> Entrant:
        records: list[Any] = [self.dataset.model_record(run.model) for run in row.runs if run.model]
        sizes = [record["facts"]["parameters"] for record in records if "parameters" in record["facts"]]
        seconds = [record["seconds"] for record in records if record["trained"]]
        return Entrant(
            name=row.name,
            role=row.role,
            seeds=tuple(run.seed for run in row.runs if run.model),
            submitted=row.source is None,
            pretrained=row.pretrained,
            parameters=round(mean(sizes)) if sizes else None,
            train_seconds=mean(seconds) if seconds else None,
            note=row.note,
        )
