import json
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import pytest

from nlgbench import BenchError
from nlgbench.api.settings import build_settings, describe_settings
from nlgbench.discovery.config import load_config
from nlgbench.files import to_json


@dataclass(frozen=True)
class Config:
    steps: int = 1
    rate: float = 0.1
    tied: bool = False
    name: str = ""
    topics: int | Literal["auto"] = 3
    limit: int | None = None
    sizes: tuple[int, ...] = (1, 2)
    folder: Path | None = None


def parsed(key, value):
    setting = next(setting for setting in describe_settings(Config) if setting.name == key)
    return getattr(build_settings(Config, json.loads(to_json({key: setting.parse(value)}))), key)


@pytest.mark.parametrize(
    ("key", "written", "value"),
    [
        ("steps", "1e3", 1000),
        ("steps", "9007199254740993", 9007199254740993),
        ("rate", "1", 1.0),
        ("rate", 2, 2.0),
        ("rate", "inf", float("inf")),
        ("tied", "False", False),
        ("tied", True, True),
        ("name", "007", "007"),
        ("name", "none", "none"),
        ("topics", "AUTO", "auto"),
        ("topics", "12", 12),
        ("limit", "none", None),
        ("sizes", "64, 32", (64, 32)),
        ("sizes", [8], (8,)),
        ("folder", "a/b", Path("a/b")),
    ],
)
def test_a_value_gets_its_field_s_type(key, written, value):
    assert parsed(key, written) == value and type(parsed(key, written)) is type(value)


@pytest.mark.parametrize(
    ("key", "written"),
    [("steps", "1.5"), ("steps", True), ("rate", "nan"), ("rate", "0,3"), ("tied", "maybe"), ("sizes", "1,x")],
)
def test_a_value_of_another_type_is_refused(key, written):
    with pytest.raises(BenchError, match=f"{key} cannot be"):
        parsed(key, written)


def test_bench_toml_as_windows_saves_it_reads_the_same(empty_lab):
    Path("bench.toml").write_bytes(b'\xef\xbb\xbf\r\n[Systems.big]\r\nPlugin = "lols"\r\n\r\nEpochs = 3\r\n')
    assert load_config().systems == {"big": {"plugin": "lols", "epochs": 3}}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"[systems.a]\nrate = 0,3", "line 2"),
        ("[systems.a]".encode("utf-16"), "not in UTF-8"),
        (b"[system.a]", 'Did you mean "systems"'),
        (b"[systems]\nrate = 1", "must be a table"),
        (b"[systems.a]\nrate = 1\nRate = 2", "same key twice"),
    ],
)
def test_a_bad_bench_toml_names_its_fault(empty_lab, content, message):
    Path("bench.toml").write_bytes(content)
    with pytest.raises(BenchError, match=message):
        load_config()
