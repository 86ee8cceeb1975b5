"""METEOR's tables, which are read as data."""

from importlib.resources import files
from pathlib import Path
from zipfile import ZipFile


def resource(name: str) -> Path:
    """One of METEOR's files, which the pycocoevalcap package carries."""
    return Path(str(files("pycocoevalcap") / "meteor" / name))


def jar_lines(member: str) -> list[str]:
    with ZipFile(resource("meteor-1.5.jar")) as jar:
        return jar.read(member).decode().splitlines()
