"""A dataset's studies and ratings, in one SQLite file, which several commands can write at once."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

import msgspec

from nlgbench import BenchError
from nlgbench.files import write_whole
from nlgbench.tables import read_lines
from nlgbench_leaderboard.human.ratings import Rating
from nlgbench_leaderboard.human.study import Study

_COLUMNS = ", ".join(Rating._fields)
_SCHEMA = f"""
create table if not exists studies (name primary key, study);
create table if not exists ratings (
    test_set, {_COLUMNS}, primary key (rater, screen, criterion, system, scale, test_set, text)
) without rowid;
"""


class Store:
    def __init__(self, folder: Path) -> None:
        self.path = folder / "human" / "ratings.sqlite"
        self._excluded = self.path.with_name("excluded-raters.txt")

    def studies(self) -> dict[str, Study]:
        return {name: msgspec.json.decode(study, type=Study) for name, study in self._select("select * from studies")}

    def begin(self, study: Study) -> Study:
        """Keep a new study. If another command has just begun one of that name, give that one."""
        with self._transaction() as database:
            database.execute("insert or ignore into studies values (?, ?)", (study.name, msgspec.json.encode(study)))
        return self.studies()[study.name]

    def served(self, study: Study, port: int) -> None:
        with self._transaction() as database:
            record = msgspec.json.encode(replace(study, port=port))
            database.execute("replace into studies values (?, ?)", (study.name, record))

    def excluded(self) -> set[str]:
        """The raters whose ratings are kept, but do not count."""
        return set(read_lines(self._excluded)) if self._excluded.exists() else set()

    def set_excluded(self, raters: Iterable[str]) -> None:
        write_whole(self._excluded, "".join(f"{rater}\n" for rater in sorted(raters)))

    def test_sets(self) -> list[str]:
        """Those that have ratings."""
        return [name for (name,) in self._select("select distinct test_set from ratings order by test_set = 'dev', 1")]

    def add(self, ratings: Iterable[tuple[str, Rating]]) -> int:
        """Store all, each under its test set, or none. Gives how many are new. A second answer replaces the first."""
        with self._transaction() as database:
            marks = ", ".join("?" * (1 + len(Rating._fields)))
            rows = [(test_set, *rating) for test_set, rating in ratings]
            new = database.executemany(f"insert or ignore into ratings values ({marks})", rows).rowcount
            if new < len(rows):
                database.executemany(f"replace into ratings values ({marks})", rows)
            return new

    def ratings(self, test_set: str) -> list[Rating]:
        return list(map(Rating._make, self._select(f"select {_COLUMNS} from ratings where test_set = ?", test_set)))

    def answers(self, study: Study, rater: str) -> dict[tuple[str, str, str], float]:
        """What a rater has said in a study, by screen, criterion and system."""
        query = "select screen, criterion, system, value from ratings where rater = ? and batch = ?"
        rows = self._select(query, rater, study.name)
        return {(screen, criterion, system): value for screen, criterion, system, value in rows}

    def _select(self, query: str, *values: str) -> list[tuple]:
        if not self.path.exists():
            return []
        with self._transaction() as database:
            return database.execute(query, values).fetchall()

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with closing(sqlite3.connect(self.path, timeout=30)) as database, database:
                database.executescript(_SCHEMA)
                yield database
        except sqlite3.DatabaseError as error:
            raise BenchError(f"the ratings in {self.path} cannot be used: {error}. Nothing was changed.") from error
