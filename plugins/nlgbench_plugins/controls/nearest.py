"""The control that retrieves: what the input is worth with no generation."""

import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from nlgbench import Example, Input, Progress, System, Task, hookimpl, item_seed
from nlgbench.text.tokenising import fitting_tokeniser, tokenise

_SIMILARITIES = 1 << 23  # held at a time
_NEUTRAL = 3


@hookimpl
def system() -> System:
    description = "A person's text for the most similar training input: what looking up achieves, with no writing"
    return System(name="nearest", role="control", description=description)


@hookimpl
def train(train_set: Sequence[Example], model_dir: Path, task: Task, seed: int) -> None:
    texts: dict[str, dict[int, str]] = defaultdict(dict)
    for example in sorted(train_set, key=lambda example: example.input.id):
        query, rating = _query(example.input, task)
        texts[query][rating] = example.references[item_seed(seed, example.input.id) % len(example.references)]
    (model_dir / "texts.json").write_text(json.dumps(texts))


@hookimpl
def generate(inputs: Sequence[Input], model_dir: Path, task: Task, progress: Progress) -> list[str]:
    texts = json.loads((model_dir / "texts.json").read_text())
    queries = [_query(input, task) for input in inputs]
    wanted, known = list(dict.fromkeys(query for query, _ in queries)), list(texts)
    tokeniser = "none" if task.name == "reviews" else fitting_tokeniser(known)
    found = _most_similar(tokenise(known, tokeniser), tokenise(wanted, tokeniser), progress)
    nearest = {query: known[index] for query, index in zip(wanted, found, strict=True)}
    return [_at_rating(texts[nearest[query]], rating) for query, rating in queries]


def _query(input: Input, task: Task) -> tuple[str, int]:
    """What to search by. A review is found by its product's keywords, and then by the rating."""
    if task.name == "reviews":
        return input.fields["keywords"], input.fields["rating"]
    return task.content(input), _NEUTRAL


def _most_similar(known: list[str], wanted: list[str], progress: Progress) -> list[int]:
    """For each wanted text, the index of the known one with the greatest TF-IDF cosine."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    vectoriser = TfidfVectorizer(analyzer=str.split)
    by_word = vectoriser.fit_transform(known).T.tocsr()
    step = max(1, _SIMILARITIES // len(known))
    found: list[int] = []
    for start in range(0, len(wanted), step):
        cosines = (vectoriser.transform(wanted[start : start + step]) @ by_word).toarray()
        found += cosines.argmax(axis=1).tolist()
        progress(len(found), len(wanted), "searching")
    return found


def _at_rating(texts: dict[str, str], rating: int) -> str:
    # Of two ratings equally near, the more extreme is on the same side of neutral.
    return texts[min(texts, key=lambda other: (abs(int(other) - rating), -abs(int(other) - _NEUTRAL)))]
