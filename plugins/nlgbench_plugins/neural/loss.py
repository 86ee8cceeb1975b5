"""The output layer and its cross-entropy as one operation, which never holds a whole batch's logits."""

from typing import Any

import torch
from torch import Tensor, nn

from nlgbench_plugins.neural.hardware import linear, product_dtype

# About how many logits are held at once. On a CPU they should stay in the cache; on a GPU each chunk costs launches.
CPU_CHUNK = 2**23
GPU_CHUNK = 2**27
# More tokens make a CPU's products no quicker, and oneDNN compiles a kernel for each size of chunk.
CPU_TOKENS = 512


def cross_entropy(features: Tensor, output: nn.Linear, targets: Tensor) -> Tensor:
    """The summed cross-entropy of `output(features)`, for features (tokens, size) and targets (tokens,)."""
    dtype = product_dtype(output.weight)
    bias = output.weight.new_zeros(output.out_features) if output.bias is None else output.bias
    with torch.autocast(features.device.type, enabled=False):
        return _CrossEntropy.apply(features, output.weight, bias, targets, dtype)


def log_probabilities(features: Tensor, output: nn.Linear, targets: Tensor) -> Tensor:
    """Each target's log-probability, (tokens,). With gradients it holds all the logits, so it then suits few tokens."""
    size, exact = _chunk(output.weight), output.weight.dtype
    return torch.cat(
        [
            linear(some, output.weight, output.bias).log_softmax(1, dtype=exact).gather(1, words[:, None])[:, 0]
            for some, words in zip(features.split(size), targets.split(size), strict=True)
        ]
    )


def _chunk(weight: Tensor) -> int:
    """Tokens in a chunk: a power of two, which suits the kernels' own blocks."""
    if weight.is_cpu:
        return min(2 ** (CPU_CHUNK // len(weight)).bit_length(), CPU_TOKENS)
    return 2 ** (GPU_CHUNK // len(weight)).bit_length()


class _CrossEntropy(torch.autograd.Function):
    """The gradient of a chunk's logits is its softmax less one at the target, so it is used at once and dropped.

    Only the matrix products are in `quick`. In bfloat16 a probability of 0.999 is 1, and has no loss and no gradient.
    """

    @staticmethod
    def forward(
        ctx: Any, features: Tensor, weight: Tensor, bias: Tensor, targets: Tensor, quick: torch.dtype
    ) -> Tensor:
        size, exact = _chunk(weight), weight.dtype
        # A confident model's largest logit is the target's, which rounding would move the most.
        target_logits = torch.linalg.vecdot(features.to(exact), weight[targets]).add_(bias[targets])[:, None]
        loss, grad_bias = weight.new_zeros(()), torch.zeros_like(bias)
        features, weight, bias = features.to(quick), weight.to(quick), bias.to(quick)
        grad_features, grad_weight = torch.empty_like(features), torch.zeros_like(weight)
        quick_buffer = features.new_empty(min(size, len(features)), len(weight))
        exact_buffer = quick_buffer if quick == exact else torch.empty_like(quick_buffer, dtype=exact)
        for start in range(0, len(features), size):
            rows = slice(start, start + size)
            some, words = features[rows], targets[rows, None]
            logits = torch.addmm(bias, some, weight.T, out=quick_buffer[: len(some)])  # (chunk, vocabulary)
            errors = exact_buffer[: len(some)].copy_(logits).scatter_(1, words, target_logits[rows])
            right = torch.softmax(errors, 1, out=errors).gather(1, words)
            loss -= right.clamp_min(torch.finfo(exact).tiny).log().sum()
            if any(ctx.needs_input_grad):
                grad_logits = logits.copy_(errors.scatter_(1, words, right - 1))
                torch.mm(grad_logits, weight, out=grad_features[rows])
                grad_weight.addmm_(grad_logits.T, some)
                grad_bias += grad_logits.sum(0)
        ctx.save_for_backward(grad_features, grad_weight, grad_bias)
        return loss

    @staticmethod
    def backward(ctx: Any, scale: Tensor) -> tuple[Tensor | None, ...]:
        return *(gradient * scale for gradient in ctx.saved_tensors), None, None
