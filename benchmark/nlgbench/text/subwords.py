"""Byte-pair encoding (Sennrich et al. 2016) of texts whose tokens are final and stand between spaces."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path

from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

from nlgbench.files import write_whole


class Subwords:
    """A learnt segmentation, with ids from 0 to `len(self) - 1`.

    Pieces are built from bytes, so every text can be encoded and decodes to the same tokens. There are no control ids:
    `<s>` or `<unk>` in a text is text, and a model numbers its own padding, start and end apart from these.
    """

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self._ids = _Segments(tokenizer)

    @classmethod
    def learn(cls, counts: Mapping[str, int], merges: int, whole: Sequence[str] = ("<num>",)) -> Subwords:
        """From tokens' counts, learn up to `merges` merges of pairs seen at least twice. `whole` are one piece each."""
        alphabet = pre_tokenizers.ByteLevel.alphabet()
        trainer = trainers.BpeTrainer(
            vocab_size=len(alphabet) + merges, min_frequency=2, initial_alphabet=alphabet, show_progress=False
        )
        # The trainer takes no counts. Spelling each token in its alphabet once spares it that work at every repeat.
        learner = Tokenizer(models.BPE())
        learner.pre_tokenizer = pre_tokenizers.CharDelimiterSplit(" ")
        learner.train_from_iterator(_repeated({_spelt(t): n for t, n in counts.items() if t not in whole}), trainer)

        learnt = json.loads(learner.to_str())["model"]
        vocabulary = learnt["vocab"]
        for token in whole:
            vocabulary.setdefault(_spelt(token), len(vocabulary))
        tokenizer = Tokenizer(models.BPE(vocabulary, [tuple(pair) for pair in learnt["merges"]], ignore_merges=True))
        tokenizer.pre_tokenizer = _BYTES
        tokenizer.decoder = decoders.ByteLevel()
        return cls(tokenizer)

    @classmethod
    def load(cls, path: Path) -> Subwords:
        return cls(Tokenizer.from_file(str(path)))

    def save(self, path: Path) -> None:
        """Write the segmentation as JSON."""
        write_whole(path, self._tokenizer.to_str())

    def __len__(self) -> int:
        return self._tokenizer.get_vocab_size()

    def starts_token(self, id: int) -> bool:
        """Whether this piece is the first of its token, and not a later one."""
        return self._tokenizer.decode([id]).startswith(" ")

    def encode(self, texts: Iterable[str]) -> list[list[int]]:
        """The ids of each text's pieces."""
        return [list(chain.from_iterable(map(self._ids.__getitem__, text.split()))) for text in texts]

    def decode(self, rows: Iterable[Sequence[int]]) -> list[str]:
        """Each row of ids as tokens between single spaces."""
        return [" ".join(text.split()) for text in self._tokenizer.decode_batch([list(row) for row in rows])]


# A space before each token marks where it starts. A mark at its end makes the trainer's result vary from run to run.
_BYTES = pre_tokenizers.ByteLevel(add_prefix_space=True, use_regex=False)


def _spelt(token: str) -> str:
    return _BYTES.pre_tokenize_str(token)[0][0]


def _repeated(counts: Mapping[str, int], at_once: int = 2000) -> Iterator[str]:
    for token, count in counts.items():
        for done in range(0, count, at_once):
            yield f"{token} " * min(at_once, count - done)


class _Segments(dict[str, list[int]]):
    """Each token's ids, worked out the first time that it is asked for."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer

    def __missing__(self, token: str) -> list[int]:
        self[token] = ids = self._tokenizer.encode(token).ids
        return ids
