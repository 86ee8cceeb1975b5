"""The loop of an attending LSTM over a text's steps, forwards and back.

The context depends on the last state, so no fused LSTM kernel applies. Left to autograd, each step would add a full
matrix to every weight's gradient and keep a (batch, words, units) tensor. So the backward pass is written out: it makes
one product for each weight's gradient, after the loop. Below, tensors have the step as their first dimension.
"""

from typing import Any

import torch
from torch import Tensor

from nlgbench_plugins.neural.hardware import linear

# Numbers in the largest block of keys that a CPU works on at once, so that it stays in the cache.
CPU_BLOCK = 2**18


class _AttentionSteps:
    """Equations 15 to 17. tanh(x) is 2 sigmoid(2x) - 1, which is several times as fast, and a softmax ignores the 1."""

    def __init__(self, steps: int, rows: int, padding: Tensor, powers: Tensor | None, *tensors: Tensor) -> None:
        self.query, energy, keys, self.values = tensors
        self.padding, self.powers, self.energy, self.keys = padding, powers, 2 * energy, keys
        beams = rows // len(keys)  # 1 but in a beam search, so the backward pass counts on that
        self.queries = keys.new_empty(steps, len(keys), beams, keys.shape[2])
        self.weights = keys.new_empty(steps, len(keys), beams, keys.shape[1])
        self.blocks = _blocks(padding, keys, beams)

    def forward(self, step: int, state: Tensor) -> Tensor:
        self.queries[step].flatten(0, 1).copy_(linear(state, self.query).mul_(2))
        energies = self._energies(step).masked_fill_(self.padding[:, None], -torch.inf)
        return torch.bmm(torch.softmax(energies, 2, out=self.weights[step]), self.values).flatten(0, 1)

    def _energies(self, step: int) -> Tensor:
        if self.powers is not None:
            from nlgbench_plugins.neural.energies import energies

            given = negative_powers(self.queries[step]), self.powers, self.energy, self.padding
            return torch.from_numpy(energies(*(each.numpy() for each in given)))
        result = torch.empty_like(self.weights[step])
        for inputs, words in self.blocks:
            result[inputs, :, words] = self._squashed(step, (inputs, words)) @ self.energy
        return result

    def _squashed(self, step: int, block: tuple[slice, slice]) -> Tensor:
        """(inputs, beams, words, units)"""
        return torch.add(self.queries[step, block[0], :, None], self.keys[block][:, None], alpha=2).sigmoid_()

    def prepare_backward(self) -> None:
        """Get ready for the backward pass."""
        self.grad_queries = self.query.new_empty(self.queries[:, :, 0].shape)
        self.grad_contexts = self.values.new_empty(*self.queries.shape[:3], self.values.shape[2])
        self.grad_energy, self.grad_keys = torch.zeros_like(self.energy), torch.zeros_like(self.keys)
        self.slope = 2 * self.energy

    def backward(self, step: int, grad_context: Tensor) -> Tensor:
        """From the context's gradient to that of the state which asked for it."""
        weights = self.weights[step]
        grad_energies = torch.bmm(self.grad_contexts[step].copy_(grad_context[:, None]), self.values.mT).mul_(weights)
        grad_energies.addcmul_(weights, grad_energies.sum(2, keepdim=True), value=-1)
        for block in self.blocks:
            squashed, grad_block = self._squashed(step, block)[:, 0], grad_energies.mT[block]
            self.grad_energy.addmv_(squashed.flatten(0, 1).T, grad_block.flatten())
            squashed.addcmul_(squashed, squashed, value=-1).mul_(grad_block)  # back through the sigmoid
            self.grad_keys[block].add_(squashed)
            self.grad_queries[step, block[0]] = squashed.sum(1).mul_(self.slope)
        return self.grad_queries[step] @ self.query

    def gradients(self, states: Tensor) -> list[Tensor]:
        grad_values = torch.bmm(self.weights[:, :, 0].permute(1, 2, 0), self.grad_contexts[:, :, 0].transpose(0, 1))
        return [_outer(self.grad_queries, states), 2 * self.grad_energy, self.grad_keys.mul_(self.slope), grad_values]


