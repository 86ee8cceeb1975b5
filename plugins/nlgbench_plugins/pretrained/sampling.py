"""Sample a batch's next tokens, each row by random numbers from its own seed."""

from collections.abc import Sequence
from math import isqrt

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional


class Sampler:
    """With Gumbel noise added, the likeliest choice is a sample, and rounding changes it only at a near tie.

    A group of tokens is chosen first, and then a token within it. That takes 2√V random numbers in place of V, few
    enough to draw on the CPU: no row needs a kernel of its own, and every device gets the same numbers.
    """

    def __init__(self, seeds: Sequence[int], temperature: float) -> None:
        self.generators = [np.random.default_rng(seed) for seed in seeds]
        self.temperature = temperature

    def choose(self, logits: Tensor, rows: Sequence[int]) -> Tensor:
        """A token for each of `logits` (rows, vocabulary). `rows` says whose seed each one takes."""
        if not self.temperature:
            return logits.max(1).indices
        side = isqrt(logits.shape[1] - 1) + 1
        drawn = np.stack([self.generators[row].gumbel(size=(2, side)) for row in rows], axis=1)
        of_groups, of_tokens = torch.from_numpy(drawn).float().to(logits.device)  # each (rows, side)
        scores = (logits - logits.amax(1, keepdim=True)) / self.temperature
        groups = functional.pad(scores, (0, side**2 - scores.shape[1]), value=-torch.inf).view(-1, side, side)
        group = (groups.logsumexp(2) + of_groups).argmax(1)
        return group * side + (groups.take_along_dim(group[:, None, None], 1)[:, 0] + of_tokens).argmax(1)

    def __call__(self, input_ids: Tensor, scores: Tensor) -> Tensor:
        """As one of transformers' logits processors: it leaves only the sampled token."""
        return torch.full_like(scores, -torch.inf).scatter_(1, self.choose(scores, range(len(scores)))[:, None], 0)
