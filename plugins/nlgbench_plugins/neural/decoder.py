"""The LSTM decoder that the recurrent systems share (Gete 2018, equations 9 to 19)."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from nlgbench_plugins.neural.attention import Attention
from nlgbench_plugins.neural.corpus import Batch, Source
from nlgbench_plugins.neural.encoder import embedding, lstm
from nlgbench_plugins.neural.graphs import bucketed
from nlgbench_plugins.neural.model import Generator, Sizes, State, last_real
from nlgbench_plugins.neural.settings import Settings


@dataclass(frozen=True)
class Condition:
    """The ways in which an input can reach the decoder, beside its features, which go into every step."""

    every_step: Tensor | None = None  # (batch, size): joined to each word's embedding
    initial: Tensor | None = None  # (batch, units): each layer's first hidden state
    attended: Tensor | None = None  # (batch, source words, size): attended to at each step


class LstmGenerator(Generator):
    """A subclass gives the sizes of its condition's parts here, and writes `condition`."""

    def __init__(self, config: Settings, sizes: Sizes, *, every_step: int = 0, attended: int = 0) -> None:
        super().__init__()
        given = config.embedding + sizes.features + every_step
        self.embedding = embedding(sizes.target, config.embedding)
        self.lstm = lstm(given + attended, config.units, config.layers, config.dropout)
        self.attention = Attention(given, attended, config.units, config.cuda_graphs) if attended else None
        self.per_input = ("keys", "powers", "values", "mask") if attended else ()
        self.output = nn.Linear(config.units, sizes.target)

    def condition(self, source: Source) -> Condition:
        raise NotImplementedError(f"{type(self).__name__} has no condition method")

    def loss(self, batch: Batch) -> tuple[Tensor, int]:
        return super().loss(bucketed(batch) if self.attention and self.attention.graphs else batch)

    def encode(self, source: Source) -> State:
        condition = self.condition(source)
        constant, initial = source.features, condition.initial
        state = {
            "constant": constant if condition.every_step is None else torch.cat([constant, condition.every_step], 1)
        }
        if self.attention is not None and condition.attended is not None:
            state |= self.attention.remember(condition.attended, source.words.mask)
            if initial is None:
                initial = last_real(state["keys"], source.words)  # equation 18
        zeros = constant.new_zeros(len(constant), self.lstm.num_layers, self.lstm.hidden_size)
        return state | {"hidden": zeros if initial is None else zeros + initial[:, None], "cells": zeros}

    def decode(self, words: Tensor, state: State) -> tuple[Tensor, State]:
        given = torch.cat([self.embedding(words), state["constant"][:, None].expand(-1, words.shape[1], -1)], 2)
        hidden, cells = (state[name].transpose(0, 1).contiguous() for name in ("hidden", "cells"))
        if self.attention is None:
            features, (hidden, cells) = self.lstm(given, (hidden, cells))
        else:
            features, hidden, cells = self.attention(self.lstm, given, hidden, cells, state)
        return features, state | {"hidden": hidden.transpose(0, 1), "cells": cells.transpose(0, 1)}
