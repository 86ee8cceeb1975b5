"""Between texts and a model's ids: tokens, joint subwords, and a vocabulary for each side."""

import json
import re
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
_TOKEN = re.compile(r"(\s*)(<\w+>|\w+(?:-\w+)*|['’]\w+|\S)")
_JOINT = re.compile(rf"(?:^| ){_JOINED}(?=\S)")


def tokenise(text: str) -> str:
    """Put spaces between words and punctuation, and mark where there was none. X-name and <num> stay whole."""
    return " ".join(token if space else _JOINED + token for space, token in _TOKEN.findall(" " + text))


def detokenise(tokens: str) -> str:
    """The text that `tokenise` was given, with single spaces."""
    return _JOINT.sub("", tokens)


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
    """Attributes: `tokenised` says that texts are final tokens already, and so need no `tokenise`."""

    subwords: Subwords
    source: Vocabulary
    target: Vocabulary
    tokenised: bool

    @classmethod
    def learn(cls, readings: Iterable[Reading], texts: Iterable[str], merges: int, tokenised: bool) -> Self:
        distinct = dict.fromkeys(reading if isinstance(reading, str) else tuple(reading) for reading in readings)
        symbols = sorted({symbol for reading in distinct if not isinstance(reading, str) for symbol in reading})
        source = token_counts(tokenise(reading) for reading in distinct if isinstance(reading, str))
        target = token_counts(texts if tokenised else map(tokenise, texts))
        subwords = Subwords.learn(source + target, merges)
        source_pieces, target_pieces = (
            sorted(set(chain.from_iterable(subwords.encode(side)))) for side in (source, target)
        )
        return cls(subwords, Vocabulary([*source_pieces, *symbols]), Vocabulary(target_pieces), tokenised)

    @classmethod
    def load(cls, folder: Path) -> Self:
        stored = json.loads((folder / "vocabularies.json").read_bytes())
        subwords = Subwords.load(folder / "subwords.json")
        return cls(subwords, Vocabulary(stored["source"]), Vocabulary(stored["target"]), stored["tokenised"])

    def save(self, folder: Path) -> None:
        self.subwords.save(folder / "subwords.json")
        stored = {"source": self.source.entries, "target": self.target.entries, "tokenised": self.tokenised}
        write_whole(folder / "vocabularies.json", json.dumps(stored))

    def source_ids(self, reading: Reading) -> list[int]:
        return self.source.ids(self.subwords.encode([tokenise(reading)])[0] if isinstance(reading, str) else reading)

    def target_ids(self, text: str) -> list[int]:
        return self.target.ids(self.subwords.encode([text if self.tokenised else tokenise(text)])[0])

    def text(self, ids: Iterable[int]) -> str:
        """The text that a model wrote."""
        tokens = self.subwords.decode([[int(self.target.entries[id - SPECIAL]) for id in ids]])[0]
        return tokens if self.tokenised else detokenise(tokens)
