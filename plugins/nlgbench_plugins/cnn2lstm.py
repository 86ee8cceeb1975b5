"""CNN2LSTM (Chen, Lampouras and Vlachos 2018, §4.2)."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from nlgbench import System, hookimpl
from nlgbench_plugins.neural import (
    Generator,
    Sizes,
    Source,
    State,
    embedding,
    generate_hook,
    samples,
    train_hook,
    with_default,
)
from nlgbench_plugins.neural.encoder import lstm
from nlgbench_plugins.slots import speaker
from nlgbench_plugins.slots.speaker import PRESETS, symbols
from nlgbench_plugins.slots.training import train_speaker


@dataclass(frozen=True, kw_only=True)
class Settings(speaker.Settings):
    min_epochs: int = with_default("min_epochs", 10)
    max_epochs: int = with_default("max_epochs", 10)


class Convolutional(Generator):
    read = staticmethod(symbols)
    per_input = ("components", "latent", "resting")

    def __init__(self, config: speaker.Settings, sizes: Sizes) -> None:
        super().__init__()
        units = config.units
        self.components = embedding(sizes.source, units)  # x
        self.latent = embedding(sizes.source, units)  # v
        self.convolution = nn.Conv1d(units, units, kernel_size=3, padding=1, bias=False)
        self.bias = nn.Parameter(torch.zeros(units))
        self.words = embedding(sizes.target, config.embedding)
        self.lstm = lstm(config.embedding, units, config.layers, config.dropout)
        self.memory = nn.RNN(units, units, bias=False, batch_first=True)  # equation 6
        self.first_memory = nn.Parameter(torch.randn(units) / units**0.5)
        # Without the normalisation the tanh saturates in the first steps, and the model learns only word frequencies.
        self.merge = nn.Sequential(nn.Linear(units, units), nn.LayerNorm(units, elementwise_affine=False), nn.Tanh())
        self.output = nn.Linear(units, sizes.target)

    def encode(self, source: Source) -> State:
        mask, units = source.words.mask[:, :, None], self.lstm.hidden_size
        # No softmax bounds the attention weights, so their factors are scaled down.
        latent = self.latent(source.words.ids) / units
        components = self.components(source.words.ids) * mask / units**0.5  # (batch, symbols, units)
        convolved = self.convolution(components.mT).mT  # equation 1
        summary = ((convolved + self.bias).relu() * mask).amax(1)  # equation 2
        zeros = components.new_zeros(len(components), self.lstm.num_layers, units)
        return {
            "components": components,
            "latent": latent,
            "resting": (latent * convolved).sum(2),  # (batch, symbols): the part of equation 3 that no step changes
            "hidden": zeros + summary.tanh()[:, None],
            "cells": zeros,
            "memory": self.first_memory.expand(len(components), -1),
        }

    def decode(self, words: Tensor, state: State) -> tuple[Tensor, State]:
        before = tuple(state[name].transpose(0, 1).contiguous() for name in ("hidden", "cells"))
        states, (hidden, cells) = self.lstm(self.words(words), before)  # (batch, steps, units)
        queries = states.reshape(len(state["latent"]), -1, states.shape[2])  # an input's beams ask as its steps
        weights = queries @ state["latent"].mT + state["resting"][:, None]  # equation 3: (inputs, steps, symbols)
        attended = (weights @ state["components"]).view(states.shape)  # equations 4 and 5
        memories, _ = self.memory(attended, state["memory"][None].contiguous())
        features = self.merge(memories + states + attended)  # equation 7, before the output projection
        after = {"hidden": hidden.transpose(0, 1), "cells": cells.transpose(0, 1), "memory": memories[:, -1]}
        return features, state | after


@hookimpl
def system() -> System:
    description = "A convolutional encoder, and an LSTM with attention and an attention memory; greedy"
    return System(
        name="cnn2lstm", tasks=["e2e"], description=description, settings=Settings, presets=PRESETS, samples=samples
    )


train = train_hook(lambda context, folder: train_speaker(context, Convolutional).save(folder))
generate = generate_hook(Convolutional)
