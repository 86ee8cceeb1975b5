"""From a meaning representation to text."""

from dataclasses import dataclass

from nlgbench import Input, setting
from nlgbench_plugins import neural
from nlgbench_plugins.neural import Condition, LstmEncoder, LstmGenerator, Sizes, Source, with_default


@dataclass(frozen=True, kw_only=True)
class Settings(neural.Settings):
    reference_share: float = setting(
        0.3, "Of each input's references, the share trained on: the most typical ones.", above=0, at_most=1
    )
    batch_size: int = with_default("batch_size", 64, "The most texts in a training step.")
    learning_rate: float = with_default("learning_rate", 0.008)
    min_epochs: int = with_default("min_epochs", 7)
    max_epochs: int = with_default("max_epochs", 7)
    merges: int = with_default("merges", 900)
    layers: int = with_default("layers", 1)
    dropout: float = with_default("dropout", 0.0)
    temperature: float = with_default("temperature", 0.0)
    max_length: int = with_default("max_length", 80)
    length_penalty: float = with_default("length_penalty", 1.0)


#: The papers train on every reference. They state no sizes.
PRESETS = {"paper": {"reference_share": 1.0}}


def symbols(input: Input) -> list[str]:
    """Attributes and values in turn, always in the same order. A high price is not the same symbol as a high rating."""
    return [symbol for slot, value in sorted(input.fields.items()) for symbol in (slot, f"{slot}={value}".lower())]


class Attending(LstmGenerator):
    """LSTM2LSTM (Chen et al. 2018, §4.1), which is also TGen's generator: an LSTM attends to an LSTM's states."""

    read = staticmethod(symbols)

    def __init__(self, config: Settings, sizes: Sizes) -> None:
        super().__init__(config, sizes, attended=config.embedding)
        self.encoder = LstmEncoder(sizes.source, config.embedding, config.embedding)

    def condition(self, source: Source) -> Condition:
        return Condition(attended=self.encoder(source.words))
