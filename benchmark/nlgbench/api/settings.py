"""A system's settings: how a plugin declares them, and how a user's words become their values."""

import math
import operator
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import MISSING, dataclass, field, fields, replace
from pathlib import Path, PurePath
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from nlgbench.api.errors import BenchError, require_known, unknown
from nlgbench.api.secrets import AMBIGUOUS_NAMES, hidden, is_secret_name

KINDS = {bool: "true or false", int: "a whole number", float: "a number", str: "text", Path: "a path", NoneType: "none"}
WORDS = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}


BOUNDS = {"above": operator.gt, "at_least": operator.ge, "below": operator.lt, "at_most": operator.le}


def setting(
    default: Any = MISSING,
    help: str = "",
    *,
    decoding: bool = False,
    affects_result: bool = True,
    secret: bool = False,
    flag: str | None = None,
    **bounds: float,
) -> Any:
    """A field of a system's settings or a task's options.

    Its type is int, float, bool, str, Path, a Literal, a tuple of one type, or a union of those.

    Args:
        decoding: a change generates the outputs again, and keeps the trained model.
        affects_result: False where a change should redo nothing, as for a number of concurrent requests.
        secret: the value is never printed or stored, and a change redoes nothing.
        flag: for a task's option, its flag on the command line, in place of `--field-name`.
        bounds: `above`, `at_least`, `below` and `at_most`, as `check_range` takes them.
    """
    require_known("argument of `setting` called", bounds, BOUNDS)
    metadata = {"help": help, "decoding": decoding, "affects_result": affects_result, "bounds": bounds}
    return field(default=default, metadata={**metadata, "secret": secret, "flag": flag})


option = setting


def check_range(name: str, value: Any, **bounds: float) -> None:
    """Refuse a number that is not `above`, `at_least`, `below` or `at_most` as given. Other values pass."""
    for number in value if isinstance(value, list | tuple) else [value]:
        if isinstance(number, int | float) and not all(BOUNDS[kind](number, bound) for kind, bound in bounds.items()):
            wanted = " and ".join(f"{kind.replace('_', ' ')} {bound}" for kind, bound in bounds.items())
            raise BenchError(f"{name} is {number}, but must be {wanted}.")


@dataclass(frozen=True)
class Setting:
    """A field of a settings dataclass as plain data, so that values can be checked without importing the plugin."""

    name: str
    kinds: Sequence[str]
    choices: Sequence[Any]
    #: Whether it takes a list.
    many: bool
    required: bool
    default: Any
    help: str = ""
    decoding: bool = False
    affects_result: bool = True
    secret: bool = False
    bounds: Mapping[str, int | float] = field(default_factory=dict)

    def parse(self, value: Any) -> Any:
        """The setting's value, from text on the command line or from a value in bench.toml or Python."""
        parsed = self._converted(value)
        check_range(self.name, parsed, **self.bounds)
        return plain(parsed)

    def _converted(self, value: Any) -> Any:
        with suppress(ValueError):
            return self._one(value, single=not self.many)
        if self.many:
            parts = re.findall(r"[^\s,\[\]()]+", value) if isinstance(value, str) else value
            with suppress(ValueError):
                return [self._one(part) for part in (parts if isinstance(parts, list | tuple) else [parts])]
        accepted = " or ".join([*map(str, self.choices), *self.kinds])
        value = hidden(value, secret=self.secret)
        raise BenchError(f'{self.name} cannot be "{value}". It takes {"a list, each " if self.many else ""}{accepted}.')

    def _one(self, value: Any, single: bool = True) -> Any:
        """One value, or ValueError. Unless `single`, only "none" is taken, which stands for the whole list."""
        text = str(value).strip().lower()
        if text in ("none", "null") and KINDS[NoneType] in self.kinds:
            return None
        if not single or isinstance(value, list | tuple | dict):
            raise ValueError
        for choice in self.choices:
            if str(choice).lower() == text:
                return choice
        with suppress(ValueError):
            number = float(text)
            if KINDS[int] in self.kinds and number.is_integer():
                return int(text) if text.isdigit() else int(number)
            if KINDS[float] in self.kinds and not math.isnan(number):
                return number
        if KINDS[bool] in self.kinds and text in WORDS:
            return WORDS[text]
        if KINDS[str] in self.kinds or KINDS[Path] in self.kinds:
            return str(value)
        raise ValueError


