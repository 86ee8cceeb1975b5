"""METEOR's knowledge of single words: function words, stems and WordNet's synonyms."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from itertools import chain
from typing import NamedTuple

import numpy as np
from Stemmer import Stemmer

from nlgbench.metrics.meteor.resources import jar_lines
from nlgbench.text.words import Positions

# WordNet's regular endings with their bases' endings, in the order in which METEOR tries them.
_ENDINGS = [
    tuple(change.split(">"))
    for change in "s> ses>s xes>x zes>z ches>ch shes>sh men>man ies>y es>e es> ed>e ed> ing>e ing> er> est> er>e est>e".split()  # noqa: E501, SIM905
]


class Lexicon(NamedTuple):
    """Arrays over a vocabulary. Word w's synonyms are `synonyms[first_synonym[w] : first_synonym[w + 1]]`."""

    weights: Positions
    stems: Positions
    first_synonym: Positions
    synonyms: Positions


def lexicon(vocabulary: list[str]) -> Lexicon:
    function_words = set(jar_lines("function/english.words"))
    stems: dict[str, int] = {}
    senses = [_synsets(word) for word in vocabulary]
    members = defaultdict(list)
    for word, synsets in enumerate(senses):
        for synset in synsets:
            members[synset].append(word)
    synonyms = [{word for synset in synsets for word in members[synset]} for synsets in senses]
    return Lexicon(
        weights=_array(1 if word in function_words else 3 for word in vocabulary),
        stems=_array(stems.setdefault(stem, len(stems)) for stem in stem_words(vocabulary)),
        first_synonym=np.cumsum(_array([0, *map(len, synonyms)])),
        synonyms=_array(chain.from_iterable(synonyms)),
    )


def stem_words(words: list[str]) -> list[str]:
    """Stems by Snowball's English algorithm as it was before Snowball 3."""
    return Stemmer("english", 0).stemWords([word.encode(errors="backslashreplace").decode() for word in words])


def _synsets(word: str) -> list[str]:
    """The word's own synsets and those of its base forms."""
    synsets, irregular = _wordnet()
    bases = irregular.get(word, [])
    if not bases and len(word) > 2 and not word.endswith("ss"):
        regular = (word[: -len(old)] + new for old, new in _ENDINGS if word.endswith(old))
        bases = [next((base for base in regular if base in synsets), "")]
    return [synset for form in (word, *bases) for synset in synsets.get(form, "").split()]


@cache
def _wordnet() -> tuple[dict[str, str], dict[str, list[str]]]:
    """Each word's synsets, and each irregular form's bases."""
    synsets, exceptions = jar_lines("synonym/english.synsets"), jar_lines("synonym/english.exceptions")
    irregular = defaultdict(list)
    for base, forms in zip(exceptions[::2], exceptions[1::2], strict=True):
        for form in forms.split():
            irregular[form].append(base)
    return dict(zip(synsets[::2], synsets[1::2], strict=True)), irregular


def _array(numbers: Iterable[int]) -> Positions:
    return np.fromiter(numbers, np.int64)
