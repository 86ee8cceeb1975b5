"""Calling a system's hooks for one run, and storing what they give."""

import math
import random
import shutil
import sys
from collections.abc import Generator, Sequence
from dataclasses import replace
from itertools import count, islice
from time import monotonic
from typing import Any

import msgspec

from nlgbench.api.data import Example, Input
from nlgbench.api.errors import BenchError
from nlgbench.api.hashing import item_seed
from nlgbench.api.hooks import hookimpl
from nlgbench.api.settings import build_settings, describe_settings
from nlgbench.discovery.fingerprints import home_of, modules_of, system_code
from nlgbench.discovery.opened_files import (
    FileDigests,
    Opened,
    changed_files,
    digests_of,
    named_paths,
    stored_name,
    watching,
)
from nlgbench.discovery.registry import hooks_of, load_group, load_tasks, relay, wants
from nlgbench.files import flush, write_json
from nlgbench.metrics.likelihood import sampled_references
from nlgbench.parallel.machine import choose_device, describe_machine, processor_seconds, threads
from nlgbench.runs.hook_results import check_order, checked_log_probabilities, checked_texts, within_limit
from nlgbench.runs.job import SystemJob
from nlgbench.runs.reporter import Reporter, Send
from nlgbench.workspace.dataset import Dataset
from nlgbench.workspace.stored import ModelRecord, read_record


