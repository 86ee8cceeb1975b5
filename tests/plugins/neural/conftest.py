from dataclasses import dataclass, field
from importlib import import_module
from itertools import product
from pathlib import Path
from random import Random

import pytest

from nlgbench import Example, Input, Progress, Task
from nlgbench.discovery.registry import call, hooks_of

THESIS = ["product_id", "lstm_lstm", "lstm_att", "lstm_conc", "lda_conc"]
SYSTEMS = [*THESIS, "rating_only", "static_att", "transformer", "lstm_copy"]
FLAVOURS = ["mint", "cherry", "coffee"]
TINY = {"embedding": 12, "encoder_units": 32, "units": 16, "topics": 3, "max_epochs": 2, "batch_size": 16}


class Reviews(Task):
    tokenised = True


def reviews(products, seed):
    """Descriptions and reviews of uneven lengths. A review names its product's flavour and reflects its rating."""
    random = Random(seed)
    examples = []
    for number in range(products):
        flavour, rating = FLAVOURS[number % 3], random.choice([1, 5])
        keywords = " ".join([*random.choices(["rich", "smooth", "new", "pint"], k=random.randint(0, 6)), flavour])
        fields = {"product_id": f"{seed}-{number}", "keywords": keywords, "rating": rating}
        verdict = "love" if rating == 5 else "hate"
        texts = [f"{flavour} ? i {verdict} it" + " so" * random.randint(0, 4) + " much" for _ in range(3)]
        examples.append(Example(Input(f"{seed}-{number}/{rating}", keywords, fields), tuple(texts)))
    return examples


@dataclass
class Trial:
    """A system's hooks, called as a run calls them, on tiny data and at tiny sizes."""

    name: str
    folder: Path
    train_set: list = field(default_factory=lambda: reviews(24, 0))
    dev_set: list = field(default_factory=lambda: reviews(12, 1))
    task: Task = field(default_factory=Reviews)

    @property
    def module(self):
        return import_module(f"nlgbench_plugins.{self.name}")

    @property
    def inputs(self):
        return [example.input for example in self.dev_set]

    def config(self, **changes):
        settings = self.module.system().settings
        return settings(**{name: value for name, value in TINY.items() if hasattr(settings, name)} | changes)

    def train(self, progress=None, device="cpu", seed=1, **changes):
        progress = progress or Progress()
        data = {"train_set": self.train_set, "dev_set": self.dev_set, "checkpoint_dir": self.folder / "checkpoints"}
        self.call("train", changes, device=device, seed=seed, progress=progress, **data)
        return progress

    def generate(self, inputs=None, device="cpu", seed=1, **changes):
        inputs = self.inputs if inputs is None else inputs
        return self.call("generate", changes, inputs=inputs, device=device, seed=seed, progress=Progress())

    def log_probabilities(self, examples, device="cpu", **changes):
        return self.call("log_probabilities", changes, examples=examples, device=device, progress=Progress())

    def call(self, hook, changes, **given):
        given |= {"model_dir": self.folder / "model", "config": self.config(**changes), "task": self.task}
        return call(hooks_of(self.module)[hook], **given)

    def weights(self):
        return (self.folder / "model" / "model.safetensors").read_bytes()


@pytest.fixture(params=SYSTEMS, scope="session")
def name(request):
    return request.param


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def device(request):
    return request.param


@pytest.fixture
def trial(tmp_path_factory):
    return lambda name, **data: Trial(name, tmp_path_factory.mktemp(name), **data)


@pytest.fixture
def learn(trial):
    """Train on reviews that are nothing but a verdict and a flavour. Of six new products, how many get each right."""

    def examples(prefix):
        made = []
        for flavour, (rating, verdict) in product(FLAVOURS, [(1, "hate"), (5, "love")]):
            fields = {"product_id": prefix + flavour, "keywords": f"{flavour} " * 4, "rating": rating}
            made.append(Example(Input(f"{prefix}{flavour}{rating}", "", fields), (f"{flavour} {verdict}",) * 4))
        return made

    def learn(name):
        run, seen = trial(name), examples("old")
        run.train_set, run.dev_set = seen * 10, seen
        run.train(units=48, batch_size=12, max_epochs=5, learning_rate=0.01, decay=1.0, dropout=0.0)
        texts = run.generate([example.input for example in examples("new")], units=48, temperature=0.0)
        pairs = [(text.split(), example.references[0].split()) for text, example in zip(texts, seen, strict=True)]
        return {
            part: sum(ours[at] == right[at] for ours, right in pairs) for at, part in enumerate(["flavour", "verdict"])
        }

    return learn


@pytest.fixture(scope="session")
def trained(name, tmp_path_factory):
    trial = Trial(name, tmp_path_factory.mktemp(name))
    trial.train()
    return trial
