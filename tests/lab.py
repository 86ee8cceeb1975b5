"""A toy task and toy systems that need no torch, so that the runner's promises are tested in seconds."""

import subprocess
import sys
import textwrap
from pathlib import Path

import nlgbench

TASK = """
from dataclasses import dataclass

from nlgbench import Example, Input, MeanMetric, Prepared, Task, hookimpl, option


@dataclass(frozen=True)
class Options:
    size: int = option(12, "Examples in each split.")


def examples(split, size):
    texts = [f"{split} word{number}" for number in range(size)]
    return [Example(Input(text, text, {"text": text}), (text.upper(), text.upper() + " !")) for text in texts]


class Shout(Task):
    name, metrics, primary, baseline, options = "shout", ["exact"], "exact", "quiet", Options

    def prepare(self, options, files, progress):
        return Prepared({split: examples(split, options.size) for split in ("train", "dev", "test")})

    def demo(self, files, progress, tiny=False):
        return self.prepare(Options(), files, progress)


class Exact(MeanMetric):
    name, tasks = "exact", ()

    def item(self, output, input, references):
        return 100.0 * (output in references)


@hookimpl
def tasks():
    return [Shout()]


@hookimpl
def metrics():
    return [Exact]
"""

SYSTEM = """
import os, signal, subprocess, sys, time
from dataclasses import dataclass
from pathlib import Path

from nlgbench import System, hookimpl, item_seed, setting

{top}


@dataclass(frozen=True)
class Config:
    rate: float = setting(0.5, "A training setting.")
    suffix: str = setting("", "A decoding setting.", decoding=True)
    workers: int = setting(1, "It changes nothing.", affects_result=False)

    def __post_init__(self):
        if self.rate < 0:
            raise ValueError("rate must not be negative")


def called(hook):
    with open("calls", "a") as file:
        print("{name}", hook, file=file)


@hookimpl
def system():
    return System(name="{name}", tasks=["shout"], settings=Config, presets={{"paper": {{"rate": 0.25}}}})


@hookimpl
def train(train_set, dev_set, model_dir, checkpoint_dir, config, seed, progress):
    called("train")
{train}


@hookimpl
def generate(inputs, model_dir, config, seed):
    called("generate")
{generate}
"""


class Lab:
    """A folder with the toy task in bench.toml, and a dataset `toy`."""

    def __init__(self, folder):
        self.folder = folder
        self.files = ["task.py"]
        (folder / "task.py").write_text(TASK)
        self.configure()

    def configure(self, text=""):
        (self.folder / "bench.toml").write_text(f"plugins = {self.files}\ncontrols = []\n{text}")

    def system(self, name, train="pass", generate="return [i.text.upper() + config.suffix for i in inputs]", top=""):
        bodies = {"train": train, "generate": generate}
        bodies = {hook: textwrap.indent(textwrap.dedent(body), "    ") for hook, body in bodies.items()}
        path = self.folder / f"{name}_system.py"
        path.write_text(SYSTEM.format(name=name, top=textwrap.dedent(top), **bodies))
        if path.name not in self.files:
            self.files.append(path.name)
            self.configure()
        return path

    def calls(self):
        """The hooks called since this was last asked."""
        path = self.folder / "calls"
        calls = path.read_text().splitlines() if path.exists() else []
        path.unlink(missing_ok=True)
        return calls

    def board(self, test_set="test", **arguments):
        [results] = nlgbench.leaderboard(**arguments)
        return next((board for board in results.boards if board.test_set == test_set), None)

    def note(self, name, test_set="test"):
        return next(entrant.note for entrant in self.board(test_set).entrants if entrant.name == name)

    def score(self, name, test_set="test"):
        return self.board(test_set).systems[name]["exact"].score

    def start(self, *words, **popen):
        command = [sys.executable, "-m", "nlgbench", *words]
        return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **popen)

    def bench(self, *words, **popen):
        process = self.start(*words, **popen)
        out, err = process.communicate()
        return subprocess.CompletedProcess(words, process.returncode, out, err)

    def snapshot(self):
        return {path: path.read_bytes() for path in Path("runs").rglob("*") if path.is_file()}
