"""What a system plugin says about itself."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from nlgbench.api.errors import BenchError

HUMAN = "human"


@dataclass(frozen=True, kw_only=True)
class System:
    """One architecture, as its `system` hook declares it.

    Attributes:
        tasks: the tasks that it serves; None for any.
        settings: a dataclass, whose instance reaches the hooks as `config`. Its defaults are the `small` preset.
            A field with no default must come from the user, and keeps the system out of `--all`.
        presets: for each other preset, such as `paper`, the settings that it changes.
        role: a control is shown apart and unranked.
        pretrained: it may have seen the test text, and the board says so.
        placeholders: whether it works on the task's masked examples (`Task.mask`) or on the real values.
        samples: whether `generate` draws at random, so that another seed gives other texts from the same model; or a
            function of `config` that says so. Such a system writes several outputs for each item.
        costly: each output is paid for or slow, so it writes one for each item unless `--samples` asks for more.
    """

    name: str
    tasks: Sequence[str] | None = None
    description: str = ""
    settings: type | None = None
    presets: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    role: Literal["system", "control"] = "system"
    pretrained: bool = False
    placeholders: bool = True
    samples: bool | Callable[[Any], bool] = False
    costly: bool = False


def checked_name(name: str) -> str:
    """A row's name is any short line of text that cannot be taken for an option."""
    if not (isinstance(name, str) and name.isprintable() and re.fullmatch(r"[^\s-](.{0,98}\S)?", name)):
        raise BenchError(f"{name!r} cannot be a system's name. Use 1 to 100 characters, with no - or space first.")
    if name.endswith(" (trial)"):
        raise BenchError(f'"{name}" ends as the name of a trial does. Choose another.')
    if name == HUMAN:
        raise BenchError(f'"{HUMAN}" is the name of a control that every board has. Choose another.')
    return name
