"""Beam search in this version of nlgbench against an earlier commit, by default the first release, on the same models.

    python perf/beam_versions.py
    python perf/beam_versions.py --systems pragmatic --e2e E2E_FOLDER

The earlier version makes the models, which are kept in perf/.peers/. The small ones learn the E2E demo; or with --e2e,
the development set, and then they describe 210 test inputs. `lstm-att` has the thesis's sizes, random weights, and
texts of 55 tokens. A time is that of the `generate` hook, with its loading of the model.
"""

import argparse
import inspect
import json
import os
import sys
import time
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from random import Random
from typing import Any

from peers import PEERS
from timing import Timing, report, run

from nlgbench import Example, Input, Progress
from nlgbench_plugins.neural import END, Trained
from nlgbench_tasks.e2e.plugin import E2E, Options

BEAMS = {"lstm2lstm": 3, "cnn2lstm": 10, "transformer": 3, "pragmatic": 10, "lstm_att": 3}
LARGE = "lstm_att"
#: Defaults that have changed, and that both versions must share to write the same texts.
SETTINGS = {"pragmatic": {"listener_weight": 0.19, "forecast_weight": 4.0}}
RELEASE = "284da41"
ROOT, PACKAGES = Path(__file__).resolve().parents[1], ("benchmark", "tasks", "plugins")


def reviews(count: int) -> list[Example]:
    random = Random(0)
    words = ["".join(random.choices("abcdefghijklmnopqrstuvwxyz", k=4)) for _ in range(19_000)]
    texts = [" ".join(random.choices(words, k=random.randint(20, 80))) for _ in range(count)]
    return [Example(Input(text, text, {"keywords": text, "rating": 5}), (text,)) for text in texts]


def call(hook: Callable[..., Any], **offered: Any) -> Any:
    return hook(**{name: offered[name] for name in inspect.signature(hook).parameters})


def work(stage: str, name: str, folder: Path, e2e: Path | None = None) -> None:
    """What each version runs in a process of its own."""
    plugin, task = import_module(f"nlgbench_plugins.{name}"), E2E()
    system = plugin.system()
    changes = {**system.presets["paper"], "max_length": 55} if name == LARGE else SETTINGS.get(name, {})
    config = system.settings(**changes, beam=BEAMS[name])
    splits = (task.prepare(Options(e2e), folder, Progress()) if e2e else task.demo(folder, Progress())).splits
    train, test = (splits["dev"], splits["test"][::3]) if e2e else (splits["train"], splits["train"])
    given = {"model_dir": folder, "config": config, "task": task, "device": "cpu", "seed": 1, "progress": Progress()}
    if stage == "generate":
        inputs = [example.input for example in (reviews(85) if name == LARGE else map(task.mask, test))]
        call(plugin.generate, inputs=inputs[:1], **given)
        start = time.perf_counter()
        texts = call(plugin.generate, inputs=inputs, **given)
        print(json.dumps([time.perf_counter() - start, texts]))
    elif name == LARGE:
        trained = Trained.new(plugin.LstmAtt, reviews(2000), config, task, 0)
        trained.model.output.bias.data[END] = -50
        trained.save(folder)
    else:
        train = list(map(task.mask, train))
        call(plugin.train, train_set=train, dev_set=train[:20], checkpoint_dir=folder / "checkpoints", **given)


def checkout(commit: str) -> Path:
    folder = PEERS / f"nlgbench-{commit}"
    if not folder.exists():
        run(["git", "clone", "--quiet", "--no-checkout", ROOT, folder])
    run(["git", "-C", folder, "checkout", "--quiet", commit])
    return folder


def in_version(root: Path, *arguments: str | Path) -> str:
    """Do the `work` with the packages under `root`."""
    path = os.pathsep.join(str(root / package) for package in PACKAGES)
    return run(["env", f"PYTHONPATH={path}", sys.executable, __file__, "--work", *arguments])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--commit", default=RELEASE)
    parser.add_argument("--systems", nargs="+", choices=BEAMS, default=list(BEAMS))
    parser.add_argument("--e2e", type=Path, metavar="FOLDER", help="with the dataset's three CSV files")
    parser.add_argument("--repeats", type=int, default=3)
    given = parser.parse_args()
    earlier, data = checkout(given.commit), [given.e2e] if given.e2e else []
    for name in given.systems:
        folder = earlier / "models" / f"{name}-{'e2e' if given.e2e else 'demo'}"
        if not (folder / "trained").exists():
            folder.mkdir(parents=True, exist_ok=True)
            in_version(earlier, "train", name, folder, *data)
            (folder / "trained").touch()
        timings = {ROOT: Timing("this version"), earlier: Timing(f"commit {given.commit}")}
        for root, timing in [*timings.items()] * given.repeats:
            seconds, timing.result = json.loads(in_version(root, "generate", name, folder, *data))
            timing.seconds.append(seconds)
        ours, other = timings.values()
        same = sum(one == another for one, another in zip(ours.result, other.result, strict=True))
        report(f"{name}, beam {BEAMS[name]}, {same} of {len(ours.result)} texts the same", ours, other)


if __name__ == "__main__":
    work(*sys.argv[2:4], *map(Path, sys.argv[4:])) if sys.argv[1:2] == ["--work"] else main()
