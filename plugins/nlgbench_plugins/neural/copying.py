"""Copying whole words of the input, each once, in a model that otherwise writes subwords.

At each step the model either writes a subword of its vocabulary, or points at a word of the input that the text does
not hold yet, and then writes all of that word's subwords. Inputs and texts share one vocabulary, whose ids below
`word_starts` begin a word. A word of the input is known by the place of its first subword.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from nlgbench_plugins.neural.corpus import SPECIAL
from nlgbench_plugins.neural.loss import log_probabilities
from nlgbench_plugins.neural.model import State


def find_words(ids: Tensor, word_starts: int) -> State:
    """For inputs (batch, places): where words start, where each place's word ends, and that none is written yet."""
    starts, places = ids < word_starts, torch.arange(ids.shape[1], device=ids.device)
    last = functional.pad(starts[:, 1:], (0, 1), value=True)
    ends = torch.where(last, places, len(places)).flip(1).cummin(1).values.flip(1)
    unwritten = starts & (ids >= SPECIAL)
    return {"ids": ids, "starts": starts, "ends": ends, "unwritten": unwritten, "matched": torch.zeros_like(starts)}


def choices(energies: Tensor, unwritten: Tensor) -> tuple[Tensor, Tensor]:
    """The log-probabilities of using the vocabulary, (…), and of copying each word, (…, places)."""
    each = functional.pad(energies.masked_fill(~unwritten, -torch.inf), (1, 0)).log_softmax(-1)
    return each[..., 0], each[..., 1:]


def log_ratio(
    features: Tensor, output: nn.Linear, targets: Tensor, mask: Tensor, energies: Tensor, state: State
) -> Tensor:
    """What copying adds to each text's log-probability under `output` alone: (batch,).

    The decoder reads the same subwords whether a word was copied or spelt out, so the sum over all the ways of writing
    a text is a product, over its words, of the sum of that word's ways. `energies` is (batch, steps, places).
    """
    completed = _completed(targets, state)
    unwritten = state["unwritten"][:, None] & (completed.cumsum(1) == completed)
    from_vocabulary, copied = choices(energies, unwritten)

    rows, last, places = (completed & unwritten).nonzero(as_tuple=True)
    first = last - (state["ends"][rows, places] - places)
    steps = torch.arange(targets.shape[1], device=targets.device)
    spans = (first[:, None] <= steps) & (steps <= last[:, None])  # (words that could be copies, steps)
    inside = torch.zeros_like(targets).index_add_(0, rows, spans.long()) > 0
    spelt = log_probabilities(features[inside], output, targets[inside]).to(copied.dtype)
    each = from_vocabulary + torch.zeros_like(from_vocabulary).masked_scatter(inside, spelt)
    odds = copied[rows, first, places] - (each[rows] * spans).sum(1)  # of copying, against spelling out
    all_odds = torch.full_like(copied, -torch.inf).index_put((rows, first, places), odds)
    return ((from_vocabulary + functional.pad(all_odds, (1, 0)).logsumexp(2)) * mask).sum(1)


def _completed(targets: Tensor, state: State) -> Tensor:
    """Whether a step writes the last subword of a word, after all its others: (batch, steps, places)."""
    equal = targets[:, :, None] == state["ids"][:, None]
    matched = begun = equal & state["starts"][:, None]
    while begun.any():
        begun = equal & ~state["starts"][:, None] & functional.pad(begun[:, :-1, :-1], (1, 0, 1, 0))
        matched = matched | begun
    return matched.take_along_dim(state["ends"][:, None], 2)


def advance(subwords: Tensor, state: State) -> State:
    """The state once each text has one more subword, (batch,)."""
    continued = state["starts"] | functional.pad(state["matched"][:, :-1], (1, 0))
    matched = (subwords[:, None] == state["ids"]) & continued
    return state | {"matched": matched, "unwritten": state["unwritten"] & ~matched.gather(1, state["ends"])}


def keep_whole(logits: Tensor, pointed: Tensor, state: State, word_starts: int) -> Tensor:
    """`logits` are of the vocabulary and then of the input's places. `pointed` is the last step's place, or below 0.

    A copy must go on to its word's end, and then a new word must begin.
    """
    vocabulary = logits.shape[1] - state["ids"].shape[1]
    ends = state["ends"].gather(1, pointed.clamp_min(0)[:, None])[:, 0]
    logits[pointed == ends, word_starts:vocabulary] = -torch.inf
    (within,) = ((pointed >= 0) & (pointed < ends)).nonzero(as_tuple=True)
    logits[within] = -torch.inf
    logits[within, vocabulary + pointed[within] + 1] = 0
    return logits