class _Layer:
    """Equations 9 to 13. `added` is the part of the gates that is known beforehand: (steps, batch, 4 * units)."""

    def __init__(
        self, dropout: float, added: Tensor, from_input: Tensor, from_hidden: Tensor, hidden: Tensor, cell: Tensor
    ) -> None:
        self.added, self.from_input, self.from_hidden = added, from_input, from_hidden
        self.inputs = added.new_empty(*added.shape[:2], from_input.shape[1])
        self.dropout_mask = torch.empty_like(self.inputs).bernoulli_(1 - dropout).div_(1 - dropout) if dropout else None
        self.gates = cell.new_empty(added.shape)
        self.hidden, self.cells = (like.new_empty(len(added) + 1, *cell.shape) for like in (added, cell))
        self.hidden[0], self.cells[0] = hidden, cell

    def forward(self, step: int, below: Tensor) -> Tensor:
        inputs = self.inputs[step].copy_(below if self.dropout_mask is None else below * self.dropout_mask[step])
        sums = linear(inputs, self.from_input, self.added[step])
        sums = linear(self.hidden[step], self.from_hidden, sums)
        input_gate, forget_gate, candidate, output_gate = self.gates[step].copy_(sums).chunk(4, 1)
        cell = torch.mul(forget_gate.sigmoid_(), self.cells[step], out=self.cells[step + 1])
        cell.addcmul_(input_gate.sigmoid_(), candidate.tanh_())
        return self.hidden[step + 1].copy_(cell.tanh().mul_(output_gate.sigmoid_()))

    def prepare_backward(self, grad_hidden: Tensor, grad_cell: Tensor) -> None:
        """Get ready for the backward pass: every slope that no gradient enters, for all steps at once."""
        input_gate, self.forget_gate, candidate, output_gate = self.gates.chunk(4, 2)
        squashed = self.cells[1:].tanh()
        slopes = [
            _through_sigmoid(candidate, input_gate),
            _through_sigmoid(self.cells[:-1], self.forget_gate),
            _through_tanh(input_gate, candidate),
            _through_sigmoid(squashed, output_gate),
        ]
        self.slopes, self.cell_slopes = torch.cat(slopes, 2), _through_tanh(output_gate, squashed)
        self.grad_sums = self.added.new_empty(self.added.shape)
        self.grad_hidden, self.grad_cell = grad_hidden, grad_cell

    def backward(self, step: int, grad_output: Tensor) -> Tensor:
        """From the output's gradient to the input's."""
        grad_output = (grad_output + self.grad_hidden).to(self.cells.dtype)
        grad_cell = torch.addcmul(self.grad_cell, grad_output, self.cell_slopes[step])
        grad_sums = self.grad_sums[step].copy_(
            torch.cat([grad_cell, grad_cell, grad_cell, grad_output], 1).mul_(self.slopes[step])
        )
        self.grad_hidden, self.grad_cell = grad_sums @ self.from_hidden, grad_cell.mul_(self.forget_gate[step])
        grad_input = grad_sums @ self.from_input
        return grad_input if self.dropout_mask is None else grad_input.mul_(self.dropout_mask[step])

    def gradients(self) -> list[Tensor]:
        grad_weights = [_outer(self.grad_sums, self.inputs), _outer(self.grad_sums, self.hidden[:-1])]
        return [self.grad_sums, *grad_weights, self.grad_hidden, self.grad_cell]


class Recurrence(torch.autograd.Function):
    """`tensors` are the four of `_AttentionSteps`, and then the five of each `_Layer`."""

    @staticmethod
    def forward(
        ctx: Any, dropout: float, padding: Tensor, powers: Tensor | None, *tensors: Tensor
    ) -> tuple[Tensor, ...]:
        starts = range(4, len(tensors), 5)
        layers = [_Layer(dropout if depth else 0.0, *tensors[start : start + 5]) for depth, start in enumerate(starts)]
        steps, top = len(layers[0].added), layers[-1]
        attention = _AttentionSteps(steps, top.added.shape[1], padding, powers, *tensors[:4])
        for step in range(steps):
            signal = attention.forward(step, top.hidden[step])
            for layer in layers:
                signal = layer.forward(step, signal)
        ctx.attention, ctx.layers = attention, layers
        hidden, cells = zip(*((layer.hidden[-1], layer.cells[-1]) for layer in layers), strict=True)
        return top.hidden[1:], layers[0].inputs.clone(), torch.stack(hidden), torch.stack(cells)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        grad_states, grad_contexts, grad_hidden, grad_cells = gradients
        attention, layers, top = ctx.attention, ctx.layers, ctx.layers[-1]
        del ctx.attention, ctx.layers
        attention.prepare_backward()
        for depth, layer in enumerate(layers):
            layer.prepare_backward(grad_hidden[depth], grad_cells[depth])
        for step in reversed(range(len(grad_states))):
            signal = grad_states[step]
            for layer in reversed(layers):
                signal = layer.backward(step, signal)
            top.grad_hidden += attention.backward(step, signal.add_(grad_contexts[step]))
        grad_layers = (gradient for layer in layers for gradient in layer.gradients())
        return None, None, None, *attention.gradients(top.hidden[:-1]), *grad_layers


def _blocks(padding: Tensor, keys: Tensor, beams: int) -> list[tuple[slice, slice]]:
    """The rows and words of each block of keys. Each ends with its own longest input, so less padding is worked on."""
    if not keys.is_cpu or beams * keys.numel() <= CPU_BLOCK:
        return [(slice(None), slice(None))]
    lengths, size = (~padding).sum(1).tolist(), max(1, CPU_BLOCK // (beams * keys[0].numel()))
    return [(slice(row, row + size), slice(max(lengths[row : row + size]))) for row in range(0, len(keys), size)]


def negative_powers(doubled: Tensor) -> Tensor:
    """exp(-x), kept above zero and finite in float32, so that the product of two is never NaN."""
    return doubled.clamp(-87, 87).neg_().exp_()


def _through_sigmoid(gradient: Tensor, result: Tensor) -> Tensor:
    return torch.addcmul(result, result, result, value=-1).mul_(gradient)


def _through_tanh(gradient: Tensor, result: Tensor) -> Tensor:
    return torch.addcmul(gradient, gradient, result.square(), value=-1)


def _outer(grad_outputs: Tensor, inputs: Tensor) -> Tensor:
    """A weight's gradient, summed over steps and rows."""
    return grad_outputs.flatten(0, 1).T @ inputs.flatten(0, 1)
