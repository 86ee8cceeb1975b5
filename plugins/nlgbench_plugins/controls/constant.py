"""The control that says the same about every product: what a score is worth with no input at all."""

import math
from collections import Counter
from collections.abc import Sequence
from heapq import nlargest
from pathlib import Path

from nlgbench import Example, Input, Progress, System, Task, hookimpl
from nlgbench.text.tokens import ngrams
from nlgbench_plugins.controls.drawing import draw, draw_reviews

_CANDIDATES = 50_000
_FINALISTS = 100
_ITEMS = 1000
#: Which text BLEU favours depends on the number of references. By default a board's items have this many.
_FEWEST_REFERENCES, _MOST_REFERENCES = 4, 20


@hookimpl
def system() -> System:
    description = "One text for every product: the training review with the best BLEU on dev"
    return System(name="constant", tasks=["reviews"], role="control", description=description)


@hookimpl
def train(
    train_set: Sequence[Example], dev_set: Sequence[Example], model_dir: Path, task: Task, seed: int, progress: Progress
) -> None:
    from nlgbench import TestSet
    from nlgbench.metrics.bleu import Bleu

    # No dev text is a candidate: it would be scored against itself.
    scored = [item for item in dev_set if len(item.references) >= _FEWEST_REFERENCES]
    items = draw(scored or dev_set or train_set, _ITEMS, seed)
    references = [draw(item.references, _MOST_REFERENCES, seed) for item in items]
    finalists = _shortlist(draw_reviews(train_set, _CANDIDATES, seed), references)
    bleu = Bleu(TestSet([item.input for item in items], references, tokenised=task.tokenised))
    counts = bleu.counts_of_all([[text] * len(items) for text in finalists])
    score, text = max(zip((float(bleu.score(c.sum(axis=0))) for c in counts), finalists, strict=True))
    progress.note(dev_bleu=score)
    (model_dir / "text").write_text(text, encoding="utf-8")


@hookimpl
def generate(inputs: Sequence[Input], model_dir: Path) -> list[str]:
    return [(model_dir / "text").read_text(encoding="utf-8")] * len(inputs)


def _shortlist(candidates: Sequence[str], references: Sequence[Sequence[str]]) -> list[str]:
    """The candidates whose n-grams most items have. It costs one pass over each, where BLEU costs one for each item."""
    items_with: Counter[tuple[str, ...]] = Counter()
    for texts in references:
        items_with.update({gram for text in texts for grams in _ngrams(text) for gram in grams})

    def promise(text: str) -> float:
        return math.prod(
            sum(filter(None, map(items_with.get, grams))) / (text.count(" ") + 1) for grams in _ngrams(text)
        )

    return nlargest(_FINALISTS, candidates, key=promise)


def _ngrams(text: str) -> list[set[tuple[str, ...]]]:
    words = text.split()
    return [set(ngrams(words, order)) for order in (2, 3, 4)]
