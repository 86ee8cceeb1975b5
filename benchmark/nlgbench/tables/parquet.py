"""Parquet, through duckdb."""

import glob
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from nlgbench.api.errors import BenchError
from nlgbench.tables.lines import opened


def is_parquet(path: Path) -> bool:
    with opened(path) as (_, file):
        return path.suffix.lower() == ".parquet" or file.read(5) == b"PAR1\x15"


def column_names(path: Path) -> list[str]:
    return [name for name, *_ in _query(path, "describe select *")]


def rows(path: Path, names: Sequence[str]) -> Iterator[tuple[int, tuple[Any, ...]]]:
    """The number of each row, and its values in the named columns."""
    quoted = ('"' + name.replace('"', '""') + '"' for name in names)
    return enumerate(_query(path, f"select {', '.join(quoted)}"), 1)


def _query(path: Path, select: str) -> Iterator[tuple[Any, ...]]:
    import duckdb

    source = "read_parquet(?, hive_partitioning = false, binary_as_string = true)"
    try:
        with duckdb.connect() as database:
            result = database.execute(f"{select} from {source}", [glob.escape(str(path.resolve()))])
            while batch := result.fetchmany(10_000):
                yield from batch
    except duckdb.Error as error:
        cause = str(error).splitlines()[0]
        raise BenchError(f"{path} is cut off, or is not Parquet ({cause}). Export or copy it again.") from None
