"""One dataset's records in a published folder, and the changes to them that are not written yet.

A file's name ends with a hash of its content, and no file is ever edited. Two people's additions therefore merge in git
without conflict, and where both have added the same row, reading chooses between the two.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import TypeVar

import msgspec

from nlgbench import BenchError
from nlgbench.boards import published
from nlgbench.boards.published import COUNTS, OUTPUTS, RECORD, Row, checking, read_bounded, read_row
from nlgbench.files import to_json
from nlgbench_leaderboard.folder import file_names
from nlgbench_leaderboard.shared import versions
from nlgbench_leaderboard.shared.parts import About, Part, subject

ROWS, ABOUT = "rows", "about"
_MOST_BYTES = 45 << 20

P = TypeVar("P")
_installed_metrics = cache(published.load_metrics)


@dataclass
class Records:
    """`parts` and `rows` go by their files' names."""

    folder: Path
    parts: dict[str, Part] = field(default_factory=dict)
    rows: dict[str, Row] = field(default_factory=dict)
    added: dict[Path, bytes] = field(default_factory=dict)
    deleted: list[Path] = field(default_factory=list)

    @classmethod
    def read(cls, folder: Path, problems: list[str] | None = None) -> Records:
        """A bad row raises an error, or is left out and described among the `problems`."""
        records = cls(folder)
        if file_names([folder.name]) != [folder.name]:  # pages link to it
            raise BenchError(f"{folder} cannot be a dataset's folder. Name it with small letters, digits, _ and -.")
        for path in (folder, folder / ABOUT, folder / ROWS):
            if path.is_symlink():
                raise BenchError(f"{path} is a link, and a leaderboard's records must lie in its folder. Replace it.")
        for path in _record_files(folder / ABOUT):
            with checking(path):
                records.parts[path.name] = msgspec.json.decode(read_bounded(path, _MOST_BYTES), type=Part)
        described = records.of_kind(About)
        if not described:
            raise BenchError(f"{folder / ABOUT} lacks its dataset file, which the rows need. Restore it from git.")
        first = described[0]
        if any(other.dataset != first.dataset or other_test_sets(first, other) for other in described[1:]):
            raise BenchError(
                f"{folder / ABOUT} describes two datasets with different test data.\n"
                "Undo the merge of one, and have its author prepare it under another --name."
            )
        for path in _record_files(folder / ROWS):
            try:
                records.rows[path.name] = read_row(path, first.test_data, _installed_metrics())
            except BenchError as error:
                if problems is None:
                    raise
                problems.append(str(error))
        return records

    @property
    def about(self) -> About:
        return self.of_kind(About)[0]

    def of_kind(self, kind: type[P]) -> list[P]:
        return [part for _, part in sorted(self.parts.items()) if isinstance(part, kind)]

    def named(self, name: str) -> dict[str, Row]:
        return {file: row for file, row in self.rows.items() if row.name == name}

    def standing(self) -> dict[str, Row]:
        """The rows on the board, by their files."""
        by_name: dict[str, dict[str, Row]] = {}
        for file, row in sorted(self.rows.items()):
            by_name.setdefault(row.name, {})[file] = row
        chosen = {}
        for name, own in sorted(by_name.items()):
            best = versions.fullest(own)
            if other := next((file for file, row in own.items() if not versions.same_system(row, own[best])), None):
                raise BenchError(
                    f"two different systems are called {name} in {self.folder / ROWS}: {best} and {other}.\n"
                    "Delete the later one's files, and have its author publish it under another name."
                )
            chosen[best] = own[best]
        return chosen

    def read_back(self, files: Mapping[str, bytes]) -> tuple[str, Row]:
        """A new row as every reader will have it, and its file's name."""
        [name] = (name for name in files if name.endswith(RECORD))
        return name, read_row(self.folder / ROWS / name, self.about.test_data, _installed_metrics(), files)

    def add_row(self, name: str, row: Row, files: Mapping[str, bytes]) -> None:
        self.rows[name] = row
        self.added |= {self.folder / ROWS / file: content for file, content in files.items()}

    def delete_row(self, file: str) -> None:
        del self.rows[file]
        self.deleted += [(self.folder / ROWS / file).with_suffix(suffix) for suffix in (RECORD, COUNTS, OUTPUTS)]

    def add_part(self, part: Part) -> str:
        name, content = part_file(part)
        if len(content) > _MOST_BYTES:
            raise BenchError(f"{self.folder / ABOUT / name} would be over {_MOST_BYTES >> 20} MB. Ask for less.")
        with checking(self.folder / ABOUT / name):
            self.parts[name] = msgspec.json.decode(content, type=Part)
        self.added[self.folder / ABOUT / name] = content
        return name

    def delete_part(self, file: str) -> None:
        del self.parts[file]
        self.deleted.append(self.folder / ABOUT / file)


def read_folder(folder: Path, problems: list[str] | None = None) -> list[Records]:
    """Every dataset that has records, in the order of their folders."""
    held = {path.parent.parent for kind in (ABOUT, ROWS) for path in folder.glob(f"*/{kind}/*.*{RECORD}")}
    # Another's folder may have such names by chance.
    own = [each for each in held if any(each.glob(f"{ABOUT}/dataset.*")) or any(each.glob(f"{ROWS}/*{COUNTS}"))]
    found: dict[str, Records] = {}
    for records in (Records.read(each, problems) for each in sorted(own)):
        if (other := found.setdefault(records.about.dataset, records)) is not records:
            raise BenchError(f"{other.folder} and {records.folder} both hold {other.about.dataset}. Keep one of them.")
    return list(found.values())


def part_file(part: Part) -> tuple[str, bytes]:
    content = to_json(part) + b"\n"
    return f"{subject(part)}.{sha256(content).hexdigest()[:10]}{RECORD}", content


def other_test_sets(one: About, other: About) -> list[str]:
    """The test sets of `one` that `other` does not have with the same items."""
    return [split for split, own in one.test_data.items() if not own.same_items(other.test_data.get(split))]


def _record_files(folder: Path) -> list[Path]:
    """A name with a dot first is that of a file that was being written."""
    return sorted(folder.glob(f"[!.]*{RECORD}"))
