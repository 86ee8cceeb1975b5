"""From a model's next-word distributions to whole texts: the one sampler and the one beam search."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from nlgbench_plugins.neural.corpus import END, SPECIAL, START, Source
from nlgbench_plugins.neural.model import Generator, State

# Words in a group, in the search for a row's likeliest.
GROUP = 64


@torch.inference_mode()
def sample(
    model: Generator, source: Source, seeds: Sequence[int], temperature: float, max_length: int
) -> list[list[int]]:
    """One text's ids for each input. Row i's random numbers come from `seeds[i]` alone."""
    device = source.features.device
    draws = torch.from_numpy(np.stack([np.random.default_rng(seed).random(max_length) for seed in seeds]))
    # Rounding must not make a number 1, which lies beyond the last word.
    draws = draws.to(source.features).clamp_max_(1 - 2**-23)  # (batch, max_length)
    texts = torch.full(draws.shape, END, device=device)
    rows = torch.arange(len(texts), device=device)  # those still being written
    words, state = torch.full_like(rows, START), model.encode(source)
    for step in range(max_length):
        logits, state = model.step(words, state)
        _forbid(logits, step)
        words = _draw(logits, temperature, draws[rows, step]) if temperature else logits.argmax(1)
        texts[rows, step] = words
        going = (words != END).nonzero()[:, 0]
        if not len(going):
            break
        if len(going) < len(rows):
            rows, words = rows[going], words[going]
            state = {name: each.index_select(0, going) for name, each in state.items()}
    return [_until_end(text) for text in model.resolve(texts, source.words.ids).tolist()]


@torch.inference_mode()
def beam_search(
    model: Generator, source: Source, width: int, max_length: int, length_penalty: float = 0.0
) -> list[list[tuple[list[int], float]]]:
    """For each input up to `width` texts' ids, best first, each with its log-probability / length ** length_penalty.

    A length counts the end. An input is done once no unfinished text, as it stands, beats the worst finished one.
    """
    items = torch.arange(len(source.features), device=source.features.device)  # those still being searched
    best_scores = source.features.new_full((len(items), width), -torch.inf)
    best_texts = items.new_full((len(items), width, max_length), END)
    # Each input starts with one text, and has up to `width` from the next step on.
    scores, texts = best_scores.new_zeros(len(items), 1), best_texts[:, :1].clone()
    words, state = torch.full_like(items, START), model.encode(source)
    for step in range(max_length):
        beams = scores.shape[1]
        logits, state = model.step(words, state)
        scores, parents, following = _extend(scores, logits, step, 2 * width)  # each (items, 2 * width)
        texts = texts.take_along_dim(parents[:, :, None], 1)
        texts[:, :, step] = following
        scale = (step + 1) ** length_penalty

        ended = (following == END) | (step == max_length - 1)
        finished = (scores / scale).masked_fill(~ended, -torch.inf)[:, :width]
        best_scores[items], kept = torch.cat([best_scores[items], finished], 1).topk(width)
        best_texts[items] = torch.cat([best_texts[items], texts[:, :width]], 1).take_along_dim(kept[:, :, None], 1)

        scores, kept = scores.masked_fill(ended, -torch.inf).topk(min(width, scores.shape[1]))
        going = (scores[:, 0] / scale > best_scores[items, -1]).nonzero()[:, 0]
        if not len(going):
            break
        rows = (beams * going[:, None] + parents.gather(1, kept)[going]).flatten()
        state = _select_beams(state, rows, going, model.per_input)
        items, scores, texts = items[going], scores[going], texts.take_along_dim(kept[:, :, None], 1)[going]
        words = texts[:, :, step].flatten()
    best_texts = model.resolve(best_texts.flatten(1), source.words.ids).view_as(best_texts)
    return [
        [(_until_end(text), score) for text, score in zip(*found, strict=True) if score > -torch.inf]
        for found in zip(best_texts.tolist(), best_scores.tolist(), strict=True)
    ]


def _extend(scores: Tensor, logits: Tensor, step: int, count: int) -> tuple[Tensor, Tensor, Tensor]:
    """Each input's likeliest continuations, best first: their scores, the texts that they continue, and their words."""
    gains = torch.log_softmax(logits, 1, out=logits)
    _forbid(gains, step)
    gains, words = _largest(gains, count)  # (items * beams, count)
    totals = (scores.reshape(-1, 1) + gains).view(len(scores), -1)
    totals, places = totals.topk(min(count, totals.shape[1]))
    return totals, places // gains.shape[1], words.view(len(scores), -1).gather(1, places)


def _largest(values: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """`topk` of each row. They lie in the groups with the largest maxima, which are much quicker to find."""
    groups = values.shape[1] // GROUP
    if groups <= count:
        return values.topk(min(count, values.shape[1]))
    places = torch.arange(values.shape[1], device=values.device)
    best = values[:, : groups * GROUP].unflatten(1, (groups, GROUP)).amax(2).topk(count).indices
    rest = places[groups * GROUP :].expand(len(values), -1)
    places = torch.cat([(best[:, :, None] * GROUP + places[:GROUP]).flatten(1), rest], 1)
    found, among = values.gather(1, places).topk(count)
    return found, places.gather(1, among)


def _draw(logits: Tensor, temperature: float, uniform: Tensor) -> Tensor:
    """Equation 21 of Gete (2018), by inverting the cumulative distribution: one random number for each row."""
    logits = logits.to(uniform)
    cumulative = logits.sub_(logits.amax(1, keepdim=True)).div_(temperature).exp_().cumsum_(1)
    return torch.searchsorted(cumulative, uniform[:, None] * cumulative[:, -1:], right=True)[:, 0]


def _forbid(logits: Tensor, step: int) -> None:
    """A text holds only words, and at least one."""
    logits[:, : END if step else SPECIAL] = -torch.inf


def _select_beams(state: State, rows: Tensor, inputs: Tensor, per_input: Sequence[str]) -> State:
    """The state of the texts in `rows`. What is held once for each input is large, and changes only when one ends."""
    selected = {name: each.index_select(0, rows) for name, each in state.items() if name not in per_input}
    for name in state.keys() & per_input:
        selected[name] = state[name] if len(inputs) == len(state[name]) else state[name].index_select(0, inputs)
    return selected


def _until_end(ids: list[int]) -> list[int]:
    return ids[: ids.index(END)] if END in ids else ids
