"""How many times as long `lstm-att` trains as `lstm-conc` at the `small` preset, on one thread, as `bench run` does it.

    python perf/small_attention.py REVIEWS.jsonl.gz [--reviews 3000]

The reviews are as for training_growth.py. Both systems learn their subwords, and neither fits its encoder first.
"""

import argparse
from functools import partial
from pathlib import Path
from statistics import median

import torch
from timing import hardware, race, record
from training_growth import train

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("source", type=Path)
    parser.add_argument("--reviews", type=int, default=3000)
    parser.add_argument("--repeats", type=int, default=2)
    given = parser.parse_args()
    torch.set_num_threads(1)
    train(given.source, 64, "lstm_att", encoder_epochs=0)  # loads the compiled loops
    systems = ("lstm_att", "lstm_conc")
    contenders = {name: partial(train, given.source, given.reviews, name, encoder_epochs=0) for name in systems}
    attending, plain = race(contenders, given.repeats)
    print(f"{attending}\n{plain}\non {hardware()}")
    times = median(attending.seconds), median(plain.seconds)
    spread = min(attending.seconds) / max(plain.seconds), max(attending.seconds) / min(plain.seconds)
    work = f"An epoch of lstm-att on {given.reviews:,} reviews: {times[0]:.1f} s against {times[1]:.1f} s for lstm-conc"
    record("growth", work, times[0] / times[1], *spread)
