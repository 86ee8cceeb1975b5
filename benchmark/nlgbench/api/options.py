"""A task's options: a dataclass whose fields are flags on the command line, and arguments in Python."""

from collections.abc import Iterator
from dataclasses import MISSING, Field, fields
from pathlib import Path
from typing import Any, get_args, get_type_hints

from nlgbench.api.errors import BenchError, unknown
from nlgbench.api.settings import check_range, shown


def flag_of(option: Field[Any]) -> str:
    return option.metadata.get("flag") or f"--{option.name.replace('_', '-')}"


def build_options(kind: type, given: dict[str, Any]) -> Any:
    """An instance of a task's options dataclass. A path may be given as a string."""
    known, hints = {each.name: each for each in fields(kind)}, get_type_hints(kind)
    for name in given.keys() - known.keys():
        raise unknown("option", name, known)
    for name, each in known.items():
        if name not in given and each.default is each.default_factory is MISSING:
            raise BenchError(f"{flag_of(each)} is missing. {each.metadata.get('help', '')}".strip())
        check_range(flag_of(each), given.get(name), **each.metadata.get("bounds", {}))
    paths = {name for name in given if Path in (hints[name], *get_args(hints[name])) and isinstance(given[name], str)}
    return kind(**{name: Path(value) if name in paths else value for name, value in given.items()})


def as_flags(options: Any) -> Iterator[str]:
    """The words that ask for these options, for a command that may be published."""
    for each in fields(options):
        value, flag = getattr(options, each.name), flag_of(each)
        if value != each.default:
            yield from [flag if value else f"--no-{flag[2:]}"] if isinstance(value, bool) else [flag, shown(value)]
