"""From a file, compressed or not, to its lines."""

import bz2
import lzma
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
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
_ARCHIVES = {".zip", ".tar", ".tgz", ".7z", ".zst"}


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
    if suffix(path) in _ARCHIVES:
        raise BenchError(f"{path} is an archive. Unpack it; .gz, .bz2 and .xz are read as is.")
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


@dataclass(frozen=True)
class TextFile:
    """A file, its encoding, and the command-line flag that sets the encoding."""

    path: Path
    encoding: str = UTF8
    flag: str = "--encoding"

    def numbered_lines(self, newline: str = "") -> Iterator[tuple[int, str]]:
        """Each line with its number, and without its line end. `newline` is as for `open`."""
        number, previous = 0, ""
        try:
            with opened(self.path) as (content, _), TextIOWrapper(content, self.encoding, newline=newline) as text:
                for line in iter(partial(text.readline, MAX_ROW + 1), ""):
                    # CR CR LF is one line end: Python's csv module writes it on Windows, to a file opened in text mode.
                    if line != "\r\n" or not previous.endswith("\r"):
                        if len(line) > MAX_ROW:
                            raise too_long(self.path, number + 1)
                        if not number and "\0" in line:
                            raise UnicodeError
                        number += 1
                        yield number, line.rstrip("\r\n").removeprefix("\ufeff")
                    previous = line
        except LookupError:
            raise BenchError(f'there is no encoding "{self.encoding}". Give {self.flag} one like cp1252.') from None
        except UnicodeError as error:
            # Text is decoded a block at a time, so the block's lines before the fault have not been counted.
            before = error.object[: error.start] if isinstance(error, UnicodeDecodeError) else b""
            raise self.not_text(number + 1 + (before.count(b"\n") or before.count(b"\r"))) from None

    def lines(self) -> list[str]:
        """Every line. A lone CR ends one only in a file that has no LF between its lines."""
        lines = [line for _, line in self.numbered_lines("\n")]
        return lines if len(lines) > 1 else [line for _, line in self.numbered_lines()]

    def not_text(self, line: int) -> BenchError:
        """The error for bytes that are not in the expected encoding."""
        return BenchError(
            f"{self.path}, line {line}: this is not {'UTF-8' if self.encoding == UTF8 else self.encoding} text. "
            f"Save it as UTF-8, or name its encoding: {self.flag} cp1252 or {self.flag} utf-16 are usual on Windows."
        )


def too_long(path: Path, line: int) -> BenchError:
    """The error for a row past the limit."""
    return BenchError(f"{path}, line {line}: a row may have at most {MAX_ROW:,} characters. Put one row on each line.")


def read_lines(path: Path, *, encoding: str = UTF8) -> list[str]:
    """Every line of a text file, empty ones too, without line ends."""
    return TextFile(Path(path), encoding).lines()
