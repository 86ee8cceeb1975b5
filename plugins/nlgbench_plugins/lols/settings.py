"""What a user can change about `lols`."""

from dataclasses import dataclass
from typing import Literal

from nlgbench import setting
from nlgbench_plugins.checked import Checked


@dataclass(frozen=True)
class Settings(Checked):
    references: Literal["multi", "single"] = setting("multi", "Train on all of an input's references, or on one.")
    epochs: int = setting(2, "Epochs of imitation learning, after the supervised passes. May be 0.")
    passes: int = setting(2, "Supervised passes over the aligned references.")
    explore: int = setting(3, "How many of the classifier's best actions are tried at a step, beside the expert's.")
    expert: float = setting(0.2, "Epoch k rolls out with the expert with probability expert^k.")
    regularisation: float = setting(1000.0, "AROW's r. A larger one makes smaller updates.")

    def __post_init__(self) -> None:
        self.require_positive("passes", "explore", "regularisation")
        self.require_not_negative("epochs")
        self.require("expert", 0 <= self.expert <= 1, "from 0 to 1")
