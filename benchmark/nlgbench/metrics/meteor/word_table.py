"""METEOR's knowledge of single words: function words, stems and WordNet's synonyms."""

from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

import numpy as np
from Stemmer import Stemmer

from nlgbench.text import english
from nlgbench.text.words import Positions

# WordNet's regular endings with their bases' endings, in the order in which METEOR tries them.
_ENDINGS = [
    tuple(change.split(">"))
    for change in "s> ses>s xes>x zes>z ches>ch shes>sh men>man ies>y es>e es> ed>e ed> ing>e ing> er> est> er>e est>e".split()  # noqa: E501, SIM905
]


class WordTable(NamedTuple):
    """Arrays over a vocabulary. Word w's synonyms are `synonyms[first_synonym[w] : first_synonym[w + 1]]`."""

    weights: Positions
    stems: Positions
    first_synonym: Positions
    synonyms: Positions


def word_table(vocabulary: list[str]) -> WordTable:
    function_words = english.function_words()
    stems: dict[str, int] = {}
    senses = [_synsets(word) for word in vocabulary]
    members = defaultdict(list)
    for word, synsets in enumerate(senses):
        for synset in synsets:
            members[synset].append(word)
    synonyms = [{word for synset in synsets for word in members[synset]} for synsets in senses]
    return WordTable(
        weights=_array(1 if word in function_words else 3 for word in vocabulary),
        stems=_array(stems.setdefault(stem, len(stems)) for stem in stem_words(vocabulary)),
        first_synonym=np.cumsum(_array([0, *map(len, synonyms)])),
        synonyms=_array(chain.from_iterable(synonyms)),
    )


def stem_words(words: list[str]) -> list[str]:
    """Stems by Snowball's English algorithm as it was before Snowball 3."""
    return Stemmer("english", 0).stemWords([word.encode(errors="backslashreplace").decode() for word in words])


@lru_cache(maxsize=1 << 17)  # a dataset's test sets share most of their words
def _synsets(word: str) -> list[str]:
    """The word's own synsets and those of its base forms."""
    synsets, irregular = english.synsets(), english.irregular_forms()
    bases = irregular.get(word, [])
    if not bases and len(word) > 2 and not word.endswith("ss"):
        regular = (word[: -len(old)] + new for old, new in _ENDINGS if word.endswith(old))
        bases = [next((base for base in regular if base in synsets), "")]
    return [synset for form in (word, *bases) for synset in synsets.get(form, "").split()]


def _array(numbers: Iterable[int]) -> Positions:
    return np.fromiter(numbers, np.int64)
