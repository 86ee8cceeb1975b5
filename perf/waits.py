"""How long everyday commands take.

python perf/waits.py help
python perf/waits.py score E2E_FOLDER      one system's file, with warm caches
python perf/waits.py demo                  `bench run --all` in an empty workspace
python perf/waits.py nothing-to-do         the same command again
python perf/waits.py together              two default trainings started together, against one alone
python perf/waits.py tests
"""

import argparse
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from shutil import rmtree
from tempfile import TemporaryDirectory

from peers import PEERS
from scoring_inputs import bench_score
from timing import Contender, hardware, race, record, run

from nlgbench.runs.local import THREAD_LIMITS

BENCH = Path(sys.executable).with_name("bench")
# It is kept, so that the demo need not run again before there is nothing to do.
WORKSPACE = PEERS / "demo"


def wait(work: str, command: Contender, *, warm: bool) -> None:
    if warm:
        run(command)
    (timing,) = race({work: command}, 5 if warm else 1)
    print(f"{timing}, on {hardware()}")
    record("seconds", work, *timing.summary())


def together() -> None:
    """Separate commands, each with a workspace of its own, so that neither knows of the other."""
    for limit in THREAD_LIMITS:
        os.environ.pop(limit, None)

    def train(_: int = 0) -> None:
        with TemporaryDirectory() as workspace:
            run([BENCH, "run", "lstm-att", "--dataset", "demo-reviews", "--workspace", workspace])

    def train_two() -> None:
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(train, range(2)))

    train()
    one, two = race({"one alone": train, "two together": train_two}, repeats=1)
    ratio = two.seconds[0] / one.seconds[0]
    print(f"{one}\n{two}\nTwo take {ratio:.2f} times as long as one, on {hardware()}")
    record("growth", f"Two default trainings together, against one alone ({two}; {one})", ratio)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("wait", choices=["help", "score", "demo", "nothing-to-do", "together", "tests"])
    parser.add_argument("e2e", type=Path, nargs="?", help="a folder with testset_w_refs.csv and outputs/tgen.tsv")
    given = parser.parse_args()
    everything = [BENCH, "run", "--all", "--workspace", WORKSPACE]
    match given.wait:
        case "help":
            wait("`bench --help`", [BENCH, "--help"], warm=True)
        case "score":
            if not given.e2e:
                parser.error("score needs the E2E folder")
            command = bench_score([given.e2e / "outputs" / "tgen.tsv"], [given.e2e / "testset_w_refs.csv"])
            wait("`bench score` of one E2E file", command, warm=True)
        case "demo":
            rmtree(WORKSPACE, ignore_errors=True)
            wait("The demo from nothing, with every system", everything, warm=False)
        case "nothing-to-do":
            wait("`bench run --all` with nothing to do", everything, warm=True)
        case "together":
            together()
        case "tests":
            tests = Path(__file__).parents[1] / "tests"
            wait("The tests", [sys.executable, "-m", "pytest", "-n", "2", tests], warm=False)
