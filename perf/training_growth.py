"""Time and peak memory of an epoch of lstm-conc at the `small` preset, and with ten times the training reviews.

    python perf/training_growth.py REVIEWS.jsonl.gz [--reviews 4000]

The reviews are JSON lines with `product_id`, `rating` and `text`. A product's first review stands in for its
description. Each figure is of a whole process, which also learns the subwords and saves the model.
"""

import argparse
import gzip
import json
import sys
from importlib import import_module
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import cost, hardware, record_growth

DEV = 100
# Characters. Preparing drops long and foreign texts too; one of them would set the peak by padding its batch.
LONGEST = 600


def train(source: Path, count: int, system: str = "lstm_conc", **settings: object) -> None:
    """An epoch of a system, through its `train` hook."""
    from nlgbench import Example, Input, Progress
    from nlgbench_tasks.reviews.normalising import normalise
    from nlgbench_tasks.reviews.plugin import Reviews

    examples, descriptions = [], {}
    with gzip.open(source, "rt", encoding="utf-8") as file:
        usual = (each for each in map(json.loads, file) if each["text"].isascii() and len(each["text"]) <= LONGEST)
        for review in islice(usual, DEV + count):
            text = normalise(review["text"])
            fields = {"keywords": descriptions.setdefault(review["product_id"], text), "rating": review["rating"]}
            examples.append(Example(Input(str(len(examples)), "", fields), (text,)))
    if len(examples) < DEV + count:
        sys.exit(f"{source} has fewer than {DEV + count:,} reviews")
    plugin = import_module(f"nlgbench_plugins.{system}")
    config = plugin.system().settings(max_epochs=1, **settings)
    with TemporaryDirectory() as name:
        folders = Path(name, "model"), Path(name, "checkpoints")
        plugin.train(examples[DEV:], examples[:DEV], *folders, config, Reviews(), "cpu", 1, Progress())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("source", type=Path)
    parser.add_argument("--reviews", type=int, default=4000)
    parser.add_argument("--once", action="store_true", help="only train, in this process")
    given = parser.parse_args()
    if given.once:
        train(given.source, given.reviews)
    else:
        usual, tenfold = (
            cost(f"{count:,} reviews", [sys.executable, __file__, given.source, "--once", "--reviews", str(count)])
            for count in (given.reviews, 10 * given.reviews)
        )
        record_growth(f"An epoch of lstm-conc on ten times {given.reviews:,} reviews", usual, tenfold)
        print(f"on {hardware()}")
