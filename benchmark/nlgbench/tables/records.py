"""JSON lines, and the lines of Python literals in Amazon's older files."""

import ast
import json
import re
import warnings
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from nlgbench.api.errors import BenchError
from nlgbench.tables.columns import Column, missing
from nlgbench.tables.lines import numbered_lines, suffix

#: Fields may be absent from a line, so names are gathered from the first thousand, and more while one is missing.
NAME_LINES = 20_000
# Numbers stay as they are written, so that ids stay text.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False)


def first_line(path: Path, encoding: str) -> str:
    """The first line that is not empty."""
    return next((line.strip() for _, line in numbered_lines(path, encoding) if line.strip()), "")


def holds_records(path: Path, encoding: str) -> bool:
    """Whether a text file has an object on each line."""
    return suffix(path) in {".json", ".jsonl", ".ndjson"} or bool(
        re.match(r"""\{\s*(["']).+?\1\s*:""", first_line(path, encoding))
    )


def parse(path: Path, number: int, line: str) -> dict[str, Any]:
    """One line's object."""
    try:
        try:
            record = _DECODER.decode(line)
        except ValueError:
            with warnings.catch_warnings(action="ignore"):  # about unknown escapes
                record = ast.literal_eval(line.strip())
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        record = None
    if not isinstance(record, dict):
        raise BenchError(
            f"{path}, line {number}: this is not one whole JSON object: {line[:60]!r}. "
            "Each row is an object on a line of its own; if this is the last line, the file may be cut off."
        )
    return record


def records(path: Path, encoding: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each object with its line number."""
    return ((number, parse(path, number, line)) for number, line in numbered_lines(path, encoding) if line.strip())


def field_names(path: Path, columns: Sequence[Column], encoding: str) -> list[str]:
    """The names of the fields near the start of the file."""
    names: dict[str, None] = {}
    for count, (_, record) in enumerate(islice(records(path, encoding), NAME_LINES), 1):
        names.update(dict.fromkeys(map(str, record)))
        if count % 1000 == 0 and not missing(list(names), columns):
            break
    return list(names)
