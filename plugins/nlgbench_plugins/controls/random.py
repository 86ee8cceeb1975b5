"""The control that is fluent and ignores its input."""

import json
from collections.abc import Sequence
from pathlib import Path

from nlgbench import Example, Input, System, hookimpl, item_seed
from nlgbench_plugins.controls.samples import draw_references

_POOL = 50_000


@hookimpl
def system() -> System:
    description = "A person's text from the training set, drawn at random: fluent, but about something else"
    return System(name="random", role="control", description=description, placeholders=False, samples=True)


@hookimpl
def train(train_set: Sequence[Example], model_dir: Path, seed: int) -> None:
    (model_dir / "texts.json").write_text(json.dumps(draw_references(train_set, _POOL, seed)))


@hookimpl
def generate(inputs: Sequence[Input], model_dir: Path, seed: int) -> list[str]:
    texts = json.loads((model_dir / "texts.json").read_text())
    return [texts[item_seed(seed, input.id) % len(texts)] for input in inputs]
