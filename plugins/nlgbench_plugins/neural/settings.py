"""The settings that neural systems share. A system subclasses one of these to add its own or change a default."""

from dataclasses import dataclass
from typing import Literal

from nlgbench import setting
from nlgbench_plugins.checked import Checked


@dataclass(frozen=True, kw_only=True)
class Training(Checked):
    """What the trainer reads."""

    batch_size: int = setting(32, "Texts in a training step.")
    learning_rate: float = setting(0.01, "Adam's learning rate in the first epoch.")
    decay: float = setting(0.7, "What the learning rate is multiplied by after each epoch.")
    warmup: int = setting(0, "Steps over which the learning rate first rises from zero.")
    clip: float = setting(5.0, "The largest norm of a step's gradient.")
    min_epochs: int = setting(3, "Epochs before training may stop early.")
    max_epochs: int = setting(5, "Epochs after which training stops in any case.")
    patience: int = setting(2, "Stop after this many epochs in a row without a new lowest development loss.")
    precision: Literal["auto", "bfloat16", "float32"] = setting(
        "auto", "Of training's matrix products. auto is bfloat16 where the hardware has it."
    )
    checkpoint_seconds: float = setting(120.0, "Time between checkpoints within an epoch.", affects_result=False)

    def __post_init__(self) -> None:
        self.require_positive("batch_size", "learning_rate", "decay", "clip", "max_epochs", "patience")
        self.require_not_negative("warmup", "min_epochs", "checkpoint_seconds")


@dataclass(frozen=True, kw_only=True)
class Settings(Training):
    """What a generator, its vocabulary and its search read."""

    merges: int = setting(2000, "Merges of the byte-pair encoding that inputs and texts share.")
    embedding: int = setting(64, "Size of a word's embedding.")
    units: int = setting(128, "Units in a layer of the decoder.")
    layers: int = setting(2, "Layers of the decoder.")
    dropout: float = setting(0.2, "Share of units dropped in training.")
    cuda_graphs: bool = setting(False, "Train an attending LSTM from CUDA graphs. It has not yet run on a GPU.")
    temperature: float = setting(0.3, "Of sampling; 0 always takes the likeliest word.", decoding=True)
    beam: int = setting(1, "Above 1, beam search of this width takes the place of sampling.", decoding=True)
    length_penalty: float = setting(0.0, "A beam ranks texts by log-probability / length ** this.", decoding=True)
    max_length: int = setting(135, "The most tokens in a generated text.", decoding=True)
    generation_batch: int = setting(256, "Texts generated or scored at once.", affects_result=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require_positive("embedding", "units", "layers", "beam", "max_length", "generation_batch")
        self.require_not_negative("merges", "temperature", "length_penalty")
        self.require("dropout", 0 <= self.dropout < 1, "at least 0 and below 1")
