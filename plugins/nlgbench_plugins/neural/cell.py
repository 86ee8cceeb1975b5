"""An LSTM's cell (Gete 2018, equations 9 to 13), for where `nn.LSTM` does not apply or is slow."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from nlgbench_plugins.neural.hardware import linear, suits_onednn


def cell_step(
    sums: Tensor, gates: Sequence[Tensor], last_cell: Tensor, out: Sequence[Tensor | None] = (None, None, None)
) -> tuple[Tensor, Tensor]:
    """The new hidden state and cell. `gates` are the four parts of `sums`, which become their sigmoids.

    `out` may give places for the candidate, the cell and the hidden state.
    """
    input_gate, forget_gate, candidate_sum, output_gate = gates
    candidate = torch.tanh(candidate_sum, out=out[0])
    sums.sigmoid_()
    cell = torch.mul(forget_gate, last_cell, out=out[1]).addcmul_(input_gate, candidate)
    return torch.mul(cell.tanh(), output_gate, out=out[2]), cell


def run_lstm(lstm: nn.LSTM, inputs: Tensor, hidden: Tensor, cells: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """`lstm` over (batch, steps, size). For one step of a large one, its own call mostly rearranges the weights."""
    if inputs.shape[1] > 1 or lstm.training or not suits_onednn(lstm.all_weights[0][1]):
        states, (hidden, cells) = lstm(inputs, (hidden, cells))
        return states, hidden, cells
    below, layers = inputs[:, 0], []
    for depth, (from_input, from_hidden, bias, other_bias) in enumerate(lstm.all_weights):
        sums = linear(below, from_input, bias).add_(linear(hidden[depth], from_hidden, other_bias))
        layers.append(cell_step(sums, sums.chunk(4, 1), cells[depth]))
        below = layers[-1][0]
    hidden, cells = map(torch.stack, zip(*layers, strict=True))
    return below[:, None], hidden, cells
