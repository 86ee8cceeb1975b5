"""What a test set is written in, as far as that decides which tokens and metrics fit it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import filterfalse

import numpy as np

#: From the first of these shares of the characters a script deserves a note, and from the second it decides the tokens.
SOME, MUCH = 0.01, 0.25

_HAN = ((0x3400, 0x9FFF), (0xF900, 0xFAFF), (0x20000, 0x323AF))
_KANA = ((0x3040, 0x30FF), (0xFF66, 0xFF9F))
#: Scripts with no spaces between words: their code points, and about how many Latin letters a character is worth.
_UNSPACED = {
    "Chinese": (_HAN, 3),
    "Japanese": (_KANA, 3),
    "Thai": (((0x0E00, 0x0E7F),), 1),
    "Lao": (((0x0E80, 0x0EFF),), 1),
    "Tibetan": (((0x0F00, 0x0FFF),), 1),
    "Burmese": (((0x1000, 0x109F),), 1),
    "Khmer": (((0x1780, 0x17FF),), 1),
}
_LONGEST_MEAN_WORD = 10
_COMMON_ENGLISH = re.compile(r"\b(?:the|and|with|this|that|it|has|you|are|to|for|from|of|is)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Script:
    """Shares are of all the characters, from 0 to 1.

    Attributes:
        beyond_ascii: the share of letters other than A to Z.
        unspaced: the share in scripts that put no spaces between words.
        language: the main one among those.
        cut: someone has put spaces between their words already.
    """

    beyond_ascii: float = 0.0
    unspaced: float = 0.0
    language: str = ""
    cut: bool = False

    @property
    def tokeniser(self) -> str:
        """One that can cut `language`, and needs no dictionary."""
        return "zh" if self.language == "Chinese" else "char"


def script_of(texts: Sequence[str]) -> Script:
    joined = " ".join(filterfalse(str.isascii, texts))
    points = np.frombuffer(joined.encode("utf-32-le", "surrogatepass"), "<u4")
    positions = np.flatnonzero(points > 127)
    points, total = points[positions], sum(map(len, texts))
    counts = np.bincount(points)
    letters = sum(int(counts[point]) for point in np.flatnonzero(counts) if chr(point).isalpha())
    sizes, is_unspaced = {}, np.zeros(len(counts), np.bool_)
    for language, (ranges, worth) in _UNSPACED.items():
        sizes[language] = worth * sum(int(counts[first : last + 1].sum()) for first, last in ranges)
        for first, last in ranges:
            is_unspaced[first : last + 1] = True
    if not (size := sum(sizes.values())):
        return Script(letters / max(total, 1))
    if 10 * sizes["Japanese"] > sizes["Chinese"]:  # Japanese has Chinese characters among its own
        sizes["Japanese"] += sizes.pop("Chinese")
    positions = positions[is_unspaced[points]]
    runs = 1 + np.count_nonzero(np.diff(positions) > 1)
    return Script(
        beyond_ascii=letters / total,
        unspaced=size / (total + size - len(positions)),
        language=max(sizes, key=sizes.__getitem__),
        cut=size / int(runs) <= _LONGEST_MEAN_WORD,
    )


def lacks_english(texts: Sequence[str]) -> bool:
    """Whether there are enough sentences to tell, and under a third have one of the commonest English words."""
    sentences = [text for text in texts if len(text) >= 40]
    return len(sentences) >= 10 and 3 * sum(map(bool, map(_COMMON_ENGLISH.search, sentences))) < len(sentences)
