"""What a finished step leaves in a workspace: a model's record, and outputs."""

import logging
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar, cast

import msgspec

from nlgbench.discovery.opened_files import FileDigests
from nlgbench.files import DamagedFile, read_json

Record = TypeVar("Record")
log = logging.getLogger("nlgbench")


class StepRecord(msgspec.Struct, kw_only=True):
    seconds: float = 0.0
    peak_memory_mb: float = 0.0
    curves: dict[str, list[dict[str, float]]] = {}
    facts: dict[str, Any] = {}
    tallies: dict[str, int] = {}
    #: What the plugin read, beside its code and its arguments.
    files: FileDigests = {}
    #: `cpu`, `cuda`, …; empty for a system that takes no device.
    device: str = ""
    #: Seconds since 1970.
    finished: float = 0.0


class ModelRecord(StepRecord, kw_only=True):
    system: str
    seed: int
    settings: dict[str, Any]
    trained: bool
    hardware: str
    versions: dict[str, str]
    #: The bytes in each of the plugin's files.
    sizes: dict[str, int] = {}


class OutputsRecord(StepRecord, kw_only=True):
    """All of `Outputs` but the texts, which is quicker to read."""

    digest: str
    samples: int = 1


class Outputs(OutputsRecord, kw_only=True):
    #: Each id's output. `more` has the further samples.
    texts: dict[str, str] = {}
    more: list[dict[str, str]] = []
    #: In a likelihood's file: for each id and reference, its log-probability with its own input and with another's.
    log_probabilities: dict[str, dict[str, tuple[float | None, float | None]]] = {}


def read_record(path: Path, kind: type[Record], way_out: str) -> Record | None:
    """The file's record, or None. A damaged file gets one warning and counts as missing, so it is made again."""
    try:
        stat = path.stat()
    except FileNotFoundError:
        return None
    return _read(path, cast(Any, kind), way_out, (stat.st_mtime_ns, stat.st_size, stat.st_ino))


@lru_cache(maxsize=16384)
def _read(path: Path, kind: Any, way_out: str, _version: tuple[int, ...]) -> Any:
    try:
        return read_json(path, kind)
    except DamagedFile as error:
        log.warning("warning: %s is damaged (%s). %s", path, error.cause, way_out)
        return None
