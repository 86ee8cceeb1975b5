"""Training `transformer` against JoeyNMT and eole, at `small` and at the base size of Vaswani et al.

    python perf/transformer_training.py                         both sizes, with eole at its fastest precision
    python perf/transformer_training.py small --eole float32 mixed bfloat16

In each repeat every side trains on the same new texts, in length-sorted batches of the thesis's lengths. The base size
has the thesis's vocabularies. The ratio is to the fastest peer.
"""

import argparse
from statistics import median

import thesis_size
import torch
from devices import describe
from timing import race, report
from training import rounds, training
from transformer_peers import EOLE_PRECISIONS, Eole, JoeyTransformer

from nlgbench_plugins import transformer
from nlgbench_plugins.neural import Sizes
from nlgbench_plugins.neural.corpus import POOL, SPECIAL
from nlgbench_plugins.neural.stepper import Stepper

#: For each size: its settings, its vocabularies, the batches in a repeat, and eole's fastest precision.
SIZES = {
    "small": ({}, Sizes(source=1900, target=2100, features=5), 8, "bfloat16"),
    "base": (transformer.system().presets["paper"], thesis_size.SIZES, 1, "bfloat16"),
}


def compare(size: str, precisions: list[str] | None, repeats: int) -> None:
    settings, sizes, steps, fastest = SIZES[size]
    config = transformer.TransformerSettings(**settings)
    corpus = thesis_size.corpus(config.batch_size * max(POOL, steps * (repeats + 1)), "cpu")
    for texts, vocabulary in (corpus.sources.words, sizes.source), (corpus.targets, sizes.target):
        texts.ids.copy_(texts.ids.where(texts.ids < vocabulary, SPECIAL + texts.ids % (vocabulary - SPECIAL)))
    work = rounds(corpus, config.batch_size, steps, repeats + 1)

    torch.manual_seed(0)
    stepper = Stepper(transformer.Transformer(config, sizes), config)
    peers = {"JoeyNMT": JoeyTransformer(config, sizes)}
    peers |= {f"eole ({precision})": Eole(config, sizes, precision) for precision in precisions or [fastest]}
    sides = {"nlgbench": lambda batch: stepper(batch, config.learning_rate)}
    sides |= {name: peer.train_step for name, peer in peers.items()}
    turns = dict.fromkeys(sides, repeats) | ({"JoeyNMT": 1} if size == "base" else {})  # it is by far the slowest there
    ours, *theirs = race({name: training(step, corpus, work) for name, step in sides.items()}, turns)

    best, *slower = sorted(theirs, key=lambda timing: median(timing.seconds))
    batches = f"{steps} batch{'es' * (steps > 1)} of {config.batch_size}"
    report(f"Training transformer, {size}, {batches}, {stepper.precision}, {describe('cpu')}", ours, best)
    for timing in slower:
        print(f"  {timing}")
    models = {name: side.model for name, side in {"nlgbench": stepper, **peers}.items()}
    counts = (f"{name} {sum(weight.numel() for weight in model.parameters()):,}" for name, model in models.items())
    print(f"  parameters: {'; '.join(counts)}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("size", nargs="?", choices=SIZES)
    parser.add_argument("--eole", choices=EOLE_PRECISIONS, nargs="+", help="the precisions in which to time eole")
    parser.add_argument("--repeats", type=int, default=3)
    given = parser.parse_args()
    for size in [given.size] if given.size else SIZES:
        compare(size, given.eole, given.repeats)
