"""What the review systems of Gete (2018) have in common: how they read an input, and the thesis's settings."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from nlgbench import Input, System, setting
from nlgbench_plugins.neural.context import samples
from nlgbench_plugins.neural.decoder import LstmGenerator
from nlgbench_plugins.neural.settings import Settings, with_default

#: Table 10, and sections 6.1 to 6.4. The thesis has no last epoch; its best ones are 10 to 20.
PAPER = {
    "merges": 30_000,
    "embedding": 200,
    "encoder_units": 256,
    "units": 512,
    "layers": 2,
    "dropout": 0.2,
    "batch_size": 50,
    "learning_rate": 0.001,
    "anneal": 0.0,
    "decay": 0.998,
    "clip": 5.0,
    "min_epochs": 5,
    "max_epochs": 100,
    "patience": 2,
}


@dataclass(frozen=True, kw_only=True)
class EncoderSettings(Settings):
    encoder_units: int = setting(64, "Units of the LSTM that reads the input.", above=0)
    encoder_epochs: int = with_default("encoder_epochs", 4)


class ReviewGenerator(LstmGenerator):
    """Reads a description's keywords, and has the rating as a one-hot vector. Another task's input is read as text."""

    @staticmethod
    def read(input: Input) -> str | Sequence[str]:
        return input.fields["keywords"] if _is_product(input) else input.text

    @staticmethod
    def features(input: Input) -> Sequence[float]:
        return [float(input.fields["rating"] == stars) for stars in range(1, 6)] if _is_product(input) else ()


def _is_product(input: Input) -> bool:
    # A user's table may have columns of these names too, but its cells are text.
    return "keywords" in input.fields and isinstance(input.fields.get("rating"), int)


def review_system(
    name: str,
    description: str,
    settings: type = EncoderSettings,
    tasks: Sequence[str] | None = ("reviews",),
    **paper: Any,
) -> System:
    """A review system whose `paper` preset is those of the thesis's values that it has, and its own in `paper`."""
    presets = {"paper": {key: value for key, value in PAPER.items() if hasattr(settings, key)} | paper}
    return System(name=name, tasks=tasks, description=description, settings=settings, presets=presets, samples=samples)
