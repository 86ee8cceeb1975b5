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
    each = functional.pad(energies.where(unwritten, -torch.inf), (1, 0)).log_softmax(-1)
    from_vocabulary, copied = each.split([1, energies.shape[-1]], -1)
    return from_vocabulary.squeeze(-1), copied


def log_ratio(
    features: Tensor, output: nn.Linear, targets: Tensor, mask: Tensor, energies: Tensor, state: State
) -> Tensor:
    """What copying adds to each text's log-probability under `output` alone: (batch,).

    The decoder reads the same subwords whether a word was copied or spelt out, so the sum over all the ways of writing
    a text is a product, over its words, of the sum of that word's ways. `energies` is (batch, steps, places).
    """
    found, first, last = _first_occurrences(targets, state)  # each (batch, places)
    steps = torch.arange(targets.shape[1], device=targets.device)
    written_at = torch.where(found, last, len(steps)).where(state["unwritten"], -1)
    from_vocabulary, copied = choices(energies, steps[:, None] <= written_at[:, None])

    edges = functional.pad(torch.zeros_like(targets), (0, 1))
    inside = edges.scatter_add_(1, first, found.long()).scatter_add_(1, last + 1, -found.long()).cumsum(1)[:, :-1] > 0
    spelt = (from_vocabulary + _spelt(features, output, targets, inside)).where(inside, 0)
    totals = functional.pad(spelt.cumsum(1), (1, 0))
    spelt_words = totals.gather(1, last + 1) - totals.gather(1, first)
    odds = (copied.gather(1, first[:, None])[:, 0] - spelt_words).where(found, -torch.inf)  # against spelling out
    # The log of 1 plus the odds of the words that begin at each step.
    largest = torch.zeros_like(spelt).scatter_reduce_(1, first, odds.detach(), "amax")
    sums = (-largest).exp().scatter_add(1, first, (odds - largest.gather(1, first)).exp())
    return ((from_vocabulary + largest + sums.log()) * mask).sum(1)


def _first_occurrences(targets: Tensor, state: State) -> tuple[Tensor, Tensor, Tensor]:
    """Whether the text holds each word, and the first and last step of its first occurrence, or else 0 and 0."""
    ids, steps = state["ids"], targets.shape[1]
    places = torch.arange(ids.shape[1], device=ids.device)
    starts = (places * state["starts"]).cummax(1).values[:, :, None]  # of each place's word
    # If its word began at each step, would the text hold another subword than this place's? (batch, places, steps)
    shifted = functional.pad(targets.float(), (0, len(places)), value=-1).unfold(1, steps, 1)
    differs = shifted.gather(1, (places[:, None] - starts).expand(-1, -1, steps)).ne_(ids[:, :, None].float())
    differences, first = torch.zeros_like(differs).scatter_add_(1, starts.expand_as(differs), differs).min(2)
    found = state["unwritten"] & (differences == 0)
    return found, first * found, (first + state["ends"] - places) * found


def _spelt(features: Tensor, output: nn.Linear, targets: Tensor, wanted: Tensor) -> Tensor:
    """The targets' log-probabilities under `output`, at least where they are `wanted`: (batch, steps)."""
    each = output.weight.new_zeros(targets.numel())
    # Few are wanted, but to learn how many would mean waiting for any other device than the CPU.
    rows = wanted.flatten().nonzero()[:, 0] if wanted.is_cpu else torch.arange(len(each), device=each.device)
    found = log_probabilities(features.flatten(0, 1).index_select(0, rows), output, targets.flatten()[rows])
    return each.scatter(0, rows, found).view(targets.shape)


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
    pointed, places = pointed[:, None], torch.arange(state["ids"].shape[1], device=logits.device)
    ends = state["ends"].gather(1, pointed.clamp_min(0))
    within = (pointed >= 0) & (pointed < ends)
    logits[:, :vocabulary] += torch.where(within, -torch.inf, 0)
    logits[:, word_starts:vocabulary] += torch.where(pointed == ends, -torch.inf, 0)
    logits[:, vocabulary:] = torch.where(places == pointed + 1, 0, -torch.inf).where(within, logits[:, vocabulary:])
    return logits
