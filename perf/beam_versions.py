"""Beam search in this version of nlgbench against another, on the same models.

    python perf/beam_versions.py OTHER/.venv/bin/python

The other version makes the models: the small ones are trained on the E2E demo, and `lstm-att` has the thesis's sizes,
random weights, and texts of 55 tokens. A time is that of the `generate` hook, with its loading of the model.
"""

import argparse
import inspect
import json
import sys
import tempfile
import time
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from random import Random
from typing import Any

from timing import Timing, report, run

from nlgbench import Example, Input, Progress
from nlgbench_plugins.neural import END, Trained
from nlgbench_tasks.e2e.plugin import E2E

BEAMS = {"lstm2lstm": 3, "cnn2lstm": 10, "transformer": 3, "lstm_att": 3}
LARGE = "lstm_att"


def reviews(count: int) -> list[Example]:
    random = Random(0)
    words = ["".join(random.choices("abcdefghijklmnopqrstuvwxyz", k=4)) for _ in range(19_000)]
    texts = [" ".join(random.choices(words, k=random.randint(20, 80))) for _ in range(count)]
    return [Example(Input(text, text, {"keywords": text, "rating": 5}), (text,)) for text in texts]


def call(hook: Callable[..., Any], **offered: Any) -> Any:
    return hook(**{name: offered[name] for name in inspect.signature(hook).parameters})


def work(stage: str, name: str, folder: Path) -> None:
    """What each version runs in a process of its own."""
    plugin, task = import_module(f"nlgbench_plugins.{name}"), E2E()
    system = plugin.system()
    changes = {**system.presets["paper"], "max_length": 55} if name == LARGE else {}
    config = system.settings(**changes, beam=BEAMS[name])
    demo = [task.mask(example) for example in task.demo(folder, Progress()).splits["train"]]
    given = {"model_dir": folder, "config": config, "task": task, "device": "cpu", "seed": 1, "progress": Progress()}
    if stage == "generate":
        inputs = [example.input for example in (reviews(85) if name == LARGE else demo)]
        call(plugin.generate, inputs=inputs[:1], **given)
        start = time.perf_counter()
        texts = call(plugin.generate, inputs=inputs, **given)
        print(json.dumps([time.perf_counter() - start, texts]))
    elif name == LARGE:
        trained = Trained.new(plugin.LstmAtt, reviews(2000), config, task, 0)
        trained.model.output.bias.data[END] = -50
        trained.save(folder)
    else:
        call(plugin.train, train_set=demo, dev_set=demo[:20], checkpoint_dir=folder / "checkpoints", **given)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("python", help="the interpreter that has the other version")
    parser.add_argument("--systems", nargs="+", choices=BEAMS, default=list(BEAMS))
    parser.add_argument("--repeats", type=int, default=3)
    given = parser.parse_args()
    for name in given.systems:
        timings = {sys.executable: Timing("this version"), given.python: Timing("the other version")}
        with tempfile.TemporaryDirectory() as folder:
            run([given.python, __file__, "--work", "train", name, folder])
            for python, timing in [*timings.items()] * given.repeats:
                seconds, timing.result = json.loads(run([python, __file__, "--work", "generate", name, folder]))
                timing.seconds.append(seconds)
        ours, other = timings.values()
        same = sum(one == another for one, another in zip(ours.result, other.result, strict=True))
        report(f"{name}, beam {BEAMS[name]}, {same} of {len(ours.result)} texts the same", ours, other)


if __name__ == "__main__":
    work(*sys.argv[2:4], Path(sys.argv[4])) if sys.argv[1:2] == ["--work"] else main()
