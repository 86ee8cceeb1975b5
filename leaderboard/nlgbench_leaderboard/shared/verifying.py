"""`bench verify`: are a folder's records valid, and do the published outputs give the published counts?"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from nlgbench import BenchError, unknown
from nlgbench.boards.published import HUMAN, OUTPUTS, Verifier, dataset_names, read_outputs
from nlgbench.formats import wording
from nlgbench_leaderboard.publishing import report_of, site
from nlgbench_leaderboard.shared.old_folders import old_boards
from nlgbench_leaderboard.shared.records import ROWS, Records, read_folder


@dataclass
class Verification:
    """Rows are named `DATASET/NAME`. A folder is sound where there are no `differences`."""

    verified: list[str] = field(default_factory=list)
    differences: list[str] = field(default_factory=list)
    #: What could not be checked, and why.
    unchecked: list[str] = field(default_factory=list)


def verify(
    folder: Path, dataset: str | None, workspace: str | Path | None, plugins: Sequence[str | Path], resamples: int
) -> Verification:
    found = Verification()
    try:
        every = read_folder(folder, found.differences)
    except BenchError as error:
        return Verification(differences=[str(error)])
    for path in old_boards(folder, [records.folder for records in every]):
        found.unchecked.append(f"{path.name}: it has pages, and no counts")
    if not every:
        raise BenchError(f"{folder} has no published rows. Name a folder that this version's bench publish wrote.")
    if dataset and dataset not in (names := [records.about.dataset for records in every]):
        raise unknown(f"dataset in {folder} called", dataset, names)
    chosen, prepared = [r for r in every if dataset in (None, r.about.dataset)], dataset_names(workspace)

    for records in chosen:
        name = records.about.dataset
        try:
            site({records.folder.name: report_of(records, resamples)})
        except Exception as error:  # any failure here would also stop the pages from being rebuilt after the merge
            found.differences.append(f"{name}: its pages cannot be drawn: {error}")
        if name in prepared:
            _check_rows(records, Verifier(name, workspace, plugins), found)
        else:
            found.unchecked.append(
                f"{name}: it is not prepared here ({records.about.source.command or 'it is a demo'})"
            )
    if not found.differences and not any(records.about.dataset in prepared for records in chosen):
        commands = "\n".join(records.about.source.command or "bench run --all --dataset demo" for records in chosen)
        raise BenchError(f"the records are valid, but their scores need the data. Prepare it first:\n{commands}")
    return found


def _check_rows(records: Records, verifier: Verifier, found: Verification) -> None:
    about = records.about
    if other := verifier.other_test_sets(about.test_data):
        found.differences.append(
            f"{about.dataset}: the test data prepared here is not the board's ({', '.join(other)})"
        )
        return
    for split, ours in verifier.test_data.items():
        if split in about.test_data and about.test_data[split].primary != ours.primary:
            found.differences.append(f"{about.dataset}: {split} is not ranked by {ours.primary}, as it is here")
    bare: list[str] = []
    skipped: dict[str, str] = {}
    for file, row in records.rows.items():
        path, label = records.folder / ROWS / file, f"{about.dataset}/{row.name}"
        if not row.has_outputs and row.name != HUMAN:
            if path.with_suffix(OUTPUTS).exists():
                found.differences.append(f"{label}: it has a file of outputs, but its record says that it has none")
            bare.append(row.name)
            continue
        try:
            findings = verifier.check(row, read_outputs(path) if row.has_outputs else None)
        except BenchError as error:
            found.differences.append(f"{label}: {error}")
            continue
        found.differences += [f"{label}, {difference}" for difference in findings.differences]
        metrics = {scorer.column.name for counts in row.counts.values() for scorer in counts.scorers}
        if not findings.differences and metrics - findings.unchecked.keys() and label not in found.verified:
            found.verified.append(label)
        skipped |= findings.unchecked
    if bare:
        names = list(dict.fromkeys(bare))
        found.unchecked.append(f"{about.dataset}: {wording.listing(names, len(names))}, published without outputs")
    found.unchecked += [f"{about.dataset}: the metric {name}, because {why}" for name, why in sorted(skipped.items())]
