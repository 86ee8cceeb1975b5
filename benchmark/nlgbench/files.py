"""Writing that a crash or a full disk cannot leave half done."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from secrets import token_hex
from typing import Any

import msgspec

from nlgbench.api.errors import BenchError

#: The default encoding of what users bring: UTF-8, with or without a byte-order mark.
UTF8 = "utf-8-sig"


class DamagedFile(BenchError):
    def __init__(self, path: Path, cause: str) -> None:
        super().__init__(f"{path} is damaged ({cause}). Delete it, and run the command again.")
        self.cause = cause


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a temporary name to write to. Only when the block ends well does that file become `path`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{token_hex(4)}.{path.name}")
    try:
        yield temporary
        flush(temporary)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def write_whole(path: Path, content: str | bytes) -> None:
    """Write all of `content` to `path`, or leave the file as it was."""
    with replacing(path) as temporary:
        temporary.write_bytes(content.encode() if isinstance(content, str) else content)


def to_json(value: object) -> bytes:
    """Records, dataclasses and plain values as JSON. A number that is not finite becomes null."""
    try:
        return msgspec.json.encode(value, enc_hook=_plain)
    except UnicodeEncodeError:  # a file's name that is not UTF-8 holds lone surrogates, which become "?"
        text = json.dumps(msgspec.to_builtins(value, enc_hook=_plain), ensure_ascii=False)
        return msgspec.json.encode(json.loads(text.encode(errors="replace")))


def write_json(path: Path, value: object) -> None:
    write_whole(path, msgspec.json.format(to_json(value), indent=1))


def read_json(path: Path, kind: Any = Any) -> Any:
    """The file's value, validated as `kind`; None where there is no such file."""
    try:
        return msgspec.json.decode(path.read_bytes(), type=kind)
    except FileNotFoundError:
        return None
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise DamagedFile(path, str(error)) from error


def flush(path: Path) -> None:
    """Wait until a file's bytes are on the disk."""
    with path.open("rb") as file:
        os.fsync(file.fileno())


def cache_folder() -> Path:
    """Where downloads and compiled tables are kept between commands: `NLGBENCH_CACHE`, or the user's cache folder."""
    if named := os.environ.get("NLGBENCH_CACHE"):
        return Path(named)
    from platformdirs import user_cache_path

    return user_cache_path("nlgbench")


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):  # numpy's and torch's arrays and numbers
        return value.tolist()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    raise TypeError(f"a {type(value).__name__} cannot be stored as JSON. Give a number, a string, a list or a dict")
