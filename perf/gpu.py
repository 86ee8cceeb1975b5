"""The speed targets for one H100, at the thesis's sizes, in one table.

    python perf/gpu.py                                          every row
    python perf/gpu.py train-att                                only this, of train-conc, train-att, graphs and generate
    python perf/gpu.py --device cpu --steps 3 --inputs 8        try the script; the targets do not apply

It needs only what training imports, and installs nothing. JoeyNMT 2.3 is compared too if it can be imported.
"""

import argparse
from importlib.util import find_spec
from math import ceil

import torch
from targets import Row, tabulate

REPEATS, GIGABYTES = 3, 12


def rows(device: str, steps: int, inputs: int) -> dict[str, Row]:
    common = "--device", device, "--repeats", REPEATS, "--peer", "plain"
    training = "training.py", "--steps", ceil(steps / REPEATS), *common
    joey = ["joeynmt"] if find_spec("joeynmt") else []
    generating = "generation.py", "--inputs", inputs, "--batch", 2000, "--beam", 1, *common
    return {
        "train-conc": Row(*training, "--system", "lstm-conc", seconds=60, speed=2, gigabytes=GIGABYTES),
        "train-att": Row(*training, *joey, "--system", "lstm-att", seconds=180, speed=5, gigabytes=GIGABYTES),
        "graphs": Row(
            *training, *joey, "--system", "lstm-att", "--cuda-graphs", seconds=180, speed=5, gigabytes=GIGABYTES
        ),
        "generate": Row(*generating, seconds=5, speed=5, gigabytes=GIGABYTES),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("rows", nargs="*", metavar="ROW")
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--steps", type=int, default=500, help="steady steps from which an epoch is projected")
    parser.add_argument("--inputs", type=int, default=15_000, help="reviews to generate")
    given = parser.parse_args()
    if given.device != "cpu" and not torch.cuda.is_available():
        parser.error("torch finds no GPU. To try the script without one: --device cpu --steps 3 --inputs 8")
    tabulate(rows(given.device, given.steps, given.inputs), given.rows, parser)
