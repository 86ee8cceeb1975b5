"""Between texts and a model's ids: tokens, joint subwords, and a vocabulary for each side."""

import json
import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Self

from nlgbench.files import write_whole
from nlgbench.text.subwords import Subwords
from nlgbench.text.tokens import token_counts
from nlgbench_plugins.neural.corpus import SPECIAL, UNKNOWN

#: A text, or symbols that stay whole.
Reading = str | Sequence[str]

# Before a token that follows another with no space. No longer token starts with it, so it can be text too.
_JOINED = "￭"
# \w leaves out combining marks, such as Hindi's vowel signs.
_MARKS = "".join(character for character in map(chr, range(2**16)) if unicodedata.category(character)[0] == "M")
_WORD = rf"[\w{_MARKS}]+"
_TOKEN = re.compile(rf"(\s*)(<\w+>|{_WORD}(?:-{_WORD})*|['’]{_WORD}|\S)")
_JOINT = re.compile(rf"(?:^| ){_JOINED}(?=\S)")

# Tokens do not keep a text's white space. Anything but single spaces has this chance, and is then spelt out, gap by
# gap, in an alphabet of Unicode's 29 spaces and a gap's end.
_ODD_SPACING, _SPACING_ALPHABET = 1e-9, 30


def tokenise(text: str) -> str:
    """Put spaces between words and punctuation, and mark where there was none. X-name and <num> stay whole."""
    return " ".join(token if space else _JOINED + token for space, token in _TOKEN.findall(" " + text))


def detokenise(tokens: str) -> str:
    """The text that `tokenise` was given, with single spaces."""
    return _JOINT.sub("", tokens)


def _source_tokens(reading: str, tokenised: bool, shared: bool) -> str:
    """With a shared vocabulary a word is spelt as a text would have it: "(Alan" holds the word "Alan"."""
    if not shared:
        return tokenise(reading)
    return reading if tokenised else " ".join(token for _, token in _TOKEN.findall(reading))


class Vocabulary:
    """The subwords (by number) and symbols (by name) that one side of the training set holds, after the special ids."""

    def __init__(self, entries: Iterable[int | str]) -> None:
        self.entries = list(dict.fromkeys(entries))
        self._ids = {entry: id for id, entry in enumerate(self.entries, SPECIAL)}

    def __len__(self) -> int:
        return SPECIAL + len(self.entries)

    def ids(self, entries: Iterable[int | str]) -> list[int]:
        return [self._ids.get(entry, UNKNOWN) for entry in entries]


@dataclass(frozen=True)
class Lexicon:
    """Turns inputs and texts into token ids, and ids back into texts.

    Attributes:
        tokenised: texts are final tokens already, and so need no `tokenise`.
        shared: both sides have one vocabulary, of every subword. Those that begin a word come first.
    """

    subwords: Subwords
    source: Vocabulary
    target: Vocabulary
    tokenised: bool
    shared: bool = False

    @classmethod
    def learn(
        cls, readings: Iterable[Reading], texts: Iterable[str], merges: int, tokenised: bool, shared: bool = False
    ) -> Self:
        distinct = dict.fromkeys(reading if isinstance(reading, str) else tuple(reading) for reading in readings)
        symbols = sorted({symbol for reading in distinct if not isinstance(reading, str) for symbol in reading})
        source = token_counts(_source_tokens(each, tokenised, shared) for each in distinct if isinstance(each, str))
        target = token_counts(texts if tokenised else map(tokenise, texts))
        subwords = Subwords.learn(source + target, merges)
        if shared:
            both = Vocabulary(sorted(range(len(subwords)), key=subwords.starts_token, reverse=True))
            return cls(subwords, both, both, tokenised, shared)
        in_source, in_target = (sorted(set(chain.from_iterable(subwords.encode(side)))) for side in (source, target))
        return cls(subwords, Vocabulary([*in_source, *symbols]), Vocabulary(in_target), tokenised)

    @classmethod
    def load(cls, folder: Path) -> Self:
        stored = json.loads((folder / "vocabularies.json").read_bytes())
        sides = {side: Vocabulary(stored[side]) for side in ("source", "target")}
        return cls(Subwords.load(folder / "subwords.json"), **stored | sides)

    def save(self, folder: Path) -> None:
        self.subwords.save(folder / "subwords.json")
        sides = {"source": self.source.entries, "target": self.target.entries}
        write_whole(
            folder / "vocabularies.json", json.dumps(sides | {"tokenised": self.tokenised, "shared": self.shared})
        )

    @property
    def word_starts(self) -> int:
        """In a shared vocabulary, the ids below this begin a word."""
        return SPECIAL + sum(map(self.subwords.starts_token, range(len(self.subwords)))) if self.shared else 0

    def source_ids(self, reading: Reading) -> list[int]:
        if isinstance(reading, str):
            return self.source.ids(self.subwords.encode([_source_tokens(reading, self.tokenised, self.shared)])[0])
        return self.source.ids(reading)

    def target_ids(self, text: str) -> list[int]:
        return self.target.ids(self.subwords.encode([text if self.tokenised else tokenise(text)])[0])

    def log_share(self, text: str, unknown: int) -> float:
        """Several texts have the same ids. This is the logarithm of the share of their probability that `text` gets.

        `unknown` of its ids are UNKNOWN, which is shared evenly by the subwords that the vocabulary lacks. So over all
        strings the sum is at most 1.
        """
        words = text.split()
        subwords = -unknown * math.log(len(self.subwords) - len(self.target.entries)) if unknown else 0.0
        if text == " ".join(words):
            return subwords + math.log1p(-_ODD_SPACING)
        spaces, gaps = len(text) - sum(map(len, words)), len(words) + 1
        return subwords + math.log(_ODD_SPACING) - (spaces + gaps) * math.log(_SPACING_ALPHABET)

    def text(self, ids: Iterable[int]) -> str:
        """The text that a model wrote."""
        tokens = self.subwords.decode([[int(self.target.entries[id - SPECIAL]) for id in ids]])[0]
        return tokens if self.tokenised else detokenise(tokens)
