"""Adding one workspace's results to a dataset's records, and taking a row away. Nothing is written here."""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from nlgbench import BenchError
from nlgbench.boards.published import HUMAN, DatasetRows, Row, row_files
from nlgbench.files import read_json, write_json
from nlgbench.formats import wording
from nlgbench_leaderboard.sections import settings_line
from nlgbench_leaderboard.shared import parts, versions
from nlgbench_leaderboard.shared.parts import About, Examples, Part, Sentiment, Swept
from nlgbench_leaderboard.shared.privacy import public_row
from nlgbench_leaderboard.shared.records import Records, other_test_sets, part_file


@dataclass(frozen=True)
class Wanted:
    """What `bench publish` was asked to add."""

    #: Empty for all.
    systems: Sequence[str] = ()
    outputs: bool = False
    examples: int = 0
    resamples: int = 1000


@dataclass
class Authorship:
    """The files that a workspace has published. It may replace these, and no others."""

    path: Path
    files: set[str] = field(default_factory=set)

    @classmethod
    def of(cls, own: DatasetRows) -> Authorship:
        path = own.results.folder / "published.json"
        return cls(path, read_json(path, set[str]) or set())

    def save(self) -> None:
        with suppress(OSError):  # a read-only workspace can be published, and has no new rows later
            write_json(self.path, sorted(self.files))


def merge(records: Records, own: DatasetRows, wanted: Wanted, authored: Authorship) -> list[str]:
    """Add a workspace's rows and parts to `records`, and give a sentence on each change.

    If any row is refused, this raises an error that gives each one's reason.
    """
    about, said, refused = parts.about(own), [], []
    differing = other_test_sets(records.about, about) if records.parts else []
    if "test" in differing:
        command = records.about.source.command
        raise BenchError(
            f"your {about.dataset} has other test data than the one in {records.folder}, so the scores cannot be "
            "compared. Nothing was changed.\n"
            + (f"Prepare it as that one was ({command}), or" if command else "You can")
            + " prepare yours under another --name for a board of its own."
        )
    if differing:
        said.append(f"left out {', '.join(differing)}, where your test data differs from the board's")
    else:
        said += _merge_part(records, about, authored)
    sets = records.about.test_data.keys() - set(differing)

    for row in own.rows:
        counts = {split: counts for split, counts in row.counts.items() if split in sets}
        if not counts or (wanted.systems and row.name not in (*wanted.systems, HUMAN)):
            continue
        # A control's outputs are the dataset's own texts: its inputs, or references from training.
        may_show_outputs = row.name != HUMAN and (versions.entrant(row).role == "system" or row.name in wanted.systems)
        outputs = own.outputs(row.name) if wanted.outputs and may_show_outputs else None
        files = row_files(public_row(replace(row, counts=counts)), own.test_data, outputs, wanted.resamples)
        name, new = records.read_back(files)
        earlier = records.named(row.name)
        is_own = bool(earlier.keys() & authored.files)
        # Having published under a name gives no right to replace what someone else has published under it since.
        theirs = (old for file, old in earlier.items() if file not in authored.files)
        if other := next((old for old in theirs if not versions.same_system(new, old)), None):
            refused.append(f"{row.name} is the name of another system there ({_difference(new, other)})")
        elif name in earlier:  # an interrupted command may have left the row that it was replacing
            for file in earlier.keys() & authored.files - {name}:
                if not versions.lacks(new, earlier[file]):
                    records.delete_row(file)
        elif (reason := _why_kept(new, earlier, is_own)) is not None:
            if reason:
                said.append(f"kept the published {row.name}, {reason}")
        else:
            # Another's row is only outranked. If two people deleted it at once, git could take that for two renamings.
            for file in earlier if is_own else ():
                records.delete_row(file)
            records.add_row(name, new, files)
            authored.files.add(name)
            said.append(_added(new, "added" if not earlier else "replaced your" if is_own else "added a fuller"))
    if refused:
        raise BenchError(
            f"on {about.dataset}, {'; '.join(refused)}. Nothing was changed.\n"
            "Give yours another name (bench run --as, bench submit --name), or publish only others with --systems. "
            f"If that row is yours, take it away first: bench publish {shlex.quote(str(records.folder.parent))} "
            f"--dataset {about.dataset} --remove NAME"
        )
    for part in _further_parts(records, own, wanted):
        said += _merge_part(records, part, authored)
    return said


