"""Writing that a crash or a full disk cannot leave half done."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from secrets import token_hex
from typing import Any

from nlgbench.api.errors import BenchError

#: The default encoding of what users bring: UTF-8, with or without a byte-order mark.
UTF8 = "utf-8-sig"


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


def write_json(path: Path, value: object) -> None:
    write_whole(path, json.dumps(value, default=asdict, indent=1))


def read_json(path: Path) -> Any:
    """The file's value, or None where there is no such file."""
    try:
        return json.loads(path.read_bytes())
    except FileNotFoundError:
        return None
    except ValueError as error:
        raise BenchError(f"{path} is damaged ({error}). Delete it, and run the command again.") from error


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
