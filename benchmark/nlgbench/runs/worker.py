"""The process of one run: it calls a plugin's `train` and `generate`, and stores what they give."""

import random
import shutil
import sys
import time
import traceback
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import count, islice
from pathlib import Path
from typing import Any

from nlgbench.api.data import Example
from nlgbench.api.errors import BenchError
from nlgbench.api.limits import check_outputs
from nlgbench.api.settings import build_settings
from nlgbench.discovery.fingerprints import code_of
from nlgbench.discovery.registry import describe, hooks_of, load_group, load_tasks, relay, wants
from nlgbench.files import flush, write_json
from nlgbench.parallel.machine import choose_device, describe_machine
from nlgbench.parallel.processes import Channel
from nlgbench.runs.plan import Job
from nlgbench.runs.reporter import Reporter
from nlgbench.workspace.folder import Workspace


class Worker:
    def __init__(self, job: Job, slot: int, channel: Channel) -> None:
        self.job, self.channel = job, channel
        self.dataset = Workspace(job.workspace).dataset(job.dataset)
        if self.dataset.fingerprint != job.data:
            raise BenchError("the dataset was prepared again while this run waited. Run it again.")
        self.hooks = hooks_of(plugin := job.source.load())
        self.relay = relay(plugin, *load_group("wrappers"), *(source.load() for source in job.wrappers))
        if code_of(job.source) != job.code:
            raise BenchError("its code was edited while this run waited. Run it again.")
        self.system = self.relay.system()
        self.task = load_tasks(job.files)[self.dataset.task]
        self.config = build_settings(self.system.settings, job.settings)
        self.model = self.dataset.model(job.model)
        # Choosing a device imports torch, which a system that takes no device should not wait for.
        takes_device = any(wants(hook, "device") for hook in self.hooks.values())
        self.device = choose_device(job.device, slot) if takes_device else "cpu"

    def work(self) -> None:
        if not self.dataset.model_record(self.job.model):
            self.train()
        for group, key in self.job.outputs.items():
            if not self.dataset.outputs(key).exists():
                self.generate(group, key)

    def train(self) -> None:
        files = self.model / "files"
        shutil.rmtree(self.model, ignore_errors=True)
        files.mkdir(parents=True)
        reporter = Reporter(self.channel, self.dataset.unfinished(self.job.model), "training")
        if hook := self.hooks.get("train"):
            dev = "dev-all" if "dev-all" in self.dataset.sizes else "dev"
            self._call(
                "train",
                reporter,
                train_set=self._masked(cut(self.dataset.examples("train"), self.job.limit)),
                dev_set=self._masked(self.dataset.examples(dev)) if wants(hook, "dev_set") else [],
            )
        for path in filter(Path.is_file, files.rglob("*")):
            flush(path)
        run = {"system": self.system.name, "seed": self.job.seed, "settings": self.job.settings, "trained": bool(hook)}
        write_json(self.model / "record.json", {**run, **reporter.summary(), **describe_machine(self.device)})
        shutil.rmtree(reporter.folder)

    def generate(self, group: str, key: str) -> None:
        if group in self.job.inputs:
            inputs = list(self.job.inputs[group])
        else:
            inputs = self.dataset.inputs(group.removesuffix("-swap"))
            inputs = self.task.swap(inputs, 0) if group.endswith("-swap") else inputs
        masked = [example.input for example in self._masked([Example(input, ()) for input in inputs])]
        reporter = Reporter(self.channel, self.dataset.unfinished(key), f"generating {group}")
        texts = checked_texts(self._call("generate", reporter, inputs=masked), len(inputs))
        if self.system.placeholders:
            texts = [self.task.unmask(input, text) for input, text in zip(inputs, texts, strict=True)]
        self.dataset.save_outputs(key, inputs, texts, **reporter.summary())
        shutil.rmtree(reporter.folder)

    def _masked(self, examples: Sequence[Example]) -> list[Example]:
        # Fields are copied, so that a plugin which changes them changes only its own.
        copies = [replace(e, input=replace(e.input, fields=dict(e.input.fields))) for e in examples]
        return list(map(self.task.mask, copies)) if self.system.placeholders else copies

    def _call(self, hook: str, reporter: Reporter, **data: Any) -> Any:
        # Seeded before each hook, so that `generate` is the same with or without training before it in the process.
        random.seed(self.job.seed)
        if "numpy" in sys.modules:
            sys.modules["numpy"].random.seed(self.job.seed)
        if "torch" in sys.modules:
            sys.modules["torch"].manual_seed(self.job.seed)
        reporter.start()
        return getattr(self.relay, hook)(
            model_dir=self.model / "files",
            checkpoint_dir=reporter.checkpoints,
            config=self.config,
            task=self.task,
            device=self.device,
            seed=self.job.seed,
            progress=reporter,
            **data,
        )


def cut(examples: Sequence[Example], limit: int | None) -> Sequence[Example]:
    """Keep `limit` training texts, spread over the examples: each one's first reference, then each one's second, …"""
    if limit is None or limit >= sum(len(example.references) for example in examples):
        return examples
    order = list(range(len(examples)))
    random.Random(0).shuffle(order)
    kept = [0] * len(examples)
    for index in islice((i for turn in count() for i in order if turn < len(examples[i].references)), limit):
        kept[index] += 1
    return [replace(e, references=e.references[:n]) for e, n in zip(examples, kept, strict=True) if n]


def checked_texts(result: Any, inputs: int) -> list[str]:
    if isinstance(result, str | bytes | Mapping | set | frozenset) or not isinstance(result, Iterable):
        what = "nothing" if result is None else f"a {type(result).__name__}"
        raise BenchError(f"`generate` returned {what}. It must return a list with one string for each input.")
    texts = list(islice(result, 2 * inputs + 1))
    if len(texts) != inputs:
        number = f"more than {2 * inputs}" if len(texts) > 2 * inputs else len(texts)
        raise BenchError(f"`generate` returned {number} outputs for {inputs} inputs. It must return one for each.")
    for place, text in enumerate(texts, 1):
        if not isinstance(text, str):
            raise BenchError(f"output {place} of `generate` is of type {type(text).__name__}. Each must be a string.")
        text.encode()  # half a surrogate pair fails here, in this run, and not later on everybody's board
    check_outputs(texts, "`generate`")
    return texts


def main() -> None:
    channel = Channel(tuple[Job, int])
    job, slot = channel.request
    try:
        print(f"--- {job.label}, {time.ctime()}")
        Worker(job, slot, channel).work()
    except BaseException as error:
        channel.send(error=describe(error))
        traceback.print_exc()
    channel.send(done=True)


if __name__ == "__main__":
    main()
