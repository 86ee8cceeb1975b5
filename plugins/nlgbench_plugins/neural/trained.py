"""A model with its lexicon: examples and inputs go in, texts and scores come out."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Generic, Self, TypeVar

import numpy as np
import torch
from torch import Tensor

from nlgbench import Example, Input, Progress, Task, item_seed
from nlgbench_plugins.neural import checkpoints
from nlgbench_plugins.neural.corpus import UNKNOWN, Batch, PackedTexts, ParallelCorpus, Source, Sources, by_length
from nlgbench_plugins.neural.hardware import memory_set_by, prepare_to_generate
from nlgbench_plugins.neural.lexicon import Lexicon
from nlgbench_plugins.neural.model import Generator, Model, Sizes
from nlgbench_plugins.neural.search import beam_search, sample
from nlgbench_plugins.neural.settings import Settings

M = TypeVar("M", bound=Model, covariant=True)
T = TypeVar("T")


@dataclass(frozen=True)
class Trained(Generic[M]):
    """Any `Model` can be saved, loaded and applied. A `Generator` can also generate, search and score."""

    model: M
    lexicon: Lexicon
    sizes: Sizes
    config: Settings

    @classmethod
    def new(cls, architecture: type[M], train_set: Sequence[Example], config: Settings, task: Task, seed: int) -> Self:
        """An untrained model on the CPU, with the vocabularies of `train_set`."""
        readings = (architecture.read(example.input) for example in train_set)
        texts = (text for example in train_set for text in example.references)
        lexicon = Lexicon.learn(readings, texts, config.merges, task.tokenised, architecture.shared_vocabulary)
        features = len(architecture.features(train_set[0].input))
        sizes = Sizes(len(lexicon.source), len(lexicon.target), features, lexicon.word_starts)
        torch.manual_seed(seed)
        return cls(architecture(config, sizes), lexicon, sizes, config)

    def save(self, folder: Path) -> None:
        self.lexicon.save(folder)
        checkpoints.write(folder / "model.safetensors", {"model": self.model.state_dict()}, asdict(self.sizes))

    @classmethod
    def load(cls, architecture: type[M], folder: Path, config: Settings, device: str) -> Self:
        """The saved model, ready to generate."""
        groups, stored = checkpoints.read(folder / "model.safetensors")
        sizes = Sizes(**stored)
        model = architecture(config, sizes)
        model.load_state_dict(groups["model"])
        prepare_to_generate(model, torch.device(device))
        return cls(model, Lexicon.load(folder), sizes, config)

    def sources(self, inputs: Sequence[Input], progress: Progress | None = None) -> Sources:
        """The inputs, each cut at `max_input`. `progress` counts those that are."""
        like, most = next(self.model.parameters()), self.config.max_input
        readings = [self.lexicon.source_ids(self.model.read(input)) for input in inputs]
        if progress:
            progress.tally("inputs cut off at max_input", sum(len(ids) > most for ids in readings))
        words = PackedTexts((ids[:most] for ids in readings), like.device)
        features = np.array([self.model.features(input) for input in inputs], dtype=np.float64)
        return Sources(words, torch.from_numpy(features).reshape(len(inputs), self.sizes.features).to(like))

    def corpus(self, examples: Sequence[Example], progress: Progress | None = None) -> ParallelCorpus:
        """Every reference of every example, with its input."""
        sources = self.sources([example.input for example in examples], progress)
        texts = (self.lexicon.target_ids(text) for example in examples for text in example.references)
        source_of = np.repeat(np.arange(len(examples)), [len(example.references) for example in examples])
        return ParallelCorpus(sources, PackedTexts(texts, sources.features.device), source_of)

    @torch.inference_mode()
    def apply(
        self, function: Callable[[Batch], Tensor], examples: Sequence[Example], progress: Progress | None = None
    ) -> list[Any]:
        """What `function` gives for each reference of each example, in order, computed in batches."""
        corpus = self.corpus(examples)
        results: list[Any] = [None] * len(corpus)
        with memory_set_by("generation_batch", self.config.generation_batch):
            batches = corpus.in_order(self.config.generation_batch)
            for done, rows in enumerate(batches, 1):
                for row, result in zip(rows, function(corpus.take(rows)).tolist(), strict=True):
                    results[row] = result
                if progress:
                    progress(done, len(batches), "scoring")
        return results

    def score(self: "Trained[Generator]", examples: Sequence[Example], progress: Progress | None = None) -> list[float]:
        """The log-probability of each reference of each example, as a string, given its input."""

        def with_unknown(batch: Batch) -> Tensor:
            return torch.stack([self.model.score(batch), (batch.target.ids == UNKNOWN).sum(1)], 1)

        texts = (text for example in examples for text in example.references)
        found = zip(texts, self.apply(with_unknown, examples, progress), strict=True)
        return [score + self.lexicon.log_share(text, int(unknown)) for text, (score, unknown) in found]

    def log_probabilities(
        self: "Trained[Generator]", examples: Sequence[Example], progress: Progress
    ) -> list[list[float]]:
        """`score`, in a list for each example, as the hook gives it."""
        scores = iter(self.score(examples, progress))
        return [[next(scores) for _ in example.references] for example in examples]

    def generate(self: "Trained[Generator]", inputs: Sequence[Input], seed: int, progress: Progress) -> list[str]:
        """One text for each input: sampled, or with `beam` above 1 the best that a beam search finds."""
        config = self.config
        if config.beam > 1:
            return [found[0][0] for found in self.candidates(inputs, progress)]

        def write(source: Source, rows: np.ndarray) -> Iterator[str]:
            seeds = [item_seed(seed, inputs[row].id) for row in rows]
            return map(self.lexicon.text, sample(self.model, source, seeds, config.temperature, config.max_length))

        return self._in_batches(write, inputs, config.generation_batch, progress)

    def candidates(
        self: "Trained[Generator]", inputs: Sequence[Input], progress: Progress
    ) -> list[list[tuple[str, float]]]:
        """For each input up to `beam` texts with their scores, best first."""
        return [[(self.lexicon.text(ids), score) for ids, score in found] for found in self.beams(inputs, progress)]

    def beams(
        self: "Trained[Generator]", inputs: Sequence[Input], progress: Progress
    ) -> list[list[tuple[list[int], float]]]:
        """`candidates`, with each text as the ids that the model wrote."""
        config = self.config

        def search(source: Source, rows: np.ndarray) -> list[list[tuple[list[int], float]]]:
            return beam_search(self.model, source, config.beam, config.max_length, config.length_penalty)

        return self._in_batches(search, inputs, max(1, config.generation_batch // config.beam), progress)

    def _in_batches(
        self, work: Callable[[Source, np.ndarray], Iterable[T]], inputs: Sequence[Input], size: int, progress: Progress
    ) -> list[T]:
        sources = self.sources(inputs, progress)
        results: dict[int, T] = {}
        with memory_set_by("generation_batch", self.config.generation_batch):
            for rows in by_length(sources.words.lengths, size):
                results.update(zip(rows.tolist(), work(sources.take(rows), rows), strict=True))
                progress(len(results), len(inputs), "generating")
        return [results[row] for row in range(len(inputs))]
