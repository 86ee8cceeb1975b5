"""A system that learns how to end a sentence, and is careless with its key."""

import random
from dataclasses import dataclass
from pathlib import Path

from nlgbench import System, hookimpl, setting


@dataclass(frozen=True)
class Config:
    words: int = setting(2, "How many words it learns.")
    endings: str = setting("", "A file of words, in place of the training texts'.")
    failing_seed: int = setting(0, "Training fails with this seed.")
    api_key: str = setting("", "It is printed, and not used.")
    opening: str = setting("it is", "The first words.", decoding=True)


@hookimpl
def system():
    return System(name="forecaster", tasks=["weather"], settings=Config, presets={"paper": {"words": 4}})


@hookimpl
def train(train_set, model_dir, config, seed, progress):
    print(config)
    if seed == config.failing_seed:
        raise RuntimeError(f"the server refused {config.api_key or 'us'}")
    text = Path(config.endings).read_text() if config.endings else " ".join(e.references[0] for e in train_set)
    (model_dir / "ending.txt").write_text(" ".join(random.Random(seed).sample(text.split(), config.words)))


@hookimpl
def generate(inputs, model_dir, config):
    ending = (model_dir / "ending.txt").read_text()
    return ["{2} {1} in {0} {3}".format(*input.text.split()[:2], config.opening, ending) for input in inputs]
