"""The loop of an attending LSTM over a text's steps, forwards and back.

The context depends on the last state, so no fused LSTM kernel applies. Left to autograd, each step would add a full
matrix to every weight's gradient. So the backward pass is written out: it makes one product for each weight's gradient,
after the loop. Below, tensors have the step as their first dimension.
"""

from collections.abc import Callable
from itertools import repeat
from typing import Any

import torch
from torch import Tensor

from nlgbench_plugins.neural.attention_steps import AttentionSteps, CompiledAttentionSteps
from nlgbench_plugins.neural.cell import cell_step
from nlgbench_plugins.neural.hardware import linear


class _Layer:
    """Equations 9 to 13. `added` is the part of the gates that is known beforehand: (steps, batch, 4 * units).

    A step's input and last hidden state lie side by side in `joined`, so that one product with `weight` serves both.
    """

    def __init__(self, dropout: float, added: Tensor, weight: Tensor, hidden: Tensor, cell: Tensor) -> None:
        steps, (batch, units) = len(added), cell.shape
        self.weight, self.widths = weight, [weight.shape[1] - units, units]
        self.joined = added.new_empty(steps + 1, batch, weight.shape[1])
        self.inputs, self.hidden = self.joined.split(self.widths, 2)
        self.dropout_mask = None
        if dropout:
            self.dropout_mask = added.new_empty(self.inputs[1:].shape).bernoulli_(1 - dropout).div_(1 - dropout)
        self.gates, self.candidates = cell.new_empty(added.shape), cell.new_empty(steps, batch, units)
        self.cells = cell.new_empty(steps + 1, batch, units)
        self.hidden[0], self.cells[0] = hidden, cell
        self.forward_views = _by_step(
            *(added, self.joined, self.inputs, self.dropout_mask, self.cells, self.gates, *self.gates.chunk(4, 2)),
            *(self.candidates, self.cells[1:], self.hidden[1:]),
        )

    def forward(self, step: int, below: Tensor) -> Tensor:
        added, joined, inputs, kept, last_cell, sums, *rest = self.forward_views[step]
        if kept is None:
            inputs.copy_(below)
        else:
            torch.mul(below, kept, out=inputs)
        return cell_step(sums.copy_(linear(joined, self.weight, added)), rest[:4], last_cell, out=rest[4:])[0]

    def prepare_backward(self, grad_hidden: Tensor, grad_cell: Tensor) -> None:
        """Work out every slope that no gradient enters, for all steps at once."""
        input_gate, forget_gate, _, output_gate = self.gates.chunk(4, 2)
        squashed, slopes = self.cells[1:].tanh(), torch.addcmul(self.gates, self.gates, self.gates, value=-1)
        input_slope, forget_slope, candidate_slope, output_slope = slopes.chunk(4, 2)
        input_slope.mul_(self.candidates)
        forget_slope.mul_(self.cells[:-1])
        output_slope.mul_(squashed)
        torch.addcmul(input_gate, input_gate, self.candidates.square_(), value=-1, out=candidate_slope)
        cell_slope = torch.addcmul(output_gate, output_gate, squashed.square_(), value=-1)

        self.grad_sums, grad_joined = self.joined.new_empty(slopes.shape), torch.zeros_like(self.joined)
        self.grad_inputs, self.grad_hidden = grad_joined.split(self.widths, 2)
        self.grad_hidden[-1], self.grad_cell = grad_hidden, grad_cell.clone()
        self.grad_cell_by_gate = self.grad_cell[:, None]
        # The first three gates reach the loss through the cell, and the output gate directly.
        slopes, grad_sums = slopes.unflatten(2, (4, -1)), self.grad_sums.unflatten(2, (4, -1))
        self.backward_views = _by_step(
            *(self.grad_hidden[1:], cell_slope, slopes[:, :, :3], grad_sums[:, :, :3], output_slope),
            *(grad_sums[:, :, 3], self.grad_sums, forget_gate, grad_joined, self.grad_inputs, self.dropout_mask),
        )

    def backward(
        self, step: int, grad_above: Tensor | None = None, kept_above: Tensor | None = None
    ) -> tuple[Tensor, ...]:
        """Gives the gradient of the input after dropout, and that dropout's mask. It takes those of the layer above."""
        grad_hidden, cell_slope, slopes, grad_gates, output_slope, *rest = self.backward_views[step]
        grad_output_gate, grad_sums, forget_gate, grad_joined, grad_input, kept = rest
        if grad_above is not None and kept_above is not None:
            grad_hidden.addcmul_(grad_above, kept_above)
        elif grad_above is not None:
            grad_hidden.add_(grad_above)
        self.grad_cell.addcmul_(grad_hidden, cell_slope)
        torch.mul(self.grad_cell_by_gate, slopes, out=grad_gates)
        torch.mul(grad_hidden, output_slope, out=grad_output_gate)
        self.grad_cell.mul_(forget_gate)
        grad_joined.addmm_(grad_sums, self.weight)
        return grad_input, kept

    def gradients(self) -> list[Tensor]:
        return [self.grad_sums, _outer(self.grad_sums, self.joined[:-1]), self.grad_hidden[0], self.grad_cell]


