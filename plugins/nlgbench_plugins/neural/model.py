"""What an architecture provides, so that the shared trainer and searches can work on it."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from nlgbench import Input
from nlgbench_plugins.neural.corpus import START, Batch, ParallelCorpus, Source, Tokens
from nlgbench_plugins.neural.hardware import linear
from nlgbench_plugins.neural.loss import cross_entropy, log_probabilities

#: All that a decoder needs to go on. Every tensor has the batch as its first dimension, so a search can pick rows.
State = dict[str, Tensor]


@dataclass(frozen=True)
class Sizes:
    """What a model's layers must fit."""

    source: int  # entries in the inputs' vocabulary
    target: int  # entries in the texts' vocabulary
    features: int  # numbers that `features` gives for an input
    word_starts: int = 0  # in a shared vocabulary, the ids below this begin a word


class Model(nn.Module):
    """Anything that the trainer can fit to inputs and their texts, such as a classifier.

    A subclass is built as `Subclass(config, sizes)`.
    """

    #: Whether inputs and texts have one vocabulary, which then holds every subword.
    shared_vocabulary = False

    @staticmethod
    def read(input: Input) -> str | Sequence[str]:
        """What becomes `Source.words`: a text, which is cut up as references are, or symbols, which stay whole."""
        return input.text

    @staticmethod
    def features(input: Input) -> Sequence[float]:
        """What becomes `Source.features`: equally many numbers for every input."""
        return ()

    def initialise(self, train: ParallelCorpus) -> None:
        """Set first weights that depend on the training set."""

    def loss(self, batch: Batch) -> tuple[Tensor, int]:
        """The batch's summed loss, and how many terms that sum has."""
        raise NotImplementedError(f"{type(self).__name__} has no loss method")


class Generator(Model):
    """A model that writes a text word by word. A subclass sets `output`, and writes `encode` and `decode`."""

    #: From what `decode` gives to a logit for each entry of the texts' vocabulary.
    output: nn.Linear
    #: Parts of the state that no step changes, and that `decode` takes once for each input, not for each of its beams.
    per_input: tuple[str, ...] = ()

    def encode(self, source: Source) -> State:
        """The state before the first word."""
        raise NotImplementedError(f"{type(self).__name__} has no encode method")

    def decode(self, words: Tensor, state: State) -> tuple[Tensor, State]:
        """Read `words` (batch, steps), and give the input of `output` (batch, steps, size) and the state after them.

        Training passes whole texts, and a search one word at a time. `state` itself must be left as it is.
        """
        raise NotImplementedError(f"{type(self).__name__} has no decode method")

    def step(self, words: Tensor, state: State) -> tuple[Tensor, State]:
        """What a search calls: from the last words (batch,) to the next words' logits (batch, vocabulary)."""
        features, state = self.decode(words[:, None], state)
        return linear(features[:, 0], self.output.weight, self.output.bias), state

    def resolve(self, words: Tensor, source_ids: Tensor) -> Tensor:
        """The vocabulary's ids for a search's choices (batch, steps), where `step` offers more than the vocabulary."""
        return words

    def log_ratio(self, features: Tensor, batch: Batch, state: State) -> Tensor:
        """What such further choices add to each text's log-probability under `output` alone: (batch,)."""
        return self.output.weight.new_zeros(len(features))

    @torch.no_grad()
    def initialise(self, train: ParallelCorpus) -> None:
        """Start from the words' frequencies. A decoder that has to learn them saturates, and loses several epochs."""
        if self.output.bias is not None:
            counts = torch.bincount(train.targets.ids, minlength=self.output.out_features) + 1
            counts[START] = 1
            self.output.bias.copy_((counts / counts.sum()).log())

    def loss(self, batch: Batch) -> tuple[Tensor, int]:
        features, targets, _, ratios = self._teacher_forced(batch)
        return cross_entropy(features, self.output, targets) - ratios.sum(), len(targets)

    def score(self, batch: Batch) -> Tensor:
        """Each text's log-probability given its input, its end included: (batch,)."""
        features, targets, rows, ratios = self._teacher_forced(batch)
        return ratios.index_add(0, rows, log_probabilities(features, self.output, targets))

    def _teacher_forced(self, batch: Batch) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """For the real tokens only: the features that predict them, their ids and their rows. Then `log_ratio`."""
        ids, state = batch.target.ids, self.encode(batch.source)
        features, _ = self.decode(ids[:, :-1], state)
        real = torch.nonzero_static(batch.target.mask[:, 1:].flatten(), size=batch.target.count - len(ids))[:, 0]
        rows, ratios = real // features.shape[1], self.log_ratio(features, batch, state)
        return features.flatten(0, 1).index_select(0, real), ids[:, 1:].flatten()[real], rows, ratios


def mean_real(states: Tensor, words: Tokens) -> Tensor:
    """From states (batch, words, units), each text's mean over its real tokens: (batch, units)."""
    return (states * words.mask[:, :, None]).sum(1) / words.lengths[:, None]


def last_real(states: Tensor, words: Tokens) -> Tensor:
    """From states (batch, words, units), each text's state at its last real token: (batch, units)."""
    return states.take_along_dim(words.lengths[:, None, None] - 1, 1).squeeze(1)