class SystemSteps:
    def __init__(self, job: SystemJob, dataset: Dataset, slot: int, send: Send) -> None:
        self.job, self.dataset, self.send = job, dataset, send
        if job.code and system_code(job.source, job.code.task) != job.code:
            raise BenchError("its code was edited while this run waited. Run it again.")
        self.home, self.modules = home_of(job.source), {path.resolve() for _, path, _ in modules_of(job.source)}
        with watching() as self.opened:
            self.hooks = hooks_of(plugin := job.source.load())
            self.system = relay(plugin).system()
            self.config = build_settings(self.system.settings, job.settings | job.secrets)
        self.digests: FileDigests = {}
        self.own = _OwnResults(self.opened)
        self.relay = relay(plugin, self.own, *load_group("wrappers"), *(source.load() for source in job.wrappers))
        self.task = dataset.task_among(load_tasks(job.files))
        self.files = dataset.model(job.model) / "files"
        # Choosing a device imports torch, which a system that takes no device should not wait for.
        self.takes_device = any(wants(hook, "device") for hook in self.hooks.values())
        self.device = choose_device(job.device, slot) if self.takes_device else "cpu"

    @property
    def secrets(self) -> list[Any]:
        """The values of the secret settings, with those that only the plugin's own defaults hold."""
        return [getattr(self.config, each.name) for each in describe_settings(self.system.settings) if each.secret]

    def train(self) -> None:
        model = self.dataset.model(self.job.model)
        shutil.rmtree(model, ignore_errors=True)
        self.files.mkdir(parents=True)
        reporter = self._reporter(self.job.model, "training")
        if hook := self.hooks.get("train"):
            dev = "dev-all" if "dev-all" in self.dataset.sizes else "dev"
            train_set = self._masked(cut(self.dataset.examples("train"), self.job.limit))
            dev_set = self._masked(self.dataset.examples(dev)) if wants(hook, "dev_set") else []
            self._call("train", reporter, train_set=train_set, dev_set=dev_set)
        written = [path for path in self.files.rglob("*") if path.is_file()]
        for path in written:
            flush(path)
        record = ModelRecord(
            **msgspec.structs.asdict(reporter.summary()),
            **describe_machine(self.device),
            system=self.system.name,
            seed=self.job.seed,
            settings=self.job.settings,
            trained=bool(hook),
            sizes={str(path.relative_to(self.files)): path.stat().st_size for path in written},
        )
        write_json(model / "record.json", record)
        shutil.rmtree(reporter.folder)

    def generate(self, group: str, key: str) -> None:
        inputs = self.job.inputs.get(group) or self.dataset.inputs(group.removesuffix("-swap"))
        inputs = self.task.swap(inputs, 0) if group.endswith("-swap") else inputs
        reporter, samples = self._reporter(key, f"generating {group}"), list[dict[str, str]]()
        samples_at_all = self.system.samples(self.config) if callable(self.system.samples) else True
        for sample in range(self.job.samples if samples_at_all else 1):
            tallies = dict(reporter.tallies)
            done = reporter.folder / f"sample-{sample}.json"
            if kept := read_record(done, tuple[dict[str, str], dict[str, int]], "It is generated again."):
                texts, reporter.tallies = kept
            else:
                texts = self._sample(inputs, reporter, sample)
                if sample + 1 < self.job.samples:
                    write_json(done, (texts, reporter.tallies))
            if sample == 1 and texts == samples[0]:  # it draws nothing at random, so one sample is enough
                reporter.tallies = tallies
                break
            samples.append(texts)
        self.dataset.save_outputs(key, reporter.summary(), texts=samples[0], more=samples[1:])
        shutil.rmtree(reporter.folder)

    def likelihoods(self, group: str, key: str) -> None:
        """Each sampled reference's log-probability, with its own input and with another cluster's."""
        if group in self.job.inputs:
            inputs, references = self.job.inputs[group], self.job.references[group]
        else:
            split, by_id = group.removesuffix("-likelihood"), dict[str, dict[str, None]]()
            for each in self.dataset.splits_of(split):
                for example in self.dataset.examples(each):
                    texts = sampled_references(example, self.dataset.sizes[each])
                    by_id.setdefault(example.input.id, {}).update(dict.fromkeys(texts))
            inputs = self.dataset.inputs(split)
            references = [tuple(by_id[input.id]) for input in inputs]
        reporter = self._reporter(key, f"likelihoods of {group.removesuffix('-likelihood')}")
        swapped = self._log_probabilities(list(map(Example, self.task.swap(inputs, 0), references)), reporter)
        reporter.tallies = {}
        own = self._log_probabilities(list(map(Example, inputs, references)), reporter)
        impossible = sum(not math.isfinite(value) for values in own for value in values)
        reporter.tally("references with no probability, which leave it without a likelihood", impossible)
        values = {
            input.id: dict(zip(texts, zip(mine, other, strict=True), strict=True))
            for input, texts, mine, other in zip(inputs, references, own, swapped, strict=True)
        }
        self.dataset.save_outputs(key, reporter.summary(), log_probabilities=values)
        shutil.rmtree(reporter.folder)

    def _sample(self, inputs: Sequence[Input], reporter: Reporter, sample: int) -> dict[str, str]:
        handed = [example.input for example in self._masked([Example(input, ()) for input in inputs])]
        texts = self._call("generate", reporter, sample, inputs=handed)
        check_order(inputs, handed, "generate")
        if self.system.placeholders:
            texts = [self.task.unmask(input, text) for input, text in zip(inputs, texts, strict=True)]
        return {input.id: text for input, text in zip(inputs, within_limit(texts, reporter), strict=True)}

    def _log_probabilities(self, examples: Sequence[Example], reporter: Reporter) -> list[list[float]]:
        handed = [self._as_written(real, masked) for real, masked in zip(examples, self._masked(examples), strict=True)]
        values = self._call("log_probabilities", reporter, examples=handed)
        check_order([example.input for example in examples], [e.input for e in handed], "log_probabilities")
        return values

    def _as_written(self, real: Example, masked: Example) -> Example:
        """The masked example, but with the real text of any reference that unmasking would not restore exactly."""
        if not self.system.placeholders or real.references == masked.references:
            return masked
        pairs = zip(real.references, masked.references, strict=True)
        same = (
            short if self.task.normalise(self.task.unmask(real.input, short)) == text else text for text, short in pairs
        )
        return replace(masked, references=tuple(same))

    def _masked(self, examples: Sequence[Example]) -> list[Example]:
        # Fields are copied, so that a plugin which changes them changes only its own.
        copies = [replace(e, input=replace(e.input, fields=dict(e.input.fields))) for e in examples]
        return list(map(self.task.mask, copies)) if self.system.placeholders else copies

    def _reporter(self, key: str, stage: str) -> Reporter:
        device = self.device.partition(":")[0] if self.takes_device else ""
        run = {"system": self.job.name, "dataset": self.job.dataset, "seed": self.job.seed}
        return Reporter(
            self.send,
            stage,
            self.dataset.unfinished(key),
            device,
            files=lambda: self._files_read(training=key == self.job.model),
            resumable=lambda earlier: earlier.device in ("", device) and not changed_files(earlier.files, self.home),
            on_point=lambda curve, point: self.relay.curve_point(**run, curve=curve, point=point),
            # On one thread, processor time is what the clock would show if nothing else were running.
            clock=processor_seconds if device == "cpu" and threads() == 1 and not self.system.costly else monotonic,
        )

    def _files_read(self, training: bool) -> FileDigests:
        """The files that the plugin has read. Each keeps its first digest, in case it is edited during a long run."""
        settings = [
            s for s in describe_settings(self.system.settings) if s.affects_result and not (training and s.decoding)
        ]
        values = [getattr(self.config, setting.name) for setting in settings]
        paths = self.opened.inputs(self.home, [self.dataset.folder.parent]) - self.modules
        paths |= named_paths(values, self.dataset.workspace, self.opened.read)
        names = {path: stored_name(path, self.home) for path in paths}
        self.digests |= digests_of([path for path in paths if names[path] not in self.digests], self.home)
        return {name: self.digests[name] for name in names.values()}

    def _call(self, hook: str, reporter: Reporter, sample: int = 0, **data: Any) -> Any:
        # Seeded before each hook, so that `generate` is the same with or without training before it in the process.
        seed = item_seed(self.job.seed, f"sample {sample}") % 2**31 if sample else self.job.seed
        random.seed(seed)
        if "numpy" in sys.modules:
            sys.modules["numpy"].random.seed(seed)
        if "torch" in sys.modules:
            sys.modules["torch"].manual_seed(seed)
        arguments = {"model_dir": self.files, "config": self.config, "task": self.task, "device": self.device}
        if hook != "log_probabilities":
            arguments |= {"checkpoint_dir": reporter.checkpoints(sample), "seed": seed}
        result = getattr(self.relay, hook)(**arguments, progress=reporter, **data)
        if hook != "train" and result is not None and list(result) != self.own.last:
            raise BenchError(f"a wrapper changed what `{hook}` gave. A row is its system's own, so return it as it is.")
        return self.own.last


class _OwnResults:
    """The innermost wrappers. They see what the system itself opens and returns, and nothing of other wrappers."""

    def __init__(self, opened: Opened) -> None:
        self.opened, self.last = opened, list[Any]()

    @hookimpl(wrapper=True, trylast=True)
    def train(self) -> Generator[None, Any, None]:
        with watching(self.opened):
            yield

    @hookimpl(wrapper=True, trylast=True)
    def generate(self, inputs: Sequence[Input]) -> Generator[None, Any, list[str]]:
        count = len(inputs)
        with watching(self.opened):
            self.last = checked_texts((yield), count)
        return list(self.last)

    @hookimpl(wrapper=True, trylast=True)
    def log_probabilities(self, examples: Sequence[Example]) -> Generator[None, Any, list[list[float]]]:
        handed = list(examples)
        with watching(self.opened):
            self.last = checked_log_probabilities((yield), handed)
        return list(self.last)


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
