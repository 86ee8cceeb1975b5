"""The log-probabilities that a Hugging Face model gives to references."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy
from transformers.modeling_outputs import BaseModelOutput

from nlgbench import Progress
from nlgbench_plugins.pretrained.batches import by_tokens, padded
from nlgbench_plugins.pretrained.key_values import cache_name
from nlgbench_plugins.pretrained.language_model import LanguageModel

Pair = tuple[tuple[int, ...], tuple[int, ...]]  # the ids of a prompt, and of an answer with its end


def reference_log_probabilities(
    pretrained: LanguageModel,
    prompts: Sequence[list[int]],
    references: Sequence[Sequence[str]],
    batch_tokens: int,
    progress: Progress,
) -> list[list[float]]:
    """For each prompt, the log-probability of each of its references; NaN for one that the model cannot write.

    Ids count only if they decode to the very text. No two texts then share their ids, so the sum over all texts is at
    most 1. An unknown token, or a tokenizer that folds case, would give one probability to many texts.
    """
    texts = list(dict.fromkeys(text for own in references for text in own))
    encoded = zip(texts, pretrained.encode_answers(texts, exactly=True), strict=True)
    spelt = {text: tuple(ids) for text, ids in encoded if pretrained.decode(ids) == text}
    pairs = [[(tuple(p), spelt.get(text, ())) for text in own] for p, own in zip(prompts, references, strict=True)]
    flat = [pair for own in pairs for pair in own]
    too_long = [(prompt, answer) for prompt, answer in flat if len(answer) > pretrained.answer_room(prompt)]
    progress.tally("references that the tokenizer cannot spell", sum(not answer for _, answer in flat))
    progress.tally("references too long for the model's positions", len(too_long))
    wanted = sorted({pair for pair in flat if pair[1]}.difference(too_long))
    scores: dict[Pair, float] = {}
    for batch in _batches(wanted, batch_tokens):
        scores.update(zip(batch, _score(pretrained, batch), strict=True))
        progress(len(scores), len(wanted), "likelihoods")
    return [[scores.get(pair, math.nan) for pair in own] for own in pairs]


def _batches(pairs: Sequence[Pair], tokens: int) -> list[list[Pair]]:
    """A batch's prompts are equally long, so that no padding comes before an answer. Equal prompts stay together."""
    by_prompt_length = defaultdict(list)
    for pair in pairs:
        by_prompt_length[len(pair[0])].append(pair)
    batches = []
    for length, group in sorted(by_prompt_length.items(), reverse=True):
        longest = {prompt: len(answer) for prompt, answer in sorted(group, key=lambda pair: len(pair[1]))}
        widths = [length + longest[prompt] for prompt, _ in group]
        batches += [[group[row] for row in rows] for rows in by_tokens(widths, tokens)]
    return batches


@torch.inference_mode()
def _score(pretrained: LanguageModel, batch: Sequence[Pair]) -> list[float]:
    """Each distinct prompt is read once, for all of its answers."""
    model, device = pretrained.model, pretrained.model.device
    prompts, rows = torch.tensor([prompt for prompt, _ in batch]).unique(dim=0, return_inverse=True)
    prompts, rows = prompts.to(device), rows.to(device)
    answers, mask = padded([answer for _, answer in batch], pretrained.pad_id, device)
    if pretrained.causal:
        logits = _causal_logits(model, prompts, rows, answers)
    else:
        encoded = BaseModelOutput(last_hidden_state=model.get_encoder()(input_ids=prompts).last_hidden_state[rows])
        before = model.prepare_decoder_input_ids_from_labels(labels=answers)
        logits = model(encoder_outputs=encoded, decoder_input_ids=before, use_cache=False).logits
    # A row at a time, since a second copy of the logits could be gigabytes.
    losses = [cross_entropy(row.float(), ids, reduction="none") for row, ids in zip(logits, answers, strict=True)]
    return (-torch.stack(losses).cpu().double() * mask.cpu()).sum(1).tolist()


def _causal_logits(model: Any, prompts: Tensor, rows: Tensor, answers: Tensor) -> Tensor:
    """(answers, tokens, vocabulary): the logits that predict each token of `answers`."""
    shared, options = 0, {}
    if len(prompts) < len(rows) and prompts.shape[1] > 1 and (name := cache_name(model)):
        shared, options = prompts.shape[1] - 1, {name: model.base_model(prompts[:, :-1], use_cache=True)[name]}
        options[name].reorder_cache(rows)
    ids = torch.cat([prompts[rows, shared:], answers[:, :-1]], dim=1)
    mask = ids.new_ones(len(ids), shared + ids.shape[1])
    return model(ids, attention_mask=mask, use_cache=bool(shared), **options).logits[:, -answers.shape[1] :]
