"""BERTScore's arithmetic: each token is matched with the most similar one of the other text."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import torch
import transformers
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from nlgbench import Segment, SegmentScore
from nlgbench_plugins.learned.encoder import Encoder
from nlgbench_plugins.pretrained.hub import Checkpoint, loading

if TYPE_CHECKING:
    from nlgbench_plugins.learned.bertscore import Settings

CUT = "outputs or references cut to the model's length"
#: The batches that are encoded before their texts are scored: enough to sort by length, few enough to keep in memory.
_BATCHES_A_ROUND = 32


@dataclass(frozen=True)
class _Embedded:
    vectors: Tensor  # (tokens, units), of length 1
    weights: Tensor  # (tokens,), which sum to 1; all 0 for an empty text


class TokenMatcher:
    def __init__(self, config: Settings, device: str, all_references: Sequence[str]) -> None:
        with loading(config.model, "an encoder"):
            checkpoint = Checkpoint(config.model, config.revision)
            if config.layer > checkpoint.config.num_hidden_layers:
                raise ValueError(f"it has no layer {config.layer}, only {checkpoint.config.num_hidden_layers}.")
            checkpoint.config.num_hidden_layers = config.layer  # the later ones are not even loaded
            tokenizer = checkpoint.tokenizer()
            model = checkpoint.model(transformers.AutoModel, torch.float32, unused="pooler")
        # bert-score gives these models' first word the space that every other word has.
        self.prefix = " " if checkpoint.config.model_type in ("roberta", "gpt2") else ""
        model = model.get_encoder() if checkpoint.config.is_encoder_decoder else model
        self.encoder, self.measure = Encoder(model, tokenizer, config, device, "bertscore"), config.measure
        self.token_weights = torch.ones(len(tokenizer))
        if config.idf:
            texts_with = Counter(token for ids in self._tokenise(all_references) for token in set(ids))
            self.token_weights *= math.log(len(all_references) + 1)
            for token, texts in texts_with.items():
                self.token_weights[token] = math.log((len(all_references) + 1) / (texts + 1))
        else:
            self.token_weights[list({tokenizer.cls_token_id, tokenizer.sep_token_id} - {None})] = 0

    def scores(self, segments: Sequence[Segment]) -> Iterator[dict[int, SegmentScore]]:
        """Each distinct text is encoded once, and forgotten after the last item that needs it."""
        items = defaultdict(list)
        for index, segment in enumerate(segments):
            items[segment.references].append(index)
        texts_of = {refs: [*refs, *(segments[index].output for index in own)] for refs, own in items.items()}
        uses = Counter(text for texts in texts_of.values() for text in texts)
        ids = dict(zip(uses, self._tokenise(list(uses)), strict=True))
        cut = self._too_long([text for text in ids if len(ids[text]) == self.encoder.max_tokens])
        embedded: dict[str, _Embedded] = {}
        for round in self._rounds({refs: sum(len(ids[text]) for text in texts) for refs, texts in texts_of.items()}):
            needed = [text for refs in round for text in texts_of[refs]]
            new = list(dict.fromkeys(text for text in needed if text not in embedded))
            embedded.update(zip(new, self._embed([ids[text] for text in new]), strict=True))
            scores = {}
            for refs in round:
                outputs = [segments[index].output for index in items[refs]]
                values = self._match([embedded[text] for text in outputs], [embedded[text] for text in refs])
                for index, output, value in zip(items[refs], outputs, values, strict=True):
                    scores[index] = SegmentScore(100 * value, () if cut.isdisjoint((output, *refs)) else (CUT,))
            yield scores
            uses.subtract(needed)
            embedded = {text: each for text, each in embedded.items() if uses[text]}

    def _rounds(self, tokens: dict[tuple[str, ...], int]) -> Iterator[list[tuple[str, ...]]]:
        round, total = [], 0
        for done, (references, count) in enumerate(tokens.items(), 1):
            round.append(references)
            total += count
            if total >= _BATCHES_A_ROUND * self.encoder.batch_tokens or done == len(tokens):
                yield round
                round, total = [], 0

    def _tokenise(self, texts: Sequence[str], *, beyond_limit: int = 0) -> list[list[int]]:
        spaced = [text and self.prefix + text for text in map(str.strip, texts)]
        limit = self.encoder.max_tokens + beyond_limit
        return self.encoder.tokenizer(spaced, truncation=True, max_length=limit)["input_ids"] if texts else []

    def _too_long(self, texts: list[str]) -> set[str]:
        encoded = zip(texts, self._tokenise(texts, beyond_limit=1), strict=True)
        return {text for text, ids in encoded if len(ids) > self.encoder.max_tokens}

    def _embed(self, texts: list[list[int]]) -> list[_Embedded]:
        embedded = {}
        for rows, states in self.encoder.run({"input_ids": texts}, lambda output: output.last_hidden_state):
            for row, vectors in zip(rows, torch.nn.functional.normalize(states, dim=-1), strict=True):
                weights = self.token_weights[texts[row]]
                weights = (weights / weights.sum()).nan_to_num().to(vectors.device)
                embedded[row] = _Embedded(vectors[: len(weights)].clone(), weights)
        return [embedded[row] for row in range(len(texts))]

    def _match(self, outputs: list[_Embedded], references: list[_Embedded]) -> list[float]:
        """Each output's score against the reference that gives it the highest."""
        if not references:
            return [math.nan] * len(outputs)
        vectors = pad_sequence([each.vectors for each in references], batch_first=True)  # (references, tokens, units)
        weights = pad_sequence([each.weights for each in references], batch_first=True)  # (references, tokens)
        padding, scores = ~vectors.any(-1, keepdim=True), []
        for output in outputs:
            similarities = (vectors @ output.vectors.T).masked_fill_(padding, -1)  # (references, tokens, its tokens)
            precision, recall = similarities.amax(1) @ output.weights, (similarities.amax(2) * weights).sum(1)
            measures = {"precision": precision, "recall": recall, "f1": 2 * precision * recall / (precision + recall)}
            neither_empty = weights.any(1) & output.weights.any()
            scores.append(torch.where(neither_empty, measures[self.measure].nan_to_num(), 0).max())
        return torch.stack(scores).tolist()
