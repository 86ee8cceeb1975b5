"""What a user can change about `lols`."""

from dataclasses import dataclass
from typing import Literal

from nlgbench import setting


@dataclass(frozen=True)
class Settings:
    references: Literal["multi", "single"] = setting("multi", "Train on all of an input's references, or on one.")
    epochs: int = setting(2, "Epochs of imitation learning, after the supervised passes.", at_least=0)
    passes: int = setting(2, "Supervised passes over the aligned references.", above=0)
    explore: int = setting(
        3, "How many of the classifier's best actions are tried at a step, beside the expert's.", above=0
    )
    expert: float = setting(0.2, "Epoch k rolls out with the expert with probability expert^k.", at_least=0, at_most=1)
    regularisation: float = setting(1000.0, "AROW's r. A larger one makes smaller updates.", above=0)
