"""From a model's next-word distributions to whole texts: the one sampler and the one beam search."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from nlgbench_plugins.neural.corpus import END, SPECIAL, START, Source
from nlgbench_plugins.neural.model import Generator, State

# A word is drawn by first drawing a group of this many.
GROUP = 64
# To learn which texts have ended, the program must wait for a GPU. So it asks only once in this many steps.
READ_EVERY = 8
# A batch shrinks by as many rows at a time as have this many logits, since oneDNN compiles kernels for each new shape.
SHRINK_LOGITS = 2**15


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
    rows = torch.arange(len(texts), device=device)  # those still in the batch
    words, state = torch.full_like(rows, START), model.encode(source)
    for step in range(max_length):
        logits, state = model.step(words, state)
        _forbid(logits, step)
        following = _draw(logits, temperature, draws[rows, step]) if temperature else _likeliest(logits)
        texts[rows, step] = words = following.masked_fill_(words == END, END)
        staying = _staying(words != END, step, logits.shape[1])
        if staying is None:
            continue
        if not len(staying):
            break
        rows, words = rows[staying], words[staying]
        state = {name: each.index_select(0, staying) for name, each in state.items()}
    return [_until_end(text) for text in model.resolve(texts, source.words.ids).tolist()]


@torch.inference_mode()
def beam_search(
    model: Generator, source: Source, width: int, max_length: int, length_penalty: float = 0.0
) -> list[list[tuple[list[int], float]]]:
    """For each input up to `width` texts' ids, best first, each with its log-probability / length ** length_penalty.

    A length counts the end. An input is done once no unfinished text, as it stands, beats the worst finished one.
    """
    items = torch.arange(len(source.features), device=source.features.device)  # those still in the batch
    best_scores = source.features.new_full((len(items), width), -torch.inf)
    best_texts = items.new_full((len(items), width, max_length), END)
    # Each input starts with one text, and has up to `width` from the next step on.
    scores, texts = best_scores.new_zeros(len(items), 1), best_texts[:, :1].clone()
    words, state = torch.full_like(items, START), model.encode(source)
    for step in range(max_length):
        beams = scores.shape[1]
        logits, state = model.step(words, state)
        scores, parents, following = _extend(scores, logits, step, 2 * width)  # each (items, 2 * width)
        texts = _pick(texts, parents)
        texts[:, :, step] = following
        scale = (step + 1) ** length_penalty

        ended = (following == END) | (step == max_length - 1)
        finished = (scores / scale).masked_fill(~ended, -torch.inf)[:, :width]
        best_scores[items], kept = torch.cat([best_scores[items], finished], 1).topk(width)
        best_texts[items] = _pick(torch.cat([best_texts.index_select(0, items), texts[:, :width]], 1), kept)

        scores, kept = scores.masked_fill(ended, -torch.inf).topk(min(width, scores.shape[1]))
        going = scores[:, 0] / scale > best_scores[items, -1]
        scores.masked_fill_(~going[:, None], -torch.inf)  # an input that is done finds no more while it stays
        texts, rows = _pick(texts, kept), _flat(parents.gather(1, kept), beams)
        staying = _staying(going, step, width * logits.shape[1])
        if staying is not None:
            if not len(staying):
                break
            items, scores, texts, rows = items[staying], scores[staying], texts[staying], rows[staying]
        words, state = texts[:, :, step].flatten(), _select_beams(state, rows.flatten(), staying, model.per_input)
    best_texts = model.resolve(best_texts.flatten(1), source.words.ids).view_as(best_texts)
    return [
        [(_until_end(text), score) for text, score in zip(*found, strict=True) if score > -torch.inf]
        for found in zip(best_texts.tolist(), best_scores.tolist(), strict=True)
    ]


def _staying(going: Tensor, step: int, logits_each: int) -> Tensor | None:
    """The inputs that stay in the batch, or None for all. Those `going` do, and a few others to round their number."""
    if (step + 1) % _read_every(going.device):
        return None
    multiple = max(1, SHRINK_LOGITS // logits_each)
    count = math.ceil(int(going.sum()) / multiple) * multiple
    return going.argsort(descending=True, stable=True)[:count] if count < len(going) else None


def _read_every(device: torch.device) -> int:
    return 1 if device.type == "cpu" else READ_EVERY


def _extend(scores: Tensor, logits: Tensor, step: int, count: int) -> tuple[Tensor, Tensor, Tensor]:
    """Each input's likeliest continuations, best first: their scores, the texts that they continue, and their words."""
    totals = torch.log_softmax(logits, 1, out=logits).add_(scores.reshape(-1, 1))  # (items * beams, vocabulary)
    _forbid(totals, step)
    largest, places = _largest(totals.reshape(len(scores), -1), count)
    return largest, places // totals.shape[1], places % totals.shape[1]


