"""Texts as mixtures of LDA topics (Gete 2018, §5.5), and the search for the number of topics (§6.3.1)."""

import json
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch

from nlgbench import BenchError, Progress
from nlgbench.files import write_whole
from nlgbench_plugins.neural import checkpoints

# What scikit-learn's `transform` reads of a fitted model.
_FITTED = ("components_", "exp_dirichlet_component_", "doc_topic_prior_")
#: Topics are learnt from the words that these shares of the texts hold, with no upper limit below `ALWAYS_KEPT` texts.
RAREST, COMMONEST, ALWAYS_KEPT = 0.001, 0.1, 100


@dataclass(frozen=True)
class Topics:
    words: Sequence[str]
    lda: Any

    @classmethod
    def learn(cls, texts: Sequence[str], count: int, seed: int) -> Self:
        holders = Counter(word for text in texts for word in set(text.split()))
        fewest, most = len(texts) * RAREST, max(len(texts) * COMMONEST, ALWAYS_KEPT)
        words = sorted(word for word, count in holders.items() if fewest <= count <= most) or sorted(holders)
        if not words:
            raise BenchError("no training description has a keyword, so there are no topics to learn.")
        return cls(words, _lda(count, seed).fit(_counted(texts, words)))

    @classmethod
    def load(cls, path: Path) -> Self:
        groups, words = checkpoints.read(path)
        lda = _lda(len(groups["lda"]["components_"]), 0)
        lda.doc_topic_prior_ = 1 / lda.n_components  # that of a file which holds none
        vars(lda).update({name: fitted.numpy() for name, fitted in groups["lda"].items()})
        return cls(words, lda)

    def save(self, path: Path) -> None:
        checkpoints.write(
            path, {"lda": {name: torch.from_numpy(np.asarray(getattr(self.lda, name))) for name in _FITTED}}, self.words
        )

    def of(self, texts: Sequence[str]) -> np.ndarray:
        """Each text's topics, scaled to run from 0 to 1; all 0 for a text with no known word: (texts, topics)."""
        mixtures = self.lda.transform(_counted(texts, self.words))
        mixtures -= mixtures.min(1, keepdims=True)
        highest = mixtures.max(1, keepdims=True)
        return np.divide(mixtures, highest, out=np.zeros_like(mixtures), where=highest > 1e-12)

    def smallest_singular_value(self) -> float:
        """Of the topics' word distributions. It is 0 if they are linearly dependent but for rounding."""
        matrix = self.lda.components_ / self.lda.components_.sum(1, keepdims=True)
        values = np.linalg.svd(matrix, compute_uv=False)
        rank = np.count_nonzero(values > values[0] * max(matrix.shape) * np.finfo(matrix.dtype).eps)
        return float(values[-1]) if rank == len(matrix) else 0.0


def search(texts: Sequence[str], fewest: int, most: int, seed: int, checkpoint: Path, progress: Progress) -> int:
    """The largest number of topics, from `fewest` to `most`, that are linearly independent."""
    tried: dict[int, float] = dict(json.loads(checkpoint.read_bytes())) if checkpoint.exists() else {}

    def independent(count: int) -> bool:
        if count not in tried:
            progress(len(tried), None, f"trying {count} topics")
            tried[count] = Topics.learn(texts, count, seed).smallest_singular_value()
            write_whole(checkpoint, json.dumps(list(tried.items())))
        return tried[count] > 0

    found = largest(independent, fewest, most)
    for count, value in sorted(tried.items()):
        progress.record("topic search", topics=count, smallest_singular_value=value)
    if found is None:
        raise BenchError(
            f"the {len(texts)} training descriptions do not have {fewest} independent topics.\n"
            "Lower fewest_topics, or give a number with --set topics=N"
        )
    return found


def largest(holds: Callable[[int], bool], low: int, high: int) -> int | None:
    """The largest number for which `holds`, on a grid of about ten steps, refined between it and the next point."""
    step = max(1, (high - low) // 10)
    best = max(filter(holds, sorted({*range(low, high, step), high})), default=None)
    return best if best is None or step == 1 else largest(holds, best, min(high, best + step - 1))


def _lda(count: int, seed: int) -> Any:
    from sklearn.decomposition import LatentDirichletAllocation

    # With the default priors, a short text goes almost wholly to whichever topic it first fell in.
    priors = {"doc_topic_prior": min(0.5, 12 / count), "topic_word_prior": 0.1}
    return LatentDirichletAllocation(count, learning_method="batch", max_iter=20, random_state=seed % 2**32, **priors)


def _counted(texts: Sequence[str], words: Sequence[str]) -> Any:
    from sklearn.feature_extraction.text import CountVectorizer

    return CountVectorizer(analyzer=str.split, vocabulary=words).transform(texts)
