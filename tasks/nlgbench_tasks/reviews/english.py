"""Which words are English, and which of those say nothing about a product."""

from functools import cache
from itertools import chain, filterfalse

from nlgbench.text.english import irregular_forms, synsets
from nlgbench_tasks.reviews.normalising import NUMBER

# With the first halves of can't, won't and the like, which tokenising leaves behind.
_CONTRACTIONS = frozenset(["n't", "'s", "'re", "'ve", "'ll", "'d", "'m", "ca", "wo", "sha", "ai", "did", "does"])


def english_share(normalised: str) -> float:
    """The share of a text's words that are English. Numbers and punctuation are not words."""
    tokens = normalised.split()
    unknown = list(filterfalse(_english_words().__contains__, tokens))
    english = len(tokens) - len(unknown)
    return english / max(1, english + sum(token[0].isalpha() for token in unknown))


def keywords(normalised: str) -> str:
    """A description without its stop words and punctuation."""
    stop = _stop_words()
    return " ".join(t for t in normalised.split() if t == NUMBER or (t[0].isalpha() and t not in stop))


@cache
def _stop_words() -> frozenset[str]:
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    return ENGLISH_STOP_WORDS | _CONTRACTIONS


@cache
def _english_words() -> frozenset[str]:
    """WordNet's words and their forms, from METEOR's tables. Most strings under four letters are words in them."""
    irregular = irregular_forms()
    words = [word for word in chain(synsets(), irregular, *irregular.values()) if len(word) >= 4 and word.isalpha()]
    return _stop_words().union(words)
