"""Many texts as one array of token numbers.

A corpus repeats its words, so a tokeniser sees each distinct word once, and compiled code does the rest.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from nlgbench.api.compiled import compiled

Bytes = NDArray[np.uint8]
Numbers = NDArray[np.int32]
Positions = NDArray[np.int64]
#: Takes words, and gives for each its tokens between spaces.
Rewriting = Callable[[list[str]], Iterable[str]]

END = -1
_SPACE = ord(" ")
_NEVER_IN_UTF8 = 0xFF


@dataclass(frozen=True)
class TokenisedTexts:
    """Text t is `tokens[starts[t] : starts[t + 1]]`: token ids, and last `END`.

    `lines`, where they are kept, are the positions at which a line or a text starts, and last the number of positions.
    """

    tokens: Numbers
    starts: Positions
    vocabulary: list[str]
    lines: Positions | None = None

    @property
    def lengths(self) -> Positions:
        return np.diff(self.starts) - 1

    def strings(self) -> list[str]:
        """Each text's tokens between spaces."""
        words = np.array([*self.vocabulary, ""], object)[self.tokens].tolist()
        return [" ".join(words[start : stop - 1]) for start, stop in pairwise(self.starts.tolist())]

    def rewritten(self, rewriting: Rewriting) -> "TokenisedTexts":
        """The texts with each word replaced by its tokens."""
        words = split(rewriting(self.vocabulary))
        size = np.append(words.lengths, 1).astype(np.int32)[self.tokens].sum()  # the last length is that of END
        tokens, starts = np.empty(size, np.int32), np.zeros_like(self.starts)
        _replace(self.tokens, words.tokens, words.starts, tokens, starts)
        return TokenisedTexts(tokens, starts, words.vocabulary)


def split(texts: Iterable[str]) -> TokenisedTexts:
    """Cut texts at the character U+0020. Other white space is left to the tokeniser."""
    ending = bytes([_NEVER_IN_UTF8])
    return split_bytes(ending.join([*(text.encode("utf-8", "surrogatepass") for text in texts), b""]), ending)


def split_bytes(content: bytes, ending: bytes) -> TokenisedTexts:
    """Cut UTF-8 texts, each of which ends in the byte `ending`, at spaces."""
    data = np.frombuffer(content, np.uint8)
    # Room for the worst case costs nothing: pages that stay untouched are never given memory.
    tokens = np.empty(len(data), np.int32)
    starts = np.zeros(content.count(ending) + 1, np.int64)
    spelling = np.empty(len(data), np.uint8)
    slots = 1 << (len(data) // 32 + 1024).bit_length()
    while True:
        table, known = np.zeros(slots, np.int32), np.empty((slots // 2, 3), np.int64)
        if (spelt := _number_words(data, ending[0], table, known, tokens, starts, spelling)) >= 0:
            vocabulary = spelling[:spelt].tobytes().decode("utf-8", "surrogatepass").split(" ")[:-1]
            return TokenisedTexts(tokens[: starts[-1]], starts, vocabulary)
        slots *= 4


@compiled(nogil=True)
def _number_words(
    data: Bytes, ending: int, table: Numbers, known: Positions, tokens: Numbers, starts: Positions, spelling: Bytes
) -> int:
    """Fill `tokens`, `starts` and `spelling`, and give the last one's size; -1 if `known` has too few rows.

    `table` is a hash table of word numbers plus one. A row of `known` is a word's last eight bytes, its length, and its
    place in `spelling`.
    """
    mask = len(table) - 1
    words = written = texts = spelt = start = tail = mixed = 0
    for at in range(len(data)):
        byte = data[at]
        if byte != _SPACE and byte != ending:
            tail = tail << 8 | byte
            mixed = mixed * 131 ^ byte
            continue
        length = at - start
        if length:
            slot = (mixed * 0x2545F4914F6CDD1D >> 32) & mask
            while table[slot]:
                word = table[slot] - 1
                same = known[word, 0] == tail and known[word, 1] == length
                for offset in range(length - 8):
                    same = same and spelling[known[word, 2] + offset] == data[start + offset]
                if same:
                    break
                slot = (slot + 1) & mask
            if not table[slot]:
                if words == len(known):
                    return -1
                known[words, 0], known[words, 1], known[words, 2] = tail, length, spelt
                for offset in range(length):
                    spelling[spelt + offset] = data[start + offset]
                spelling[spelt + length] = _SPACE
                spelt, words = spelt + length + 1, words + 1
                table[slot] = words
            tokens[written] = table[slot] - 1
            written += 1
        if byte == ending:
            tokens[written] = END
            written += 1
            texts += 1
            starts[texts] = written
        start = at + 1
        tail = mixed = 0
    return spelt


@compiled(nogil=True)
def _replace(words: Numbers, pieces: Numbers, first_piece: Positions, tokens: Numbers, starts: Positions) -> None:
    written = texts = 0
    for word in words:
        if word == END:
            tokens[written] = END
            written += 1
            texts += 1
            starts[texts] = written
        else:
            for at in range(first_piece[word], first_piece[word + 1] - 1):
                tokens[written] = pieces[at]
                written += 1
