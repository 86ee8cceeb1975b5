"""bench.toml, in the current folder: plugin files, variants of systems, credits, and how to reach a cluster."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from nlgbench.api.errors import BenchError, unknown
from nlgbench.api.system import checked_name
from nlgbench.files import UTF8

FILE = Path("bench.toml")


@dataclass(frozen=True)
class Config:
    plugins: Sequence[Path] = ()
    #: For each variant's name: `plugin`, perhaps `preset`, and settings.
    systems: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    #: For each dataset's name, in lower case: whose data, outputs and ratings its pages show.
    credits: Mapping[str, str] = field(default_factory=dict)
    slurm: Mapping[str, Any] = field(default_factory=dict)


def load_config() -> Config:
    if not FILE.is_file():
        return Config()
    try:
        content = _lower_keys(tomllib.loads(FILE.read_text(encoding=UTF8)), str(FILE))
    except UnicodeDecodeError:
        raise BenchError(f"{FILE} is not in UTF-8, as TOML must be. Save it again with that encoding.") from None
    except tomllib.TOMLDecodeError as error:
        raise BenchError(f"{FILE} is not valid TOML: {error}") from None
    parts = [part.name for part in fields(Config)]
    for key in content.keys() - parts:
        raise unknown(f"part of {FILE} called", key, parts)
    plugins = content.get("plugins", [])
    if not isinstance(plugins, list) or not all(isinstance(plugin, str) for plugin in plugins):
        raise BenchError(f'{FILE}: plugins must be a list of files, such as plugins = ["mine.py"]')
    systems = content.get("systems", {})
    if not isinstance(systems, dict):
        raise BenchError(f"{FILE}: each system has a table of its own, such as [systems.my-variant]")
    credits = _lower_keys(content.get("credits", {}), f"{FILE}: [credits]")
    if not all(isinstance(credit, str) for credit in credits.values()):
        raise BenchError(f'{FILE}: under [credits], write "DATASET" = "A sentence.", with both in quotes')
    return Config(
        plugins=[Path(plugin) for plugin in plugins],
        systems={
            checked_name(name): {"plugin": name, **_lower_keys(table, f"{FILE}: [systems.{name}]")}
            for name, table in systems.items()
        },
        credits=credits,
        slurm=_lower_keys(content.get("slurm", {}), f"{FILE}: [slurm]"),
    )


def plugin_files(named: Sequence[Path | str] | None) -> list[Path]:
    """Those in bench.toml, and those that a command names."""
    return [*load_config().plugins, *map(Path, named or ())]


def _lower_keys(table: Any, place: str) -> dict[str, Any]:
    if not isinstance(table, dict):
        raise BenchError(f"{place} must be a table, with its name in square brackets above its settings")
    lowered = {key.lower(): value for key, value in table.items()}
    if len(lowered) < len(table):
        raise BenchError(f"{place} has the same key twice, in different letter case. Keep one.")
    return lowered
