"""The output layer and its cross-entropy as one operation, which never holds a whole batch's logits."""

from typing import Any

import torch
from torch import Tensor, nn

from nlgbench_plugins.neural.hardware import linear, product_dtype

# About how many logits are held at once. On a CPU they should stay in the cache; on a GPU each chunk costs launches.
CPU_CHUNK = 2**23
GPU_CHUNK = 2**27


def cross_entropy(features: Tensor, output: nn.Linear, targets: Tensor) -> Tensor:
    """The summed cross-entropy of `output(features)`, for features (tokens, size) and targets (tokens,)."""
    dtype = product_dtype(output.weight)
    bias = output.weight.new_zeros(output.out_features) if output.bias is None else output.bias
    with torch.autocast(features.device.type, enabled=False):
        return _CrossEntropy.apply(features.to(dtype), output.weight.to(dtype), bias.to(dtype), targets)


def log_probabilities(features: Tensor, output: nn.Linear, targets: Tensor) -> Tensor:
    """Each target's log-probability, (tokens,), where no gradient is wanted."""
    size = _chunk(output.weight)
    return torch.cat(
        [
            linear(some, output.weight, output.bias).log_softmax(1).gather(1, words[:, None]).squeeze(1)
            for some, words in zip(features.split(size), targets.split(size), strict=True)
        ]
    )


def _chunk(weight: Tensor) -> int:
    """Tokens in a chunk: a power of two, which suits the kernels' own blocks."""
    return 2 ** ((CPU_CHUNK if weight.is_cpu else GPU_CHUNK) // len(weight)).bit_length()


class _CrossEntropy(torch.autograd.Function):
    """The gradient of a chunk's logits is its softmax less one at the target, so it is used at once and dropped."""

    @staticmethod
    def forward(ctx: Any, features: Tensor, weight: Tensor, bias: Tensor, targets: Tensor) -> Tensor:
        size = _chunk(weight)
        exact = torch.promote_types(weight.dtype, torch.float32)
        loss = features.new_zeros((), dtype=exact)
        buffer = features.new_empty(min(size, len(features)), len(weight))
        grad_features, grad_weight, grad_bias = (
            torch.empty_like(features),
            torch.zeros_like(weight),
            torch.zeros_like(bias),
        )
        for start in range(0, len(features), size):
            some, words = features[start : start + size], targets[start : start + size, None]
            errors = torch.addmm(bias, some, weight.T, out=buffer[: len(some)])  # (chunk, vocabulary)
            torch.softmax(errors, 1, out=errors)
            right = errors.gather(1, words)
            loss -= right.to(exact).clamp_min(torch.finfo(exact).tiny).log().sum()
            if any(ctx.needs_input_grad):
                errors.scatter_(1, words, right - 1)
                torch.mm(errors, weight, out=grad_features[start : start + size])
                grad_weight.addmm_(errors.T, some)
                grad_bias += errors.sum(0)
        ctx.save_for_backward(grad_features, grad_weight, grad_bias)
        return loss

    @staticmethod
    def backward(ctx: Any, scale: Tensor) -> tuple[Tensor | None, ...]:
        return *(gradient * scale for gradient in ctx.saved_tensors), None
