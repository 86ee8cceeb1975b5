"""Tokens and n-grams as Python values, for plugins. The metrics count whole test sets in `metrics.ngrams`."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain


def token_counts(texts: Iterable[str]) -> Counter[str]:
    """How often each token occurs, where tokens stand between spaces."""
    return Counter(chain.from_iterable(map(str.split, texts)))


def ngrams(tokens: Sequence[str], order: int) -> Iterator[tuple[str, ...]]:
    return zip(*(tokens[start:] for start in range(order)), strict=False)
