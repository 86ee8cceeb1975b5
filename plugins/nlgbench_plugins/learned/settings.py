"""The settings of a metric whose model runs on this machine."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from nlgbench import setting


@dataclass(frozen=True, kw_only=True)
class EncoderSettings:
    model: str = setting(help="A model's name on the Hugging Face Hub, or its folder.")
    revision: str = setting("main", "The model's branch, tag or commit on the Hub.")
    precision: Literal["float32", "bfloat16"] = setting(
        "float32", "bfloat16 is faster where the hardware has it, and moves each text's score a little."
    )
    batch_tokens: int | None = setting(
        None, "Tokens encoded at once. Default: 1,024 on a CPU, and 16,384 elsewhere.", affects_result=False, above=0
    )

    def __post_init__(self) -> None:
        # Spelt as a path, a folder is told from a Hub model in the signature, and a change in its files is noticed.
        if "/" not in self.model and Path(self.model).is_dir():
            object.__setattr__(self, "model", f"./{self.model}")
