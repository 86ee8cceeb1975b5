"""A task's options: a dataclass whose fields are flags on the command line, and arguments in Python."""

from collections.abc import Iterator
from dataclasses import MISSING, Field, fields
from pathlib import Path
from typing import Any, get_args, get_origin, get_type_hints

from nlgbench.api.errors import BenchError, require_known
from nlgbench.api.secrets import HIDDEN, is_secret_name
from nlgbench.api.settings import check_range, shown


def flag_of(option: Field[Any]) -> str:
    return option.metadata.get("flag") or f"--{option.name.replace('_', '-')}"


def is_secret(option: Field[Any]) -> bool:
    """Declared so, or named like one. An option called `key` names a column, as in `bench submit --key`."""
    return bool(option.metadata.get("secret")) or (is_secret_name(option.name) and option.name != "key")


def file_flags(kind: type) -> set[str]:
    """The flags of an options dataclass that name a file or a folder."""
    hints = get_type_hints(kind)
    return {flag_of(each) for each in fields(kind) if _takes_path(hints[each.name])}


def build_options(kind: type, given: dict[str, Any]) -> Any:
    """An instance of a task's options dataclass. A path may be given as a string."""
    known, hints = {each.name: each for each in fields(kind)}, get_type_hints(kind)
    require_known("option", given, known)
    for name, each in known.items():
        if name not in given and each.default is MISSING and each.default_factory is MISSING:
            raise BenchError(f"{flag_of(each)} is missing. {each.metadata.get('help', '')}".strip())
        check_range(flag_of(each), given.get(name), **each.metadata.get("bounds", {}))
    return kind(**{name: _converted(value, hints[name]) for name, value in given.items()})


def as_flags(options: Any) -> Iterator[str]:
    """These options as command-line arguments that may be published: no secret, and no folder of a path."""
    for each in fields(options):
        value, flag = getattr(options, each.name), flag_of(each)
        if value == each.default:
            continue
        if isinstance(value, bool):
            yield flag if value else f"--no-{flag[2:]}"
            continue
        for part in value if isinstance(value, tuple) else [value]:
            yield from (flag, HIDDEN if is_secret(each) else shown(part))


def _converted(value: Any, hint: Any) -> Any:
    if get_origin(hint) is tuple:
        return tuple(
            _converted(one, get_args(hint)[0]) for one in (value if isinstance(value, list | tuple) else [value])
        )
    return Path(value) if isinstance(value, str) and _takes_path(hint) else value


def _takes_path(hint: Any) -> bool:
    return Path in (hint, *get_args(hint))
