"""Generating with lstm-att at the thesis's sizes, against JoeyNMT and the plain PyTorch loop.

    python perf/generation.py                          greedy and beam 3 against JoeyNMT
    python perf/generation.py --beam 1 --peer plain

The models are untrained, so each side is made to end a text at a length drawn for its input, about 55 tokens.
Every side gets the same batches, sorted by the input's length.
"""

import argparse
from functools import partial

import numpy as np
import thesis_size
import torch
from devices import Peak, describe
from joey import Joey
from plain_loop import Plain
from timing import race, record, report
from torch import Tensor

from nlgbench_plugins.neural import END, beam_search, sample
from nlgbench_plugins.neural.corpus import by_length
from nlgbench_plugins.neural.hardware import prepare_to_generate


class Endings:
    """Ends each text at a length that depends on its input's, which is what every side's decoder knows of a row."""

    def __init__(self, device: str) -> None:
        self.lengths = torch.from_numpy(thesis_size.review_lengths(np.random.default_rng(0), 200)).to(device)
        self.step = 0

    def __call__(self, logits: Tensor, mask: Tensor) -> None:
        logits[..., END] = torch.where(self.lengths[mask.sum(-1)] <= self.step, 50.0, -50.0).view(logits.shape[:-1])
        self.step += 1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--peer", choices=["joeynmt", "plain"], default="joeynmt")
    parser.add_argument("--beam", type=int, nargs="+", default=[1, 3], help="widths; 1 is greedy")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--inputs", type=int, default=170)
    parser.add_argument("--batch", type=int, default=256, help="texts at once, a beam's included")
    parser.add_argument("--repeats", type=int, default=3)
    given = parser.parse_args()
    if given.peer == "plain" and given.beam != [1]:
        parser.error("the plain loop has no beam search: add --beam 1")

    model, config = thesis_size.model("lstm-att", given.device)
    endings, step = Endings(given.device), model.step

    def ending_step(words, state):
        logits, state = step(words, state)
        endings(logits, state["mask"].repeat_interleave(len(logits) // len(state["mask"]), 0))
        return logits, state

    if given.peer == "plain":
        plain = Plain(model, config).eval()
        plain.register_forward_hook(lambda _, __, out: endings(out[0], ~plain.padding))
        peer = {"the plain loop": lambda source, beam: plain.greedy(source, config.max_length)}
    else:
        joey = Joey(config, given.device)
        joey.model.register_forward_hook(
            lambda _, __, named, out: endings(out[0], named["src_mask"]) if named["return_type"] == "decode" else None,
            with_kwargs=True,
        )
        peer = {"JoeyNMT": partial(joey.search, max_length=config.max_length)}
    prepare_to_generate(model, torch.device(given.device))
    model.step = ending_step
    sources = thesis_size.corpus(given.inputs, given.device, dtype=model.output.weight.dtype).sources

    def ours(source, beam):
        if beam == 1:
            return sample(model, source, range(len(source.features)), 0, config.max_length)
        return [found[0][0] for found in beam_search(model, source, beam, config.max_length)]

    def generate(search, beam, count=given.inputs):
        """The lengths of the texts, sorted, since JoeyNMT reorders a batch."""
        texts = []
        for rows in by_length(sources.words.lengths[:count], given.batch // beam):
            endings.step = 0
            texts += search(sources.take(rows), beam)
        return sorted([*text, END].index(END) for text in texts)

    searches = {"nlgbench": ours, **peer}
    for beam in given.beam:
        for search in searches.values():
            generate(search, beam, 1)
        contenders = {name: partial(generate, search, beam) for name, search in searches.items()}
        peak = contenders["nlgbench"] = Peak(contenders["nlgbench"], given.device)
        first, second = race(contenders, given.repeats)
        assert first.result == second.result, "the texts' lengths differ"
        work = f"{given.inputs:,} reviews of {np.mean(first.result):.0f} tokens"
        title = f"Generating {work}, {'greedy' if beam == 1 else f'beam {beam}'}, {given.batch:,} at once"
        report(f"{title}, {describe(given.device)}", first, second)
        record("seconds", title, *first.summary())
        peak.report(title)


if __name__ == "__main__":
    main()
