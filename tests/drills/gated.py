"""A plugin for the Slurm drill: a system that trains until it is told to stop, and a costly metric. Both need a key."""

import os
import time
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from nlgbench import CostlyMetric, System, hookimpl, setting


@dataclass(frozen=True)
class Config:
    api_key: str = setting("", "The drill gives its hash in the environment.")


def check(config):
    print("the key is", config.api_key)
    print("in job", os.environ.get("SLURM_JOB_ID"), "with", os.environ.get("SLURM_CPUS_PER_TASK"), "CPUs per task")
    assert sha256(config.api_key.encode()).hexdigest() == os.environ["KEY_HASH"], "the key did not arrive"


@hookimpl
def system():
    return System(name="gated", tasks=["e2e"], settings=Config)


@hookimpl
def train(checkpoint_dir, config, seed):
    check(config)
    print("resuming" if (checkpoint_dir / "begun").exists() else "beginning")
    (checkpoint_dir / "begun").touch()
    while not Path(f"open-{seed}").exists():
        time.sleep(0.2)


@hookimpl
def generate(inputs, seed):
    return [f"{input.text}{' Yes.' * seed}" for input in inputs]


class Letters(CostlyMetric):
    name, settings, uses_device = "letters", Config, False

    def score_segments(self, segments, device, progress):
        check(self.config)
        yield {index: len(segment.output) for index, segment in enumerate(segments)}


@hookimpl
def metrics():
    return [Letters]