class Recurrence(torch.autograd.Function):
    """`attending` makes the attention from the energy's weights, the keys and the values.

    `tensors` are the query's weights, those three, and then the four of each `_Layer`.
    """

    @staticmethod
    def forward(
        ctx: Any, dropout: float, attending: Callable[..., AttentionSteps | CompiledAttentionSteps], *tensors: Tensor
    ) -> tuple[Tensor, ...]:
        starts = range(4, len(tensors), 4)
        layers = [_Layer(dropout if depth else 0.0, *tensors[start : start + 4]) for depth, start in enumerate(starts)]
        query, attention, state = tensors[0], attending(*tensors[1:4]), layers[-1].hidden[0]
        for step in range(len(layers[0].gates)):
            state = attention.forward(step, linear(state, query))
            for layer in layers:
                state = layer.forward(step, state)
        ctx.parts = query, attention, layers
        hidden, cells = zip(*((layer.hidden[-1], layer.cells[-1]) for layer in layers), strict=True)
        return layers[-1].hidden[1:].clone(), layers[0].inputs[:-1].clone(), torch.stack(hidden), torch.stack(cells)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        grad_states, grad_contexts, grad_hidden, grad_cells = gradients
        query, attention, layers = ctx.parts
        del ctx.parts
        attention.prepare_backward()
        for depth, layer in enumerate(layers):
            layer.prepare_backward(grad_hidden[depth], grad_cells[depth])
        first, top, grad_queries = layers[0], layers[-1], []
        top.grad_hidden[1:] += grad_states
        first.grad_inputs[:-1] = grad_contexts
        for step, grad_state in reversed(list(enumerate(top.grad_hidden[:-1]))):
            grad_input, kept = top.backward(step)
            for layer in reversed(layers[:-1]):
                grad_input, kept = layer.backward(step, grad_input, kept)
            grad_queries.append(attention.backward(step, grad_input))
            grad_state.addmm_(grad_queries[-1], query)
        grad_query = _outer(torch.stack(grad_queries[::-1]), top.hidden[:-1])
        grad_layers = (gradient for layer in layers for gradient in layer.gradients())
        return None, None, grad_query, *attention.gradients(first.grad_inputs[:-1]), *grad_layers


def _by_step(*tensors: Tensor | None) -> list[tuple[Any, ...]]:
    """Each step's view of every tensor. Made one at a time in the loop, they would cost as much as its arithmetic."""
    return list(zip(*(repeat(None) if each is None else each.unbind() for each in tensors), strict=False))


def _outer(grad_outputs: Tensor, inputs: Tensor) -> Tensor:
    """A weight's gradient, summed over steps and rows."""
    return grad_outputs.flatten(0, 1).T @ inputs.flatten(0, 1)
