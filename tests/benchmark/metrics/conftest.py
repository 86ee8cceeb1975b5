import random
import tomllib
from pathlib import Path

import pytest

from nlgbench import Input, TestSet
from nlgbench.discovery.registry import load_metrics
from nlgbench.metrics.measure import measure

PIECES = [*"aabbcAB0159..,,-'\"&$(/é日Ж😀", "the", "cat", "3.5", "&amp;", "&lt;", "<num>", "\t", "\xa0", *" " * 14]
PIECES += ["\n", "-\n", "Running", "runs", "İ", "Σ"]


@pytest.fixture(scope="session")
def build():
    metrics = load_metrics()

    def build(name, references, tokenised=False, **choices):
        inputs = [Input(str(item), "", {}) for item in range(len(references))]
        return metrics[name](TestSet(inputs, references, tokenised, **choices))

    return build


@pytest.fixture(scope="session")
def score(build):
    def score(name, outputs, references, tokenised=False, **choices):
        metric = build(name, references, tokenised, **choices)
        [counts] = measure(metric, [outputs])
        return float(metric.score(counts.sum(axis=0)) if counts.ndim else counts)

    return score


@pytest.fixture
def sample():
    return tomllib.loads(Path(__file__).with_name("official_sample.toml").read_text(encoding="utf-8"))


@pytest.fixture(params=range(12))
def messy(request):
    """Outputs, some of them empty, and one to four references an item: characters that tokenisers treat specially."""
    draw = random.Random(request.param)

    def text(*lengths):
        return "".join(draw.choices(PIECES, k=draw.choice(lengths))).strip()

    items = draw.choice([1, 3, 40])
    references = [[text(0, 4, 30, 60) + "a" for _ in range(draw.randint(1, 4))] for _ in range(items)]
    return [text(0, 2, 20, 70) for _ in range(items)], references


@pytest.fixture(params=range(8))
def wordy(request):
    """The same in final tokens, from so few words that long n-grams repeat."""
    draw = random.Random(request.param)

    def text(*lengths):
        return " ".join(draw.choices(["a", "b", "0", "<num>", "é"], [5, 4, 2, 1, 1], k=draw.choice(lengths)))

    references = [[text(1, 3, 12, 80) for _ in range(draw.randint(1, 4))] for _ in range(draw.choice([2, 25]))]
    return [text(0, 1, 9, 70) for _ in references], references