def _largest(values: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """`topk` of each row. They lie in the groups with the largest maxima, which are much quicker to find."""
    size = math.isqrt(values.shape[1] // count)
    if size < 2:
        return values.topk(min(count, values.shape[1]))
    groups = values.shape[1] // size  # a group's members lie this far apart
    best = values[:, : size * groups].unflatten(1, (size, groups)).amax(1).topk(count, sorted=False).indices
    members = best[:, :, None] + torch.arange(0, size * groups, groups, device=values.device)
    rest = torch.arange(size * groups, values.shape[1], device=values.device).expand(len(values), -1)
    places = torch.cat([members.flatten(1), rest], 1)
    found, among = values.gather(1, places).topk(count)
    return found, places.gather(1, among)


def _likeliest(logits: Tensor) -> Tensor:
    """On a CPU numpy's `argmax` is ten times as fast as torch's."""
    if logits.is_cpu and logits.dtype == torch.float32:
        return torch.from_numpy(logits.numpy().argmax(1))
    return logits.argmax(1)


def _draw(logits: Tensor, temperature: float, uniform: Tensor) -> Tensor:
    """Equation 21 of Gete (2018), by inverting the cumulative distribution: one random number for each row.

    Cumulative sums are slow, so it takes one over the groups' totals and one within a group. `exp` is slow too.
    """
    weights = functional.pad(logits.to(uniform), (0, -logits.shape[1] % GROUP), value=-torch.inf)
    weights = weights.sub_(weights.amax(1, keepdim=True)).div_(temperature * math.log(2)).exp2_()
    weights = weights.unflatten(1, (-1, GROUP))  # (batch, groups, GROUP)
    before = functional.pad(weights.sum(2).cumsum(1), (1, 0))
    point = uniform[:, None] * before[:, -1:]
    group = torch.searchsorted(before, point, right=True) - 1  # (batch, 1)
    within = weights[torch.arange(len(group), device=group.device), group[:, 0]].cumsum(1)
    # The two sums round differently, which must not carry the point past the group's last possible word.
    point = torch.minimum(point - before.gather(1, group), within[:, -1:].nextafter(before[:, :1]))
    return (GROUP * group + torch.searchsorted(within, point, right=True))[:, 0]


def _forbid(logits: Tensor, step: int) -> None:
    """A text holds only words, and at least one."""
    logits[:, : END if step else SPECIAL] = -torch.inf


def _flat(places: Tensor, beams: int) -> Tensor:
    """From places among each input's `beams` texts, (items, count), to rows among all the texts."""
    return places + torch.arange(0, beams * len(places), beams, device=places.device)[:, None]


def _pick(texts: Tensor, places: Tensor) -> Tensor:
    """`take_along_dim` of each input's texts (items, beams, words), but copying whole rows, which is much faster."""
    return texts.flatten(0, 1).index_select(0, _flat(places, texts.shape[1]).flatten()).unflatten(0, places.shape)


def _select_beams(state: State, rows: Tensor, inputs: Tensor | None, per_input: Sequence[str]) -> State:
    """The state of the texts in `rows`. What is held once for each input is large, and changes only when one ends."""
    selected = {name: each.index_select(0, rows) for name, each in state.items() if name not in per_input}
    for name in state.keys() & per_input:
        selected[name] = state[name] if inputs is None else state[name].index_select(0, inputs)
    return selected


def _until_end(ids: list[int]) -> list[int]:
    return ids[: ids.index(END)] if END in ids else ids
