"""`bench publish`: merge, draw the pages, and only then write."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from nlgbench import BenchError, unknown
from nlgbench.boards.published import HUMAN, dataset_names, workspace_rows
from nlgbench_leaderboard.folder import file_names, update_folder
from nlgbench_leaderboard.instructions import anyone_can_join
from nlgbench_leaderboard.publishing import report_of, site
from nlgbench_leaderboard.shared import merging
from nlgbench_leaderboard.shared.merging import Authorship, Wanted
from nlgbench_leaderboard.shared.old_folders import old_boards, refuse_to_drop
from nlgbench_leaderboard.shared.records import Records, read_folder
from nlgbench_leaderboard.shared.workflow import workflow_file

log = logging.getLogger("nlgbench")


@dataclass
class Update:
    """All that a command is to change in a published folder."""

    folder: Path
    datasets: list[Records]
    #: Messages for the user: each change, and each row that was not replaced.
    said: list[str] = field(default_factory=list)
    authored: list[Authorship] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._old = old_boards(self.folder, [records.folder for records in self.datasets])

    @classmethod
    def of(cls, folder: Path) -> Update:
        return cls(folder, read_folder(folder))

    def add(
        self, workspace: str | Path | None, dataset: str | None, plugins: Sequence[str | Path], wanted: Wanted
    ) -> None:
        if wanted.examples < 0:
            raise BenchError(f"the number of examples must be 0 or more, not {wanted.examples}.")
        names, known = self._chosen(workspace, dataset), set[str]()
        for name in names:
            own = workspace_rows(name, workspace=workspace, plugins=plugins, resamples=wanted.resamples)
            rows = {row.name for row in own.rows} - {HUMAN}
            known |= rows
            if rows.intersection(wanted.systems or rows):
                self.authored.append(authored := Authorship.of(own))
                self.said += [f"{name}: {words}" for words in merging.merge(self._records(name), own, wanted, authored)]
        for name in set(wanted.systems) - known:
            raise unknown("row in the workspace called", name, known)
        if not known:
            self.said.append("The workspace has no rows to add, so the pages are drawn from the published ones.")
            for records in self.datasets:
                merging.tidy(records)

    def remove(self, name: str, dataset: str | None) -> None:
        chosen = [records for records in self.datasets if records.rows and dataset in (None, records.about.dataset)]
        having = [records for records in chosen if records.named(name)]
        if not having:
            raise unknown(f"row in {self.folder} called", name, {r.name for each in chosen for r in each.rows.values()})
        if len(having) > 1:
            datasets = ", ".join(records.about.dataset for records in having)
            raise BenchError(f"{name} is on several boards. Name one with --dataset: {datasets}")
        self.said.append(f"{having[0].about.dataset}: removed {name}")
        merging.remove(having[0], name)

    def write(self, resamples: int, workflow: bool, dry_run: bool) -> list[Path]:
        """Give the paths of the pages, and of the records that are new."""
        datasets = sorted((records for records in self.datasets if records.rows), key=lambda records: records.folder)
        reports = {records.folder.name: report_of(records, resamples) for records in datasets}
        refuse_to_drop(self._old, [report.results for report in reports.values()])
        for results in (report.results for report in reports.values()):
            if not results.credit and not anyone_can_join(results):
                log.warning(
                    "warning: the pages cannot say where the data of %s comes from. Give it a sentence under [credits] "
                    "in bench.toml, and publish again.",
                    results.dataset,
                )
        deleted = [path for records in self.datasets for path in records.deleted]
        pages = site(reports) if reports or not deleted else {}
        added = {
            path: content for records in datasets for path, content in records.added.items() if path not in deleted
        }
        if workflow:
            path, content = workflow_file(self.folder, [records.about for records in datasets], resamples)
            added[path] = content
            self.said.append(f"wrote {path}. It needs the repository's variable NLGBENCH, as its first lines say")
        if not dry_run:
            for authored in self.authored:
                authored.save()
            update_folder(self.folder, pages, added, deleted, [records.folder.name for records in self.datasets])
        return [*(self.folder / name for name in pages), *added]

    def _chosen(self, workspace: str | Path | None, dataset: str | None) -> list[str]:
        """Demos are published where they are asked for, or where nothing real is in the workspace or the folder."""
        every, real = dataset_names(workspace), dataset_names(workspace, demos=False)
        if dataset == "demo":
            return [name for name in every if name not in real]
        if dataset:
            return [dataset] if every else []
        return real if real or any(not records.about.synthetic for records in self.datasets) else every

    def _records(self, dataset: str) -> Records:
        for records in self.datasets:
            if records.about.dataset == dataset:
                return records
        name = file_names([*(records.folder.name for records in self.datasets), dataset])[-1]
        self.datasets.append(records := Records(self.folder / name))
        return records
