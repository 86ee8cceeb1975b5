"""bench.toml, in the current folder: plugin files, settings of systems and metrics, credits, and the cluster."""

import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec

from nlgbench.api.errors import BenchError, require_known
from nlgbench.api.system import checked_name
from nlgbench.files import UTF8

FILE = Path("bench.toml")
EXAMPLES = {
    "plugins": 'It is a list of files, such as plugins = ["mine.py"]',
    "controls": 'It is a list of names, such as controls = ["constant"]',
    "systems": "Each system must be a table of its own, such as [systems.my-variant]",
    "metrics": "Each metric must be a table of its own, such as [metrics.bertscore]",
    "credits": 'Write "DATASET" = "A sentence.", with both in quotes',
    "slurm": 'Write, for example, gpus = 1, time = 240 (minutes), memory = "32G" or setup = ["module load cuda"]',
}


class SlurmConfig(msgspec.Struct, omit_defaults=True):
    partition: str = ""
    account: str = ""
    gpus: int = 0
    cpus: int = 0
    memory: str = ""
    time: int = 0
    setup: list[str] = []
    sbatch: dict[str, Any] = {}
    folder: str = ""


class Config(msgspec.Struct):
    """What bench.toml holds. Every key is lower-cased, except the names of systems."""

    plugins: list[str] = []
    #: The controls that are added to every run; None for all.
    controls: list[str] | None = None
    #: For each variant's name: `plugin`, perhaps `preset`, and settings.
    systems: dict[str, dict[str, Any]] = {}
    metrics: dict[str, dict[str, Any]] = {}
    #: For each dataset's name: whose data, outputs and ratings its pages show.
    credits: dict[str, str] = {}
    slurm: SlurmConfig = msgspec.field(default_factory=SlurmConfig)


def load_config() -> Config:
    if not FILE.is_file():
        return Config()
    try:
        content = _lower_keys(tomllib.loads(FILE.read_text(encoding=UTF8)), Config.__struct_fields__)
    except UnicodeDecodeError:
        raise BenchError(f"{FILE} is not in UTF-8, as TOML must be. Save it again with that encoding.") from None
    except tomllib.TOMLDecodeError as error:
        raise BenchError(f"{FILE} is not valid TOML: {error}") from None
    for part in content.keys() & {"metrics", "credits", "slurm"}:
        content[part] = _lower_keys(content[part], SlurmConfig.__struct_fields__ if part == "slurm" else ())
    try:
        config = msgspec.convert(content, Config)
    except msgspec.ValidationError as error:
        advice = next(example for part, example in EXAMPLES.items() if f"$.{part}" in str(error))
        raise BenchError(f"{FILE}: {str(error).replace('$.', '')}. {advice}") from None
    config.systems = {checked_name(name): {"plugin": name, **_lower_keys(t)} for name, t in config.systems.items()}
    return config


def plugin_files(named: Sequence[Path | str] | None) -> list[Path]:
    """Those in bench.toml, and those that a command names."""
    return list(map(Path, [*load_config().plugins, *(named or ())]))


def _lower_keys(table: Any, known: Sequence[str] = ()) -> Any:
    if not isinstance(table, dict):
        return table
    lowered = {key.lower(): value for key, value in table.items()}
    if len(lowered) < len(table):
        raise BenchError(f"a table in {FILE} has the same key twice, in different letter case. Keep one.")
    if known:
        require_known(f"key of {FILE} called", lowered, known)
    return lowered
