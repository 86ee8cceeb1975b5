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


class Attention(nn.Module):
    def __init__(self, config: TransformerSettings) -> None:
        super().__init__()
        self.heads = config.heads
        self.query = nn.Linear(config.embedding, config.embedding)
        self.key_and_value = nn.Linear(config.embedding, 2 * config.embedding)
        self.merge = nn.Linear(config.embedding, config.embedding)

    def remember(self, states: Tensor) -> Tensor:
        """Keys and values: (batch, 2, heads, words, head size)."""
        return self.key_and_value(states).unflatten(2, (2, self.heads, -1)).permute(0, 2, 3, 1, 4)

    def forward(self, states: Tensor, memory: Tensor, visible: Tensor) -> Tensor:
        # Where an input's beams share one row of `memory`, they ask as that row's steps.
        queries = self.query(states).reshape(len(memory), -1, self.heads, memory.shape[4]).transpose(1, 2)
        keys, values = memory.unbind(1)
        # Written out, because the backward pass of torch's fused kernel is three times as slow on a CPU in bfloat16.
        energies = (queries * queries.shape[3] ** -0.5) @ keys.mT
        found = energies.masked_fill(~visible, -torch.inf).softmax(3) @ values
        return self.merge(found.transpose(1, 2).reshape(states.shape))


class Layer(nn.Module):
    """Self-attention, in the decoder attention to the input, and a feed-forward block."""

    def __init__(self, config: TransformerSettings, decoder: bool) -> None:
        super().__init__()
        width = config.embedding
        self.own_norm, self.own = nn.LayerNorm(width), Attention(config)
        if decoder:
            self.cross_norm, self.cross = nn.LayerNorm(width), Attention(config)
        self.feed = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, config.units), nn.ReLU(), nn.Linear(config.units, width)
        )
        self.dropout = nn.Dropout(config.dropout)

    def forward(
        self, states: Tensor, visible: Tensor, past: Tensor | None = None, source: tuple[Tensor, Tensor] | None = None
    ) -> tuple[Tensor, Tensor]:
        """The new states, and `past` with their keys and values added."""
        normed = self.own_norm(states)
        memory = self.own.remember(normed)
        if past is not None:
            memory = torch.cat([past, memory], 3)
        states = states + self.dropout(self.own(normed, memory, visible))
        if source is not None:
            states = states + self.dropout(self.cross(self.cross_norm(states), *source))
        return states + self.dropout(self.feed(states)), memory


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
        return mean_real(self._read(source), source.words)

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

    def _read(self, source: Source) -> Tensor:
        states = _placed(self.source_embedding(source.words.ids), 0)
        for layer in self.encoder:
            states, _ = layer(states, source.words.mask[:, None, None])
        return self.encoder_norm(states)

    def encode(self, source: Source) -> State:
        states, visible = self._read(source), source.words.mask[:, None, None]  # visible: (batch, 1, 1, words)
        layers = cast(Sequence[Layer], self.decoder)
        memories = {f"source {depth}": layer.cross.remember(states) for depth, layer in enumerate(layers)}
        return {"visible": visible, "rating": source.features @ self.rating, **memories}

    def decode(self, words: Tensor, state: State) -> tuple[Tensor, State]:
        done, steps = state["past 0"].shape[3] if "past 0" in state else 0, words.shape[1]
        earlier = torch.ones(steps, done + steps, dtype=torch.bool, device=words.device).tril(done)
        states, state = _placed(self.embedding(words), done) + state["rating"][:, None], dict(state)
        for depth, layer in enumerate(self.decoder):
            source = state[f"source {depth}"], state["visible"]
            states, state[f"past {depth}"] = layer(states, earlier, state.get(f"past {depth}"), source)
        return self.decoder_norm(states), state


def _placed(embedded: Tensor, start: int) -> Tensor:
    """Add sinusoids of each word's position, so that no length is too long."""
    _, words, width = embedded.shape
    positions = torch.arange(start, start + words, device=embedded.device, dtype=embedded.dtype)
    angles = positions[:, None] * 10_000 ** (
        torch.arange(0, width, 2, device=embedded.device, dtype=embedded.dtype) / -width
    )
    return embedded + torch.cat([angles.sin(), angles.cos()], 1)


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
