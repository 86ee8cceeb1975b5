"""Every speed target for a CPU, in one table. Peers are installed into perf/.peers/ on first use.

    python perf/cpu.py --e2e FOLDER --reviews FILE --products FILE    every row: 40 minutes on two cores
    python perf/cpu.py beam help                                      only these

Beside a peer: train-att, train-att-small, train-conc, train-transformer, greedy, beam, pragmatic, hf, e2e, bleu,
               bleu-1, bleu-5, rouge, bertscore, faithfulness, meteor, language-model, read
Waits:         help, score, demo, together, nothing-to-do, tests, prepare
Growth:        scoring-growth, training-growth

The scorers need Java, and lmplz needs cmake, a C++ compiler and Boost. Run nothing else meanwhile.
"""

import argparse
from pathlib import Path

from peers import PEERS
from targets import Row, tabulate


def rows(e2e: Path | None, reviews: Path | None, products: Path | None, generated: Path) -> dict[str, Row]:
    return {
        "train-att": Row("training.py", "--system", "lstm-att", "--peer", "joeynmt", speed=5),
        "train-att-small": Row("small_attention.py", reviews, growth=1.6),
        "train-conc": Row("training.py", "--system", "lstm-conc", "--peer", "plain", speed=4),
        "train-transformer": Row("transformer_training.py", speed=2),
        "greedy": Row("generation.py", "--beam", 1, speed=5),
        "beam": Row("generation.py", "--beam", 3, speed=4),
        "pragmatic": Row("beam_versions.py", "--systems", "pragmatic", "--e2e", e2e, speed=3),
        "hf": Row("hf.py", products, speed=1.5),
        "e2e": Row("scoring.py", "e2e", e2e, speed=20),
        "bleu": Row("scoring.py", "bleu", reviews, speed=8),
        "bleu-1": Row("scoring_in_python.py", "bleu", reviews, "--systems", 1, speed=3),
        "bleu-5": Row("scoring_in_python.py", "bleu", reviews, "--systems", 5, speed=10),
        "rouge": Row("scoring_in_python.py", "rouge", reviews, speed=2),
        "bertscore": Row("learned.py", "bertscore", e2e, "--items", 20, speed=3),
        "faithfulness": Row("learned.py", "faithfulness", e2e, "--items", 20, speed=2),
        "meteor": Row("scoring.py", "meteor", reviews, speed=3),
        "language-model": Row("language_model.py", reviews, speed=1.5),
        "read": Row("prepare.py", "race", generated, speed=2, gigabytes=4),
        "help": Row("waits.py", "help", seconds=0.2),
        "score": Row("waits.py", "score", e2e, seconds=1.2),
        "demo": Row("waits.py", "demo", seconds=45),
        "together": Row("waits.py", "together", growth=2.5),
        "nothing-to-do": Row("waits.py", "nothing-to-do", seconds=2),
        "tests": Row("waits.py", "tests", seconds=240),
        "prepare": Row("prepare.py", "whole", generated, seconds=600, gigabytes=8),
        "scoring-growth": Row("scoring_growth.py", reviews, growth=10),
        "training-growth": Row("training_growth.py", reviews, growth=10),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("rows", nargs="*", metavar="ROW")
    parser.add_argument("--e2e", type=Path, metavar="FOLDER", help="with the dataset's files and outputs/*.tsv")
    parser.add_argument(
        "--reviews", type=Path, metavar="FILE", help="gzipped JSON lines with product_id, rating and text"
    )
    parser.add_argument("--products", type=Path, metavar="FILE", help="gzipped JSON lines with description")
    parser.add_argument(
        "--generated",
        type=Path,
        default=PEERS / "amazon",
        metavar="FOLDER",
        help="where files of Amazon's shape are kept (3.3 GB), and are written if absent",
    )
    given = parser.parse_args()
    tabulate(rows(given.e2e, given.reviews, given.products, given.generated), given.rows, parser)
