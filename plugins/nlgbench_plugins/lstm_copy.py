"""An LSTM that knows its input's topic, attends to the input, and can copy each of its words once.

The choice between copying and the vocabulary is a pointer sentinel mixture (Merity et al. 2017).
"""

from dataclasses import dataclass
from typing import Literal

import torch
from torch import Tensor, nn

from nlgbench import System, hookimpl, setting
from nlgbench_plugins.neural import (
    Batch,
    Condition,
    LstmEncoder,
    Sizes,
    Source,
    State,
    copying,
    embedding,
    hooks,
    mean_real,
    with_default,
)
from nlgbench_plugins.neural.hardware import linear
from nlgbench_plugins.neural.multihead import Blocks, attend
from nlgbench_plugins.neural.thesis import EncoderSettings, ReviewGenerator, review_system

#: Each word's first energy, with which about one step in ten copies.
FIRST_ENERGY = -6.0
#: A review could use any of many words, so each copy is unlikely, and a low temperature would choose none.
REVIEW_BONUS = 1.5


@dataclass(frozen=True, kw_only=True)
class CopySettings(EncoderSettings):
    temperature: float = with_default("temperature", 0.4)
    copy_bonus: float | Literal["auto"] = setting(
        "auto",
        f"Added to a copy's log-probability in generation. auto is {REVIEW_BONUS} for reviews, else 0.",
        decoding=True,
    )


class LstmCopy(ReviewGenerator):
    shared_vocabulary = True

    def __init__(self, config: CopySettings, sizes: Sizes) -> None:
        super().__init__(config, sizes, every_step=config.embedding)
        self.word_starts = sizes.word_starts
        usual = REVIEW_BONUS if sizes.features else 0.0  # only a review's input has features
        self.bonus = usual if config.copy_bonus == "auto" else config.copy_bonus
        self.topics = embedding(sizes.source, config.embedding)
        self.encoder = LstmEncoder(sizes.source, config.embedding, -(-config.encoder_units // 2), bidirectional=True)
        self.query = nn.Linear(config.units, self.encoder.size, bias=False)
        self.merge = nn.Linear(self.encoder.size, config.units, bias=False)
        self.pointer = nn.Linear(self.encoder.size, config.units + 1)  # a key, and an energy that no step changes
        self.gate = nn.Linear(config.units, 1)
        nn.init.zeros_(self.merge.weight)
        nn.init.constant_(self.gate.bias, FIRST_ENERGY)

    def reset_encoder(self) -> None:
        self.topics.weight.mul_(0.1)

    def condition(self, source: Source) -> Condition:
        return Condition(every_step=mean_real(self.topics(source.words.ids), source.words))

    def encode(self, source: Source) -> State:
        ids, states = source.words.ids, self.encoder(source.words)
        keys, resting = self.pointer(states).split([self.output.in_features, 1], 2)
        # The output layer already knows where a word that starts with this subword fits.
        keys = keys * self.output.in_features**-0.5 + nn.functional.embedding(ids, self.output.weight)
        keys, resting = keys + self.gate.weight, resting + self.gate.bias  # the gate adds to every word's energy
        own = {"states": states, "mask": source.words.mask, "pointers": keys, "resting": resting}
        return super().encode(source) | own | copying.find_words(ids, self.word_starts)

    def decode(self, words: Tensor, state: State) -> tuple[Tensor, State]:
        features, state = super().decode(words, state)
        blocks = Blocks.of(state["mask"])
        parts = self.query(features).split(list(blocks.rows)), blocks.cut(state["states"]), blocks.cut(state["mask"])
        found = [attend(queries, states, states, mask, scale=1) for queries, states, mask in zip(*parts, strict=True)]
        return features + self.merge(torch.cat(found)), state

    def step(self, words: Tensor, state: State) -> tuple[Tensor, State]:
        subwords = self.resolve(words[:, None], state["ids"])
        features, state = self.decode(subwords, copying.advance(subwords[:, 0], state))
        from_vocabulary, copied = copying.choices(self._energies(features, state)[:, 0], state["unwritten"])
        spelt = linear(features[:, 0], self.output.weight, self.output.bias).log_softmax(1)
        logits = torch.cat([spelt + from_vocabulary[:, None], copied + self.bonus], 1)
        return copying.keep_whole(logits, words - self.output.out_features, state, self.word_starts), state

    def resolve(self, words: Tensor, source_ids: Tensor) -> Tensor:
        """An id beyond the vocabulary points at a place in the input."""
        places = words - self.output.out_features
        return torch.where(places < 0, words, source_ids.gather(1, places.clamp_min(0)))

    def log_ratio(self, features: Tensor, batch: Batch, state: State) -> Tensor:
        targets, mask = batch.target.ids[:, 1:], batch.target.mask[:, 1:]
        return copying.log_ratio(features, self.output, targets, mask, self._energies(features, state), state)

    def _energies(self, features: Tensor, state: State) -> Tensor:
        """Of copying each word: (batch, steps, places)."""
        return (features @ state["pointers"].mT).to(self.output.weight.dtype) + state["resting"].mT


@hookimpl
def system() -> System:
    description = "An attending LSTM that can copy whole words of the input, each once"
    return review_system("lstm-copy", description, CopySettings, tasks=None)


train, generate = hooks(LstmCopy)
