"""Dropout that is quick on a CPU, where torch's own draws a 64-bit number for each unit."""

import torch
from torch import Tensor
from torch.nn import functional

#: The values that a unit's random number can take. The share dropped is rounded to a multiple of one in this many.
LEVELS = 2**16


def add_dropped(states: Tensor, update: Tensor, share: float) -> Tensor:
    """`states + dropout(update, share)`."""
    if not (share and update.is_cpu):
        return states + functional.dropout(update, share)
    dropped, count = min(round(share * LEVELS), LEVELS - 1), update.numel()
    draws = torch.empty(-(-count // 4), dtype=torch.int64).random_(-(2**63), None).view(torch.int16)[:count]
    kept = draws.view(update.shape).to(states.dtype).ge_(dropped - LEVELS // 2)
    return torch.addcmul(states, update.to(states.dtype), kept.mul_(LEVELS / (LEVELS - dropped)))
