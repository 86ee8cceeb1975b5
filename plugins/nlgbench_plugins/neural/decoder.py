"""The LSTM decoder that the recurrent systems share (Gete 2018, equations 9 to 19)."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from nlgbench_plugins.neural.attention import Attention
from nlgbench_plugins.neural.cell import run_lstm
from nlgbench_plugins.neural.corpus import Batch, Source
from nlgbench_plugins.neural.encoder import LstmEncoder, embedding, lstm
from nlgbench_plugins.neural.graphs import bucketed
from nlgbench_plugins.neural.model import Sizes, State, last_real, mean_real
from nlgbench_plugins.neural.pretraining import Route, Summarising
from nlgbench_plugins.neural.settings import Settings

#: One of this many units of each layer starts as part of the route from the encoder.
ROUTE_SHARE = 16
#: The bias of a gate that is open, and what makes up for a signal's loss in a layer.
OPEN, AMPLIFIED = 3.0, 1.5


@dataclass(frozen=True)
class Condition:
    """The ways in which an input can reach the decoder, beside its features, which go into every step."""

    every_step: Tensor | None = None  # (batch, size): joined to each word's embedding
    initial: Tensor | None = None  # (batch, units): each layer's first hidden state
    attended: Tensor | None = None  # (batch, source words, size): attended to at each step


class LstmGenerator(Summarising):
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

    def reset_encoder(self) -> None:
        for module in self.modules():
            if isinstance(module, LstmEncoder):
                module.lengthen_memory()

    def summary(self, source: Source) -> Tensor:
        condition = self.condition(source)
        if condition.attended is not None:
            return mean_real(condition.attended, source.words)  # what attention gives while it is still even
        return source.features if condition.every_step is None else condition.every_step

    def connect(self, route: Route) -> None:
        if self.attention is None:
            route = self.carry(route)
            from_input, _, bias, _ = self.route_weights(0, len(route.bias))
            from_input[2, :, -route.weight.shape[1] :], bias[2] = route.weight, route.bias
        else:  # the context reaches the logits by equation 19, past the layers
            route, units = self._narrowed(route), self.lstm.hidden_size
            merge = self.attention.merge.weight[: len(route.bias)].zero_()
            merge[:, units : units + route.weight.shape[1]] = route.weight
            self.output.weight[:, : len(route.bias)] = route.logits
            self.output.bias.add_(route.logits @ route.bias)

    def carry(self, route: Route) -> Route:
        """Make a few units pass the first layer's candidates on to the logits. Gives the part of `route` that fits."""
        route = self._narrowed(route)
        for depth in range(self.lstm.num_layers):
            from_input, _, bias, _ = (each.zero_() for each in self.route_weights(depth, len(route.bias)))
            bias += bias.new_tensor([OPEN, -OPEN, 0, OPEN])[:, None]
            if depth:
                from_input[2].fill_diagonal_(AMPLIFIED)
        self.output.weight[:, : len(route.bias)] = route.logits
        return route

    def route_weights(self, depth: int, units: int) -> list[Tensor]:
        """Views of a layer's two weights and two biases: (input, forget, candidate or output gate, `units`, …)."""
        return [each.unflatten(0, (4, -1))[:, :units] for each in self.lstm.all_weights[depth]]

    def _narrowed(self, route: Route) -> Route:
        return route.first(max(1, self.lstm.hidden_size // ROUTE_SHARE))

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
            features, hidden, cells = run_lstm(self.lstm, given, hidden, cells)
        else:
            features, hidden, cells = self.attention(self.lstm, given, hidden, cells, state)
        return features, state | {"hidden": hidden.transpose(0, 1), "cells": cells.transpose(0, 1)}
