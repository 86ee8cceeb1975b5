"""Fitting an encoder alone, and giving what it learnt a route to the decoder's output.

An input may explain a few nats of a text's several hundred. From random weights neither half then learns to use it:
the encoder's gradient is noise until the decoder reads it, and until then the decoder has nothing to read.
"""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from nlgbench import Progress
from nlgbench_plugins.neural.corpus import SPECIAL, UNKNOWN, Batch, ParallelCorpus, Source, in_batches
from nlgbench_plugins.neural.model import Generator, Model
from nlgbench_plugins.neural.settings import Settings
from nlgbench_plugins.neural.trainer import Trainer, training_on

LEARNING_RATE, WORD_DROPOUT = 0.005, 0.2
#: The most tokens in one bag of words. An input with more has several bags.
BAG = 2048
#: The standard deviation at which the summary is held. At 1, each step would move the logits too far.
SCALE = 0.25
#: The most inputs from which a route is worked out.
SAMPLE = 2048
#: The standard deviation of a route's strongest signal: large beside noise, and still where tanh is nearly linear.
SPREAD = 0.5
#: The encoder's guess of the words knows nothing of the text so far, so a decoder starts with only this share of it.
TRUST = 0.7


@dataclass(frozen=True)
class Route:
    """The few signals in a summary that say most about the words, strongest first. Each has a mean of zero."""

    weight: Tensor  # (signals, summary size)
    bias: Tensor  # (signals,)
    logits: Tensor  # (vocabulary, signals): what each signal adds to each word's logit

    def first(self, count: int) -> "Route":
        return Route(self.weight[:count], self.bias[:count], self.logits[:, :count])


class Summarising(Generator):
    """A generator whose encoder can be fitted first, for `encoder_epochs`."""

    def reset_encoder(self) -> None:
        """Give the encoder first weights that suit that fitting."""

    def summary(self, source: Source) -> Tensor:
        """One vector for each input: (batch, size)."""
        raise NotImplementedError(f"{type(self).__name__} has no summary method")

    def connect(self, route: Route) -> None:
        """Set the first weights of a few of the decoder's units, so that they carry `route` to the logits."""
        raise NotImplementedError(f"{type(self).__name__} has no connect method")


class _BagOfWords(Model):
    """Predicts the words of an input's texts, in no order, from its summary and its features."""

    def __init__(self, generator: Summarising, bags: ParallelCorpus) -> None:
        super().__init__()
        self.generator, self.mean_length = generator, bags.targets.lengths.mean()
        example = bags.sources.take(np.arange(1))
        self.size = generator.summary(example).shape[1]
        self.head = nn.Linear(self.size + example.features.shape[1], generator.output.out_features)
        self.head.to(generator.output.weight).weight.data.zero_()
        self.norm = nn.BatchNorm1d(self.size, affine=False).to(generator.output.weight)
        self.head.bias.data.copy_(generator.output.bias)

    def loss(self, batch: Batch) -> tuple[Tensor, int]:
        source, ids = batch.source, batch.source.words.ids
        if self.training:
            dropped = (torch.rand(ids.shape, device=ids.device) < WORD_DROPOUT) & (ids >= SPECIAL)
            source = replace(source, words=replace(source.words, ids=ids.masked_fill(dropped, UNKNOWN)))
        summaries = self.norm.train(self.training and len(ids) > 1)(self.generator.summary(source))
        logits = self.head(torch.cat([summaries * SCALE, source.features], 1))
        each = logits.log_softmax(1).gather(1, batch.target.ids) * (batch.target.ids >= SPECIAL)
        # A batch's bags are about equally long. Divided by their own length, small and noisy ones would weigh too much.
        return -each.sum(), round(len(ids) * self.mean_length) if self.training else batch.target.count

    @torch.no_grad()
    def route(self, summaries: Tensor) -> Route:
        """The principal components of the head's effect on the logits, with each word weighted by its frequency."""
        frequencies, mean = self.head.bias.softmax(0), summaries.mean(0)
        variances, scales = self.norm.get_buffer("running_var"), frequencies.sqrt()[:, None]
        effects = self.head.weight[:, : self.size] * SCALE / (variances + self.norm.eps).sqrt()
        effects = (effects - frequencies @ effects) * scales  # what moves all logits alike changes nothing
        spread = torch.linalg.qr((summaries - mean).cpu() / len(summaries) ** 0.5).R  # not every device has these two
        _, deviations, directions = (each.to(mean) for each in torch.linalg.svd(spread @ effects.cpu().T, False))
        # Weaker signals are carried at a smaller spread, so that what is only noise disturbs little.
        factors = SPREAD / (deviations * deviations[0]).sqrt().clamp_min(1e-3)
        weight = factors[:, None] * (directions @ effects)
        return Route(weight, -weight @ mean, TRUST * directions.T / scales / factors)


def pretrain(
    generator: Summarising,
    train: ParallelCorpus,
    dev: ParallelCorpus,
    config: Settings,
    *,
    checkpoint_dir: Path,
    seed: int,
    progress: Progress,
    part: str = "",
) -> None:
    """Fit the encoder to predict which words an input's texts hold, and connect it. Nothing is frozen afterwards."""
    with training_on(train, dev, config):
        bags = train.joined(BAG)
        schedule = replace(
            config.with_enough_steps(len(bags), 2 * config.batch_size),
            learning_rate=LEARNING_RATE,
            anneal=1.0,
            decay=1.0,
            warmup=0,
            min_epochs=config.encoder_epochs,
            max_epochs=config.encoder_epochs,
            precision="float32",
        )
        with torch.no_grad():
            generator.reset_encoder()
            model = _BagOfWords(generator, bags)
        Trainer(model, schedule, checkpoint_dir, seed, progress, f"{part} encoder".strip()).fit(bags, dev.joined(BAG))
        rows = np.random.default_rng(seed).permutation(bags.source_of)[:SAMPLE]
        with torch.no_grad():
            sources = map(train.sources.take, in_batches(rows, schedule.batch_size))
            generator.connect(model.route(torch.cat([generator.summary(source) for source in sources])))
