"""Libraries that are installed only on request."""

from importlib.util import find_spec

from nlgbench import BenchError


def require(library: str, system: str) -> None:
    """A system's extra has the system's name."""
    if find_spec(library) is None:
        raise BenchError(
            f"the system {system} needs the {library} package, which is not installed.\n"
            f'In a clone of nlgbench, run: pip install ".[{system}]"'
        )
