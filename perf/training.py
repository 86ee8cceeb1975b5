"""Training at the thesis's sizes, against the plain PyTorch loop and JoeyNMT.

    python perf/training.py                                    lstm-conc against the plain loop
    python perf/training.py --system lstm-att --peer joeynmt

In each repeat every side trains on the same new texts: in length-sorted batches, or for the plain loop in random ones.
All run in one process, so the peers also gain from the trainer's setting of the allocator.
"""

import argparse
from collections.abc import Callable, Iterable

import numpy as np
import thesis_size
import torch
from devices import Peak, describe
from joey import Joey
from plain_loop import Plain
from timing import race, record, report

from nlgbench_plugins.neural import Batch, Generator, ParallelCorpus
from nlgbench_plugins.neural.corpus import POOL
from nlgbench_plugins.neural.stepper import Stepper
from nlgbench_plugins.neural.trainer import mean_loss


def rounds(corpus: ParallelCorpus, size: int, steps: int, count: int) -> list[np.ndarray]:
    """For each round, (steps, size) rows: the trainer's own batches, taken evenly from its shortest to its longest."""
    batches = np.array(sorted(corpus.shuffled(size, 0), key=lambda rows: corpus.targets.lengths[rows].sum()))
    random, share = np.random.default_rng(0), len(batches) // steps
    places = [share * np.arange(steps) + (share - count) // 2 + turn for turn in range(count)]
    return [batches[random.permutation(each)] for each in places]


def training(step: Callable[[Batch], object], corpus: ParallelCorpus, work: Iterable[np.ndarray]) -> Callable[[], None]:
    """A contender that trains on the next round of `work`. The first round, which warms up, is done here."""
    remaining = iter(work)

    def train() -> None:
        for rows in next(remaining):
            step(corpus.take(rows))
        if corpus.sources.features.is_cuda:
            torch.cuda.synchronize()

    train()
    return train


def useful_arithmetic(model: Generator, corpus: ParallelCorpus, rows: np.ndarray) -> float:
    """Six operations for each weight of a matrix product and each real token that passes it, forwards and back."""
    weights = {name: w.numel() for name, w in model.named_parameters() if w.dim() == 2 and "embedding" not in name}
    source = sum(count for name, count in weights.items() if name.startswith(("encoder", "attention.key")))
    read, written = corpus.sources.words.lengths[rows].sum(), (corpus.targets.lengths[rows] - 1).sum()
    return 6.0 * (source * read + (sum(weights.values()) - source) * written)


def machine_limit(precision: str, device: str) -> float:
    """Operations a second in a large matrix product."""
    size = 2048 if device == "cpu" else 8192
    matrix = torch.randn(size, size, device=device, dtype=getattr(torch, precision))
    (timing,) = race({"product": lambda: (matrix @ matrix)[0, 0].item()}, repeats=8)
    return 2 * size**3 / min(timing.seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--system", choices=thesis_size.SYSTEMS, default="lstm-conc")
    parser.add_argument("--peer", choices=["plain", "joeynmt"], nargs="+", default=["plain"])
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--steps", type=int, default=4, help="batches in each repeat")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--cuda-graphs", action="store_true")
    given = parser.parse_args()
    if "joeynmt" in given.peer and given.system != "lstm-att":
        parser.error("JoeyNMT's recurrent model always has attention: add --system lstm-att")

    model, config = thesis_size.model(given.system, given.device, cuda_graphs=given.cuda_graphs)
    size, plain, stepper = config.batch_size, Plain(model, config), Stepper(model, config)
    corpus = thesis_size.corpus(size * max(POOL, given.steps * (given.repeats + 1)), given.device)
    work = rounds(corpus, size, given.steps, given.repeats + 1)
    # Each shape's graph is recorded once in a whole training, so most of that belongs to the warming up.
    own_work, work = work, [work[0][: max(1, given.steps // 10)], *work[1:]]
    own_work = own_work if given.cuda_graphs else work
    peak = Peak(training(lambda batch: stepper(batch, config.learning_rate), corpus, own_work), given.device)
    contenders = {"nlgbench": peak}
    if "plain" in given.peer:
        mixed = [np.random.default_rng(0).permutation(rows.ravel()).reshape(rows.shape) for rows in work]
        contenders["the plain loop"] = training(plain.train_step, corpus, mixed)
    if "joeynmt" in given.peer:
        contenders["JoeyNMT"] = training(Joey(config, given.device).train_step, corpus, work)

    ours, *peers = race(contenders, given.repeats)
    title = f"Training {given.system}" + " from CUDA graphs" * given.cuda_graphs
    report(f"{title}, {given.steps} batches of {size}, {stepper.precision}, {describe(given.device)}", ours, *peers)
    timed = np.concatenate(work[1:]).ravel()
    tokens = (corpus.targets.lengths[timed] - 1).sum()
    for timing in (ours, *peers):
        epochs = np.array(timing.seconds) * thesis_size.TRAINING_REVIEWS / (size * given.steps)
        rate = f"{tokens / sum(timing.seconds):,.0f} tokens a second"
        print(f"  {timing.name}: {rate}; an epoch, projected: {epochs.mean():,.0f} s")
        if timing is ours:
            projected = f"{title}: an epoch, projected from {given.steps * given.repeats} steps"
            record("seconds", projected, epochs.mean(), epochs.min(), epochs.max())
    useful, limit = (
        useful_arithmetic(model, corpus, timed) / sum(ours.seconds),
        machine_limit(stepper.precision, given.device),
    )
    print(f"  useful arithmetic: {useful / 1e9:,.0f} GFLOP/s, {useful / limit:.0%} of a large matrix product's")
    peak.report(title)
    if "plain" in given.peer:
        dev = thesis_size.corpus(size, given.device, seed=1)
        with torch.no_grad():
            theirs = plain.eval().loss(dev.take(np.arange(size))).item()
        print(f"  loss on new texts, from the same start: {mean_loss(model, dev, config):.3f}, plain {theirs:.3f}")


if __name__ == "__main__":
    main()
