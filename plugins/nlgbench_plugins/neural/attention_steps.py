"""Equations 15 to 17 of Gete (2018), forwards and back, for one step after another.

Keys are (inputs, words, units), values (inputs, words, size) and the mask (inputs, words). A query has a row for each
input, or in a beam search a row for each of its beams. Only one row for each input can be differentiated.
"""

import torch
from torch import Tensor


class AttentionSteps:
    """For a GPU, which waits for launches: a step takes few operations, and the rest is done for all steps at once."""

    def __init__(self, steps: int, beams: int, mask: Tensor, energy: Tensor, keys: Tensor, values: Tensor) -> None:
        inputs, words, units = keys.shape
        self.energy, self.keys, self.values = energy, keys[:, None], values
        self.hidden_words = torch.where(mask, 0, -torch.inf).to(keys)[:, None].expand(-1, beams, -1).flatten()
        self.squashed = keys.new_empty(steps, inputs, beams, words, units)
        self.weights = keys.new_empty(steps, inputs, beams, words)
        self.contexts = values.new_empty(steps, inputs, beams, values.shape[2])

    def forward(self, step: int, query: Tensor) -> Tensor:
        """The context: (rows, size)."""
        squashed, weights = self.squashed[step], self.weights[step]
        torch.add(query.view(len(squashed), -1, 1, len(self.energy)), self.keys, out=squashed).tanh_()
        energies = torch.addmv(self.hidden_words, squashed.flatten(0, 2), self.energy)
        torch.softmax(energies.view_as(weights), 2, out=weights)
        return torch.bmm(weights, self.values, out=self.contexts[step]).flatten(0, 1)

    def prepare_backward(self) -> None:
        self.squashed = self.squashed[:, :, 0]
        # Through the softmax, an energy moves the context by its weight times its value's distance from the context.
        self.pulls = (self.values - self.contexts).mul_(self.weights.mT).mT
        self.slopes = torch.addcmul(self.energy, self.squashed.square(), self.energy, value=-1)
        self.grad_energies = torch.empty_like(self.weights)

    def backward(self, step: int, grad_context: Tensor) -> Tensor:
        """From the context's gradient to the query's."""
        grad_energies = torch.bmm(grad_context[:, None], self.pulls[step], out=self.grad_energies[step])
        return torch.bmm(grad_energies, self.slopes[step])[:, 0]

    def gradients(self, grad_contexts: Tensor) -> list[Tensor]:
        """Those of the energy's weights, the keys and the values."""
        grad_energy = self.grad_energies.flatten() @ self.squashed.flatten(0, 2)
        grad_keys = self.slopes.mul_(self.grad_energies.mT).sum(0)
        return [grad_energy, grad_keys, _grad_values(self.weights, grad_contexts)]


class CompiledAttentionSteps:
    """For a CPU, which waits for memory: a step is one compiled loop that skips padding and stores only the weights.

    tanh(q + k) is 2 / (1 + exp(-2q) exp(-2k)) - 1, and a softmax ignores the 1. So it takes the keys as `powers`, and a
    step needs no exponential for each word and unit.
    """

    def __init__(self, steps: int, beams: int, mask: Tensor, energy: Tensor, keys: Tensor, values: Tensor) -> None:
        from nlgbench_plugins.neural import attention_loops  # numba takes a while to import, and a GPU needs none

        inputs, words, units = keys.shape
        self.loops, self.energy, self.keys = attention_loops, energy, keys
        self.constants = [each.detach().contiguous().numpy() for each in (2 * energy, keys, values, mask.sum(1))]
        self.queries = keys.new_empty(steps, inputs, beams, units)
        self.weights = keys.new_zeros(steps, inputs, beams, words)

    def forward(self, step: int, query: Tensor) -> Tensor:
        queries = powers(query, out=self.queries[step].flatten(0, 1)).view(self.queries.shape[1:])
        return torch.from_numpy(self.loops.forward(queries.numpy(), self.weights[step].numpy(), *self.constants))

    def prepare_backward(self) -> None:
        self.grad_energy, self.grad_keys = torch.zeros_like(self.energy), self.keys.new_zeros(self.keys.shape)

    def backward(self, step: int, grad_context: Tensor) -> Tensor:
        given = grad_context.to(self.keys.dtype).contiguous(), self.queries[step], self.weights[step]
        arrays = (each.numpy() for each in (*given, self.grad_energy, self.grad_keys))
        return torch.from_numpy(self.loops.backward(*arrays, *self.constants)).to(grad_context.dtype)

    def gradients(self, grad_contexts: Tensor) -> list[Tensor]:
        grad_values = _grad_values(self.weights, grad_contexts.to(self.weights.dtype))
        return [2 * self.grad_energy, self.grad_keys.mul_(4 * self.energy), grad_values]


def powers(tensor: Tensor, out: Tensor | None = None) -> Tensor:
    """exp(-2x), kept above zero and finite in float32, so that the product of two is never NaN."""
    return torch.mul(tensor, -2, out=out).clamp_(-87, 87).exp_()


def _grad_values(weights: Tensor, grad_contexts: Tensor) -> Tensor:
    return torch.bmm(weights[:, :, 0].permute(1, 2, 0), grad_contexts.transpose(0, 1))
