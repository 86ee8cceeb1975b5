"""A small encoder-decoder Transformer (Vaswani et al. 2017) with pre-norm layers and a key-value cache."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

import torch
from torch import Tensor, nn

from nlgbench import BenchError, System, hookimpl, setting
from nlgbench_plugins.neural import (
    Route,
    Settings,
    Sizes,
    Source,
    State,
    Summarising,
    embedding,
    hooks,
    mean_real,
    samples,
    with_default,
)
from nlgbench_plugins.neural.dropout import add_dropped
from nlgbench_plugins.neural.multihead import Blocks, MultiHeadAttention, Packing
from nlgbench_plugins.neural.thesis import ReviewGenerator

#: Makes up for what the last normalisation takes from the route of the encoder's summary.
AMPLIFIED = 1.5


@dataclass(frozen=True, kw_only=True)
class TransformerSettings(Settings):
    embedding: int = with_default("embedding", 64, "Width of the model.")
    units: int = with_default("units", 256, "Hidden units of a feed-forward block.")
    layers: int = with_default("layers", 2, "Layers of the encoder, and of the decoder.")
    heads: int = setting(2, "Attention heads.", above=0)
    dropout: float = with_default("dropout", 0.1, "Share of each block's output dropped in training.")
    learning_rate: float = with_default("learning_rate", 0.005)
    encoder_epochs: int = with_default("encoder_epochs", 4)
    warmup: int = with_default("warmup", 30)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.embedding % (2 * self.heads):
            raise BenchError(f"embedding is {self.embedding}, but must be a multiple of {2 * self.heads}, twice heads.")


class Layer(nn.Module):
    """Self-attention, in the decoder attention to the input, and a feed-forward block."""

    def __init__(self, config: TransformerSettings, decoder: bool) -> None:
        super().__init__()
        width, self.dropout = config.embedding, config.dropout
        self.own_norm, self.own = nn.LayerNorm(width), MultiHeadAttention(width, config.heads)
        if decoder:
            self.cross_norm, self.cross = nn.LayerNorm(width), MultiHeadAttention(width, config.heads)
        self.feed = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, config.units), nn.ReLU(), nn.Linear(config.units, width)
        )

    def read(self, states: Tensor, packing: Packing) -> Tensor:
        """The encoder's new states: (tokens, width)."""
        states = self._add(states, self.own.within(self.own_norm(states), packing))
        return self._add(states, self.feed(states))

    def write(
        self, states: Tensor, cache: Tensor | None, done: int, source: tuple[Tensor, Tensor, Blocks]
    ) -> tuple[Tensor, Tensor]:
        """The decoder's new states, (batch, steps, width), and a cache that also has their keys and values."""
        found, cache = self.own.to_earlier(self.own_norm(states), cache, done)
        states = self._add(states, found)
        states = self._add(states, self.cross.to_input(self.cross_norm(states), *source))
        return self._add(states, self.feed(states)), cache

    def _add(self, states: Tensor, update: Tensor) -> Tensor:
        return add_dropped(states, update, self.dropout if self.training else 0.0)


class Transformer(Summarising):
    read = staticmethod(ReviewGenerator.read)
    features = staticmethod(ReviewGenerator.features)

    def __init__(self, config: TransformerSettings, sizes: Sizes) -> None:
        super().__init__()
        width = config.embedding
        self.source_embedding, self.embedding = embedding(sizes.source, width), embedding(sizes.target, width)
        self.rating = nn.Parameter(torch.randn(sizes.features, width))
        self.encoder = nn.ModuleList(Layer(config, decoder=False) for _ in range(config.layers))
        self.decoder = nn.ModuleList(Layer(config, decoder=True) for _ in range(config.layers))
        self.encoder_norm, self.decoder_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.output = nn.Linear(width, sizes.target)
        self.per_input = ("visible", *(f"source {depth}" for depth in range(config.layers)))

    def summary(self, source: Source) -> Tensor:
        states, packing = self._read(source)
        return mean_real(packing.pad(states), source.words)

    def connect(self, route: Route) -> None:
        """The last layer's attention to the input writes the signals where nothing else in the decoder writes."""
        layers, width = cast(Sequence[Layer], self.decoder), self.output.in_features
        route, cross = route.first(max(1, width // 8)), layers[-1].cross
        signals = len(route.bias)
        places = slice(width // 2 - signals, width // 2)  # the slowest sines, which stay near zero
        self.embedding.weight[:, places] = self.rating[:, places] = 0
        for layer in layers:
            for writer in (layer.own.merge, layer.cross.merge, cast(nn.Linear, layer.feed[-1])):
                writer.weight[places] = writer.bias[places] = 0
        values = slice(width, width + signals)
        cross.key_and_value.weight[values], cross.key_and_value.bias[values] = route.weight, route.bias
        cross.merge.weight[places].fill_diagonal_(AMPLIFIED)
        self.output.weight[:, places] = route.logits

    def _read(self, source: Source) -> tuple[Tensor, Packing]:
        """The encoder's states, (tokens, width). Inputs differ so much in length that most of a batch is padding."""
        ids, packing = source.words.ids, Packing.of(source.words)
        states = self.source_embedding(packing.pack(ids))
        states = states + _sinusoids(0, ids.shape[1], states).index_select(0, packing.places % ids.shape[1])
        for layer in cast(Sequence[Layer], self.encoder):
            states = layer.read(states, packing)
        return self.encoder_norm(states), packing

    def encode(self, source: Source) -> State:
        states, packing = self._read(source)
        state = {"visible": packing.mask, "rating": source.features @ self.rating}
        for depth, layer in enumerate(cast(Sequence[Layer], self.decoder)):
            state[f"source {depth}"] = packing.pad(layer.cross.key_and_value(states))
        return state | {"written": source.words.ids[:, :0]}

    def decode(self, words: Tensor, state: State) -> tuple[Tensor, State]:
        done, blocks = state["written"].shape[1], Blocks.of(state["visible"])
        states = self.embedding(words)
        states = states + _sinusoids(done, words.shape[1], states) + state["rating"][:, None]
        state = state | {"written": torch.cat([state["written"], words], 1)}
        for depth, layer in enumerate(cast(Sequence[Layer], self.decoder)):
            source = state[f"source {depth}"], state["visible"], blocks
            states, state[f"cache {depth}"] = layer.write(states, state.get(f"cache {depth}"), done, source)
        return self.decoder_norm(states), state


def _sinusoids(start: int, count: int, like: Tensor) -> Tensor:
    """What marks each of `count` positions, so that no length is too long: (count, width)."""
    width = like.shape[-1]
    positions = torch.arange(start, start + count, device=like.device, dtype=like.dtype)
    angles = positions[:, None] * 10_000 ** (torch.arange(0, width, 2, device=like.device, dtype=like.dtype) / -width)
    return torch.cat([angles.sin(), angles.cos()], 1)


@hookimpl
def system() -> System:
    # The base model of Vaswani et al., with the thesis's vocabulary and stopping rule.
    paper = {"embedding": 512, "units": 2048, "layers": 6, "heads": 8, "merges": 30_000, "batch_size": 50}
    paper_training = {"learning_rate": 0.0005, "warmup": 4000, "anneal": 0.0, "decay": 0.9, "max_epochs": 100}
    return System(
        name="transformer",
        description="A small encoder-decoder Transformer",
        settings=TransformerSettings,
        presets={"paper": paper | paper_training},
        samples=samples,
    )


train, generate = hooks(Transformer)
