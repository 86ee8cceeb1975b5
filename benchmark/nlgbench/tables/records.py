"""JSON lines, JSON arrays, and the lines of Python literals in Amazon's older files."""

import ast
import json
import re
import warnings
from collections import UserString
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from nlgbench.api.errors import BenchError
from nlgbench.tables.columns import Column, missing
from nlgbench.tables.lines import TextFile

#: Fields may be absent from a line, so names are gathered from the first thousand, and more while one is missing.
NAME_LINES = 20_000
SUFFIXES = {".json", ".jsonl", ".ndjson"}
#: The field that holds an array's elements where they are not objects.
ELEMENT = "element"
# A decimal keeps its spelling, and can still be told from a string.
_DECODER = json.JSONDecoder(parse_float=UserString, parse_constant=lambda _: None, strict=False)
_STRING = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\"""")
_NESTED = re.compile(r"""\[\]|[\[({]\s*["'\[{].*["'\]}\w,]\s*[\])}]""", re.DOTALL)


def first_line(file: TextFile) -> str:
    """The first line that is not empty."""
    return next((line.strip() for _, line in file.numbered_lines() if line.strip()), "")


def starts_object(line: str) -> bool:
    return bool(re.match(r"""\{\s*(["']).+?\1\s*:""", line))


def _decode(text: str) -> Any:
    """The value that JSON or a Python literal spells, or None."""
    try:
        try:
            return _DECODER.decode(text)
        except ValueError:
            with warnings.catch_warnings(action="ignore"):  # about unknown escapes
                return ast.literal_eval(text.strip())
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None


def nested(cell: Any) -> Any:
    """The list or object that pandas or Python spelt out in a cell of text; else the cell itself."""
    if not isinstance(cell, str) or not _NESTED.fullmatch(cell):
        return cell
    # numpy writes no commas between strings, which Python would then join into one.
    value = _decode(re.sub(rf"({_STRING.pattern})(\s+(?=['\"]))?", lambda m: m[1] + "," * bool(m[2]), cell))
    return value if isinstance(value, list | tuple | dict) else cell


def parse(path: Path, number: int, line: str) -> dict[str, Any]:
    """One line's object."""
    record = _decode(line)
    if not isinstance(record, dict):
        raise BenchError(
            f"{path}, line {number}: this is not one whole JSON object: {line[:60]!r}. "
            "Each row is an object on a line of its own; if this is the last line, the file may be cut off."
        )
    return record


def object_lines(file: TextFile) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each object with its line number."""
    return ((number, parse(file.path, number, line)) for number, line in file.numbered_lines() if line.strip())


def array(file: TextFile) -> list[tuple[int, dict[str, Any]]]:
    """Each element of a file that is one array, with its number."""
    try:
        elements = _DECODER.decode("\n".join(file.lines()))
    except (ValueError, RecursionError) as error:
        raise BenchError(f"{file.path} is not one whole JSON array ({error}). The file may be cut off.") from None
    return list(enumerate((each if isinstance(each, dict) else {ELEMENT: each} for each in elements), 1))


def field_names(objects: Iterable[tuple[int, dict[str, Any]]], columns: Sequence[Column]) -> list[str]:
    """The names of the fields near the start of the file."""
    names: dict[str, None] = {}
    for count, (_, record) in enumerate(islice(objects, NAME_LINES), 1):
        names.update(dict.fromkeys(map(str, record)))
        if count % 1000 == 0 and not missing(list(names), columns):
            break
    return list(names)