def _further_parts(records: Records, own: DatasetRows, wanted: Wanted) -> Iterator[Part]:
    standing = {row.name: row for row in records.standing().values()}
    ours = {row.name: parts.stamp(row) for row in own.rows if row.name in standing}
    stamps = {name: stamp for name, stamp in ours.items() if stamp == parts.stamp(standing[name])}
    # Published outputs join the examples that are there, which gives away no further text.
    there = records.of_kind(Examples)
    published = max((len(part.examples) for part in there), default=0)
    count = wanted.examples or (published if wanted.outputs else 0)
    shown = {(name, row.stamp) for part in there for name, row in part.rows.items()}
    for part in parts.further_parts(own, stamps, count, whole=not wanted.systems):
        if isinstance(part, Examples) and not wanted.examples:
            part.rows = {n: row for n, row in part.rows.items() if standing[n].has_outputs or (n, row.stamp) in shown}
        yield part


def remove(records: Records, name: str) -> None:
    """Remove a row and its examples. Removing the last row removes the dataset."""
    for file in records.named(name):
        records.delete_row(file)
    for file, part in list(records.parts.items()):
        if (rest := parts.without(part, name)) != part:
            records.delete_part(file)
            records.add_part(rest)
    if all(row.name == HUMAN for row in records.rows.values()):
        for file in list(records.rows):
            records.delete_row(file)
        for file in list(records.parts):
            records.delete_part(file)


def tidy(records: Records) -> None:
    """Delete the rows that a fuller or equal one of the same system has outranked."""
    for best, row in records.standing().items():
        for file, other in records.named(row.name).items():
            if file != best and not versions.lacks(row, other):
                records.delete_row(file)


def _why_kept(new: Row, earlier: dict[str, Row], is_own: bool) -> str | None:
    """Why the published row is kept; None where the new one replaces it, and empty where the two say the same."""
    if not earlier:
        return None
    old = earlier[versions.fullest(earlier)]
    missing, is_same = versions.lacks(new, old), versions.same_counts(new, old)
    if missing:
        return "" if is_same and versions.same_counts(old, new) else f"which has {wording.listing(missing)}"
    if is_own or versions.lacks(old, new):
        return None
    return "" if is_same else "which is another's run of the same system"


def _merge_part(records: Records, part: Part, authored: Authorship) -> Iterator[str]:
    name, subject = part_file(part)[0], parts.subject(part)
    earlier = {file: old for file, old in records.parts.items() if parts.subject(old) == subject}
    own = earlier.keys() & authored.files
    if name in earlier or (earlier and not own and not _adds_to(part, list(earlier.values()))):
        return
    for file in own:
        records.delete_part(file)
    authored.files.add(records.add_part(part))
    if isinstance(part, Examples):
        yield f"added {len(part.examples):,} items of {part.test_set}, with their inputs, references and outputs"
    elif isinstance(part, About):
        yield f"described the dataset: {part.command}" if part.command else "described the dataset"
    elif not isinstance(part, Sentiment):
        yield f"{'replaced your' if own else 'added'} {subject}"


def _adds_to(part: Part, others: Sequence[Part]) -> bool:
    """Whether a part says more than those that other people published on its subject."""
    if isinstance(part, Examples | Sentiment):
        alike = [other for other in others if isinstance(other, Examples | Sentiment)]
        known = {(name, row.stamp) for other in alike for name, row in other.rows.items()}
        most = max(len(getattr(other, "examples", ())) for other in alike)
        return len(getattr(part, "examples", ())) > most or not known >= {(n, r.stamp) for n, r in part.rows.items()}
    return not isinstance(part, About | Swept)


def _difference(new: Row, old: Row) -> str:
    if not (new.runs and old.runs):
        return "it has other outputs"
    if new.runs[0].plugin != old.runs[0].plugin:
        return f"its plugin is {old.runs[0].plugin}"
    ours, theirs = new.runs[0].settings, old.runs[0].settings
    changed = sorted(key for key in {*ours, *theirs} if ours.get(key) != theirs.get(key))
    return f"it differs in {wording.listing(changed)}" if changed else "it has other code"


def _added(row: Row, verb: str) -> str:
    """The message for an added row. It has the command and settings, for the author to check that none is private."""
    lines = [f"{verb} {row.name}, with its outputs" if row.has_outputs else f"{verb} {row.name}", row.command]
    if row.runs and (settings := settings_line(row.runs[0])):
        lines.append(f"settings: {settings}")
    return "\n    ".join(filter(None, lines))
