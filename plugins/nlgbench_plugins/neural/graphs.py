"""CUDA graphs. A loop of thousands of small kernels waits for their launches; a graph launches them all at once."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from nlgbench import BenchError
from nlgbench_plugins.neural.corpus import PAD, Batch, Tokens

# A graph is for one shape, so lengths are rounded up to multiples of these. A step costs far more than a word.
STEPS, WORDS = 8, 32

Function = Callable[..., tuple[Tensor, ...]]


def bucketed(batch: Batch) -> Batch:
    """The batch with more padding, so that a corpus has a few dozen shapes."""

    def padded(tokens: Tokens, multiple: int) -> Tokens:
        return replace(tokens, ids=functional.pad(tokens.ids, (0, -tokens.ids.shape[1] % multiple), value=PAD))

    return Batch(replace(batch.source, words=padded(batch.source.words, WORDS)), padded(batch.target, STEPS))


class Graphs:
    """One function's forward and backward pass, recorded once for each shape of its arguments.

    The graphs share their memory and replay in any order, so any replay may overwrite what another has left there.
    Results and gradients are therefore copied out at once, and each call's backward pass must precede the next call.
    """

    def __init__(self) -> None:
        self.recorded: dict[tuple[Any, ...], Function] = {}
        self._pool: Any = None
        self._calls = 0

    def __call__(self, function: Function, arguments: Sequence[Tensor]) -> tuple[Tensor, ...]:
        key = tuple((each.shape, each.dtype, each.requires_grad) for each in arguments)
        if arguments[0].is_cuda and key not in self.recorded:
            self.recorded[key] = self._record(function, arguments)
        self._calls += 1
        arguments = [each.view_as(each) for each in arguments]  # so that the hooks end with this call
        for argument in arguments:
            if argument.requires_grad:
                argument.register_hook(partial(self._copied_out, self._calls))
        return tuple(result.clone() for result in self.recorded.get(key, function)(*arguments))

    def _copied_out(self, call: int, gradient: Tensor) -> Tensor:
        if call != self._calls:
            raise BenchError("with cuda_graphs, a model's loss may call decode only once. Set cuda_graphs=false.")
        return gradient.clone()

    def _record(self, function: Function, arguments: Sequence[Tensor]) -> Any:
        self._pool = self._pool or torch.cuda.graph_pool_handle()
        # Every later call's arguments are copied into these.
        own = tuple(each.detach().clone().requires_grad_(each.requires_grad) for each in arguments)
        return torch.cuda.make_graphed_callables(function, own, pool=self._pool)
