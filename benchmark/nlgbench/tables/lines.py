"""From a file, compressed or not, to its lines."""

import bz2
import lzma
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from io import TextIOWrapper
from pathlib import Path
from typing import Any, BinaryIO

from isal import igzip, isal_zlib

from nlgbench.api.errors import BenchError
from nlgbench.files import UTF8

#: The most characters in a line or a cell.
MAX_ROW = 16_000_000

_UNPACKERS: dict[str, Callable[[BinaryIO], Any]] = {".gz": igzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_OTHER_FORMATS = {
    **dict.fromkeys((".xlsx", ".xls", ".ods", ".numbers"), "a spreadsheet. Save it as CSV"),
    **dict.fromkeys((".zip", ".tar", ".tgz", ".7z", ".zst"), "an archive. Unpack it; .gz, .bz2 and .xz are read as is"),
}


class Damaged(BenchError):
    """A compressed file is cut off or corrupt."""

    def __init__(self, path: Path, cause: Exception) -> None:
        super().__init__(f"{path} is cut off or damaged ({cause}). Download or copy it again.")
        self.path = path


def suffix(path: Path) -> str:
    """A file's suffix, looking past that of its compression."""
    packed = path.suffix.lower() in _UNPACKERS
    return (path.with_suffix("") if packed else path).suffix.lower()


@contextmanager
def opened(path: Path) -> Iterator[tuple[BinaryIO, BinaryIO]]:
    """A file's unpacked bytes, and the file itself, whose position tells how far the reading is."""
    if kind := _OTHER_FORMATS.get(suffix(path)):
        raise BenchError(f"{path} is {kind}.")
    if not path.is_file():
        cause = "is a folder" if path.is_dir() else "is a pipe or a device" if path.exists() else "does not exist"
        raise BenchError(f"{path} {cause}. Give the path of a file.")
    unpack = _UNPACKERS.get(path.suffix.lower())
    try:
        with path.open("rb") as file, unpack(file) if unpack else file as content:
            yield content, file
    except (OSError, EOFError, isal_zlib.error, lzma.LZMAError) as error:  # type: ignore[misc]
        if isinstance(error, OSError) and error.errno:
            raise BenchError(f"{path} cannot be read: {error.strerror}.") from None
        raise Damaged(path, error) from None


def numbered_lines(path: Path, encoding: str = UTF8) -> Iterator[tuple[int, str]]:
    """Each line with its number, and without its line end."""
    number, previous = 0, ""
    try:
        with opened(path) as (content, _), TextIOWrapper(content, encoding, newline="") as text:
            for line in iter(partial(text.readline, MAX_ROW + 1), ""):
                # CR CR LF is one line end: Python's csv module writes it on Windows, to a file opened in text mode.
                if line != "\r\n" or not previous.endswith("\r"):
                    number += 1
                    if len(line) > MAX_ROW:
                        raise too_long(path, number)
                    if number == 1 and "\0" in line:
                        raise UnicodeError
                    yield number, line.rstrip("\r\n").removeprefix("\ufeff")
                previous = line
    except LookupError:
        raise BenchError(f'there is no encoding "{encoding}". Give --encoding one like cp1252 or utf-16.') from None
    except UnicodeError:
        raise not_text(path, encoding) from None


def not_text(path: Path, encoding: str) -> BenchError:
    """The error for bytes that are not in the expected encoding."""
    return BenchError(
        f"{path} is not {'UTF-8' if encoding == UTF8 else encoding} text. Save it as UTF-8, or name its encoding: "
        "--encoding cp1252 or --encoding utf-16 are usual on Windows."
    )


def too_long(path: Path, line: int) -> BenchError:
    """The error for a row past the limit."""
    return BenchError(f"{path}, line {line}: a row may have at most {MAX_ROW:,} characters. Put one row on each line.")


def read_lines(path: Path, *, encoding: str = UTF8) -> list[str]:
    """Every line of a text file, empty ones too, without line ends."""
    return [line for _, line in numbered_lines(Path(path), encoding)]
