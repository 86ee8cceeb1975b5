"""The control that says the same for every input: what a score is worth with no input at all."""

import math
from collections import Counter
from collections.abc import Sequence
from heapq import nlargest
from pathlib import Path

from nlgbench import Example, Input, Progress, System, Task, hookimpl
from nlgbench.text.tokenising import Tokenising
from nlgbench.text.tokens import ngrams
from nlgbench_plugins.controls.samples import draw, draw_references

_CANDIDATES = 50_000
_FINALISTS = 100
_ITEMS = 1000
#: Which text BLEU favours depends on the number of references. By default a review board's items have this many.
_FEWEST_REFERENCES, _MOST_REFERENCES = 4, 20


@hookimpl
def system() -> System:
    description = "The same text for every input: the training text with the best BLEU on the development set"
    return System(name="constant", role="control", description=description, placeholders=False)


@hookimpl
def train(
    train_set: Sequence[Example], dev_set: Sequence[Example], model_dir: Path, task: Task, seed: int, progress: Progress
) -> None:
    from nlgbench import TestSet
    from nlgbench.metrics.bleu import Bleu

    # No dev text is a candidate: it would be scored against itself.
    items = draw(_like_scored_items(dev_set) or train_set, _ITEMS, seed)
    references = [draw(item.references, _MOST_REFERENCES, seed) for item in items]
    inputs = [item.input for item in items]
    bleu = Bleu(TestSet(inputs, references, tokenised=task.tokenised, case=task.case, tokeniser=task.tokeniser))
    finalists = _shortlist(draw_references(train_set, _CANDIDATES, seed), references, bleu.tokenise)
    counts = bleu.counts_of_all([[text] * len(items) for text in finalists])
    score, text = max(zip((float(bleu.score(c.sum(axis=0))) for c in counts), finalists, strict=True))
    progress.note(dev_bleu=score)
    (model_dir / "text").write_text(text, encoding="utf-8")


@hookimpl
def generate(inputs: Sequence[Input], model_dir: Path) -> list[str]:
    return [(model_dir / "text").read_text(encoding="utf-8")] * len(inputs)


def _like_scored_items(dev_set: Sequence[Example]) -> Sequence[Example]:
    """Without the items that have few references, unless those are the rule in this dataset."""
    rich = [item for item in dev_set if len(item.references) >= _FEWEST_REFERENCES]
    in_rich, in_all = (sum(len(item.references) for item in items) for items in (rich, dev_set))
    return rich if 3 * in_rich > in_all else dev_set


def _shortlist(candidates: Sequence[str], references: Sequence[Sequence[str]], tokenise: Tokenising) -> list[str]:
    """The candidates whose n-grams most items have. It costs one pass over each, where BLEU costs one for each item."""
    every = [*candidates, *(text for texts in references for text in texts)]
    words = dict(zip(every, tokenise(every).strings(), strict=True))
    items_with: Counter[tuple[str, ...]] = Counter()
    for texts in references:
        items_with.update({gram for text in texts for grams in _ngrams(words[text]) for gram in grams})

    def overlap(text: str) -> float:
        length = words[text].count(" ") + 1
        return math.prod(sum(filter(None, map(items_with.get, grams))) / length for grams in _ngrams(words[text]))

    return nlargest(_FINALISTS, candidates, key=overlap)


def _ngrams(text: str) -> list[set[tuple[str, ...]]]:
    words = text.split()
    return [set(ngrams(words, order)) for order in (2, 3, 4)]
