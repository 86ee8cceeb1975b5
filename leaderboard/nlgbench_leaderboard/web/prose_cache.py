"""Prose that is kept between commands: at the thesis's size, making it again would take most of a page's time."""

from __future__ import annotations

import inspect
from collections.abc import Sequence
from hashlib import blake2b
from pathlib import Path

from nlgbench import fingerprint
from nlgbench.files import write_whole
from nlgbench.text import prose


def cached_prose(texts: Sequence[str], folder: Path, owner: str) -> list[str]:
    """Each owner of texts has one file: a digest of them and of the code, then a line for each."""
    path = folder / f"{fingerprint(owner)}.txt"
    digest = blake2b("\0".join([inspect.getsource(prose), *texts]).encode()).hexdigest()
    stored, *lines = path.read_text("utf-8", errors="replace").split("\n") if path.is_file() else [""]
    if stored != digest or len(lines) != len(texts):
        lines = list(map(prose.prose, texts))
        write_whole(path, "\n".join([digest, *lines]))
    return lines
