"""Libraries that are installed only on request."""

from importlib.util import find_spec

from nlgbench import BenchError

_EXTRAS = {"openai": "api", "peft": "hf", "transformers": "hf"}


def require(library: str, needed_by: str) -> None:
    if find_spec(library) is None:
        raise BenchError(
            f"{needed_by} needs the {library} package, which is not installed.\n"
            f'In a clone of nlgbench, run: pip install ".[{_EXTRAS[library]}]"'
        )