def describe_settings(kind: type | None) -> list[Setting]:
    """The fields that a user can set. A field of another type keeps its default."""
    if kind is None:
        return []
    hints, settings = get_type_hints(kind), []
    for each in fields(kind):
        types = list(_members(hints[each.name]))
        many = any(get_origin(t) in (tuple, list) for t in types)
        types = [m for t in types for m in (_members(get_args(t)[0]) if get_origin(t) in (tuple, list) else [t])]
        if not each.init or not all(t in KINDS or get_origin(t) is Literal for t in types):
            continue
        default = each.default if each.default_factory is MISSING else each.default_factory()
        setting = Setting(
            name=each.name,
            kinds=[KINDS[t] for t in types if t in KINDS],
            choices=[choice for t in types if get_origin(t) is Literal for choice in get_args(t)],
            many=many,
            required=default is MISSING,
            default=None if default is MISSING else plain(default),
            **{key: each.metadata[key] for key in each.metadata.keys() & Setting.__annotations__},
        )
        if setting.secret or (str in types and is_secret_name(each.name)) or hidden(setting.default) != setting.default:
            # The default may be an API key from the environment, so it never leaves the plugin's process.
            affects_result = setting.affects_result and not setting.secret and each.name.lower() in AMBIGUOUS_NAMES
            setting = replace(setting, secret=True, affects_result=affects_result, default=None)
        settings.append(setting)
    return settings


def setting_called(key: str, settings: Sequence[Setting]) -> str | None:
    """The name of the setting that a user means, in any letter case and with hyphens for underscores."""
    return next((each.name for each in settings if each.name.lower() == key.lower().replace("-", "_")), None)


def resolve_settings(
    owner: str, settings: Sequence[Setting], given: Mapping[str, Any], prefix: str = ""
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Every setting's value as it may be stored, and the real values of those that had to be hidden."""
    by_name = {each.name: each for each in settings}
    values = {name: each.default for name, each in by_name.items() if not each.secret}
    for key, value in given.items():
        if not (name := setting_called(key, settings)):
            raise unknown(f"setting of {owner} called", key, by_name)
        try:
            values[name] = by_name[name].parse(value)
        except BenchError as error:
            raise BenchError(f"{owner}: {error}") from None
    for name in by_name.keys() - {setting_called(key, settings) for key in given}:
        if by_name[name].required:
            raise BenchError(f"{owner} needs a setting: add --set {prefix}{name}=VALUE. {by_name[name].help}".strip())
    public = {name: hidden(value, secret=by_name[name].secret) for name, value in values.items()}
    return public, {name: value for name, value in values.items() if value != public[name]}


def build_settings(kind: type | None, values: Mapping[str, Any]) -> Any:
    """The plugin's `config`, from values as JSON holds them."""
    if kind is None:
        return None
    hints = get_type_hints(kind)
    return kind(**{name: _typed(value, hints[name]) for name, value in values.items()})


def plain(value: Any) -> Any:
    """A value as JSON holds it."""
    if isinstance(value, list | tuple):
        return [plain(part) for part in value]
    return str(value) if isinstance(value, PurePath) or value in (math.inf, -math.inf) else value


def shown(value: Any) -> str:
    """A value for a note or a command that may be published: a local path becomes its name, and a URL `URL`."""
    if isinstance(value, list | tuple):
        return ",".join(map(shown, value))
    if isinstance(value, PurePath) or (isinstance(value, str) and _is_local_path(value)):
        return PurePath(value).name or "."
    if isinstance(value, str):
        return "URL" if re.fullmatch(r"\S+://\S*", value) else hidden(value)
    return str(value).lower()


def _is_local_path(text: str) -> bool:
    """A prompt may begin with a slash too, as `/no_think Write a review` does."""
    starts_like_a_path = re.match(r"(~\w*|\.\.?)?/", text) and "\n" not in text
    return bool(starts_like_a_path) and ("/" in text.split()[0][1:] or " " not in text)


def _members(hint: Any) -> Iterator[Any]:
    yield from get_args(hint) if get_origin(hint) in (Union, UnionType) else [hint]


def _typed(value: Any, hint: Any) -> Any:
    members = list(_members(hint))
    if isinstance(value, list):
        sequence = next(member for member in members if get_origin(member) in (tuple, list))
        return get_origin(sequence)(_typed(part, get_args(sequence)[0]) for part in value)
    if value in ("inf", "-inf") and float in members:
        return float(value)
    return Path(value) if isinstance(value, str) and Path in members and str not in members else value
