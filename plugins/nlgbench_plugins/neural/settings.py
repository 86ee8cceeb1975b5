"""The settings that neural systems share. A system subclasses one of these to add its own or change a default."""

from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal, Self

from nlgbench import check_range, setting

FEWEST_STEPS, SMALLEST_BATCH = 24, 8


@dataclass(frozen=True, kw_only=True)
class Training:
    """What the trainer reads."""

    batch_size: int = setting(32, "Texts in a training step.", above=0)
    learning_rate: float = setting(0.01, "Adam's learning rate at the start.", above=0)
    anneal: float = setting(
        1.0, "The last share of max_epochs, over which the learning rate falls to zero.", at_least=0, at_most=1
    )
    decay: float = setting(1.0, "What the learning rate is also multiplied by after each epoch.", above=0)
    warmup: int = setting(0, "Steps over which the learning rate first rises from zero.", at_least=0)
    clip: float = setting(5.0, "The largest norm of a step's gradient.", above=0)
    min_epochs: int = setting(3, "Epochs before training may stop early.", at_least=0)
    max_epochs: int = setting(5, "Epochs after which training stops in any case.", above=0)
    patience: int = setting(2, "Stop after this many epochs in a row without a new lowest development loss.", above=0)
    precision: Literal["auto", "bfloat16", "float32"] = setting(
        "auto", "The type of training's matrix products. auto is bfloat16 where the hardware has it."
    )
    checkpoint_seconds: float = setting(
        120.0, "Time between checkpoints within an epoch.", affects_result=False, at_least=0
    )

    def __post_init__(self) -> None:
        # The ranges hold too where a subclass declares a setting anew, and leaves its range out.
        for shared in fields(Settings):
            check_range(shared.name, getattr(self, shared.name, None), **shared.metadata["bounds"])

    def with_enough_steps(self, texts: int, largest: int) -> Self:
        """A small training set gets smaller batches, down to a limit, so that an epoch still has `FEWEST_STEPS`."""
        return replace(self, batch_size=min(largest, max(texts // FEWEST_STEPS, SMALLEST_BATCH)))


@dataclass(frozen=True, kw_only=True)
class Settings(Training):
    """What a generator, its vocabulary and its search read."""

    merges: int = setting(2000, "Merges of the byte-pair encoding that inputs and texts share.", at_least=0)
    max_input: int = setting(512, "The most tokens of an input that are read. The rest is cut off.", above=0)
    embedding: int = setting(64, "Size of a word's embedding.", above=0)
    units: int = setting(128, "Units in a layer of the decoder.", above=0)
    layers: int = setting(2, "Layers of the decoder.", above=0)
    dropout: float = setting(0.2, "Share of units dropped in training.", at_least=0, below=1)
    encoder_epochs: int = setting(0, "Epochs in which the encoder is first fitted alone, if it can be.", at_least=0)
    cuda_graphs: bool = setting(False, "Train an attending LSTM from CUDA graphs. It has not yet run on a GPU.")
    temperature: float = setting(
        0.3, "The sampling temperature. 0 always takes the likeliest word.", decoding=True, at_least=0
    )
    beam: int = setting(1, "Above 1, beam search of this width takes the place of sampling.", decoding=True, above=0)
    length_penalty: float = setting(
        0.0, "A beam ranks texts by log-probability / length ** this.", decoding=True, at_least=0
    )
    max_length: int = setting(135, "The most tokens in a generated text.", decoding=True, above=0)
    generation_batch: int = setting(256, "Texts generated or scored at once.", affects_result=False, above=0)


def with_default(name: str, default: Any, help: str = "") -> Any:
    """For a subclass: the shared setting `name`, with its range and its kind, and another default."""
    (metadata,) = (each.metadata for each in fields(Settings) if each.name == name)
    return field(default=default, metadata={**metadata, "help": help or metadata["help"]})
