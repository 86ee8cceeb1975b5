"""The fast way through large files of JSON lines or Python literals: whole blocks, and only the wanted fields."""

import ast
import codecs
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from operator import attrgetter
from pathlib import Path
from typing import Any

import msgspec

from nlgbench.api.errors import BenchError
from nlgbench.tables.lines import MAX_ROW, TextFile, opened, too_long
from nlgbench.tables.records import parse

#: Bytes read at a time. Blocks that fit the processor's cache are read faster than larger ones.
BLOCK = 1 << 18
# A stretch whose strings need only their quotes changed, then a string that is JSON already, or one with escapes.
_STRETCH = re.compile(
    rb"""((?:[^'"]++|'[^'"\\]*+')*+)(?:("[^"\\]*+")|('(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+")|(.*))""", re.DOTALL
)
_UNKNOWN_ESCAPE = re.compile(rb"""\\[^\\'"abfnrtvxuU]""")


def columns(file: TextFile, names: Sequence[str]) -> Iterator[tuple[list[Sequence[Any]], int]]:
    """For each block, the values of each named field, and how many bytes of the file have been read."""
    fields = {f"field{place}": name for place, name in enumerate(names)}
    record = msgspec.defstruct("Record", [(field, Any, None) for field in fields], rename=fields, gc=False)
    decoder = msgspec.json.Decoder(record, float_hook=str)

    def lenient(line: bytes, number: int) -> Any:
        for convert in (bytes, literal_as_json):
            with suppress(ValueError, SyntaxError, RecursionError):
                return decoder.decode(convert(line))
        try:
            return record(*map(parse(file.path, number, line.decode()).get, names))
        except UnicodeError:
            raise file.not_text(number) from None

    for index, (block, done) in enumerate(_blocks(file.path)):
        try:
            records = decoder.decode_lines(block)
        except (ValueError, RecursionError):
            lines = [(line, number) for number, line in enumerate(block.split(b"\n"), 1) if line.strip()]
            try:
                records = [lenient(line, number) for line, number in lines]
            except BenchError:
                # Counting line ends costs a fifth of the reading, so it is done only to report a fault.
                before = _lines_in(file.path, index)
                records = [lenient(line, before + number) for line, number in lines]
        yield [list(map(attrgetter(field), records)) for field in fields], done


def literal_as_json(line: bytes) -> bytes:
    """Respell the strings of a Python literal as JSON has them, which is many times as fast as parsing it whole."""
    return b"".join(
        stretch.replace(b"'", b'"') + ready + (escaped and _string_as_json(escaped)) + rest
        for stretch, ready, escaped, rest in _STRETCH.findall(line)
    )


def _string_as_json(literal: bytes) -> bytes:
    if _UNKNOWN_ESCAPE.search(literal):
        raise ValueError("left to the full parser")
    return msgspec.json.encode(ast.literal_eval(literal.decode()))


def _blocks(path: Path) -> Iterator[tuple[bytes, int]]:
    with opened(path) as (content, file):
        for index, block in enumerate(iter(lambda: content.read(BLOCK), b"")):
            rest = content.readline(MAX_ROW)
            if len(rest) == MAX_ROW:
                raise too_long(path, _lines_in(path, index) + block.count(b"\n") + 1)
            yield block.removeprefix(codecs.BOM_UTF8) + rest, file.tell()


def _lines_in(path: Path, blocks: int) -> int:
    return sum(block.count(b"\n") for block, _ in islice(_blocks(path), blocks))
