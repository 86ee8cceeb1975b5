"""Many texts as one array of token numbers.

A corpus repeats its words, so a tokeniser sees each distinct word once, and compiled code does the rest.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import pairwise, repeat

import numpy as np
from numba import njit, uint64
from numpy.typing import NDArray

from nlgbench.api.compiled import compiled

Bytes = NDArray[np.uint8]
Keys = NDArray[np.uint64]
Numbers = NDArray[np.int32]
Positions = NDArray[np.int64]
#: Takes words, and gives for each its tokens between spaces.
Rewriting = Callable[[list[str]], Iterable[str]]

END = -1
#: A byte that UTF-8 never uses.
ENDING = b"\xff"
_SPACE = ord(" ")
_ENDS_WORD, _ENDS_LINE, _ENDS_TEXT = 1, 2, 3
_BLOCK = 2048
# A slot of the hash table holds a word's first eight bytes, and its last eight if it has more; its length above its
# id; and its hash above its place in the vocabulary's spelling.
_HEAD, _TAIL, _SIZE, _PLACE, _COLUMNS = range(5)
_LOW_BYTES = np.array([(1 << 8 * count) - 1 for count in range(9)], np.uint64)
_MIXER = np.uint64(0x2545F4914F6CDD1D)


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
        return self.replaced(split(rewriting(self.vocabulary)))

    def replaced(self, words: "TokenisedTexts") -> "TokenisedTexts":
        """The same, where `words` has a text for each word of the vocabulary."""
        sizes = np.append(words.lengths, 1).astype(np.int32)  # the last is that of END
        tokens, starts = np.empty(_size(self.tokens, sizes), np.int32), np.zeros_like(self.starts)
        _replace(self.tokens, words.tokens, words.starts, tokens, starts)
        return TokenisedTexts(tokens, starts, words.vocabulary)

    def respelt(self, spellings: Iterable[str]) -> "TokenisedTexts":
        """The texts, with their lines, where each word of the vocabulary becomes one other."""
        words = split([" ".join(spellings)])
        return TokenisedTexts(words.tokens[self.tokens], self.starts, words.vocabulary, self.lines)


def split(texts: Iterable[str], lines: bool = False) -> TokenisedTexts:
    """Cut texts at the character U+0020, and at line feeds if `lines` are wanted. Other white space stays."""
    return split_bytes(encoded(texts), ENDING, lines)


def encoded(texts: Iterable[str]) -> bytes:
    """The texts in UTF-8, each followed by `ENDING`."""
    return ENDING.join([*map(str.encode, texts, repeat("utf-8"), repeat("surrogatepass")), b""])


def split_bytes(content: bytes, ending: bytes, lines: bool = False) -> TokenisedTexts:
    """Cut UTF-8 texts, each of which ends in the byte `ending`, at spaces."""
    data = np.frombuffer(content.ljust(8), np.uint8)
    eights = np.ndarray(len(data) - 7, "<u8", data, strides=1)  # the eight bytes from each position on
    kinds = np.zeros(256, np.uint8)
    kinds[[_SPACE, ord("\n"), ending[0]]] = _ENDS_WORD, _ENDS_LINE * lines, _ENDS_TEXT
    # Room for the worst case costs nothing: pages that stay untouched are never given memory.
    tokens, spelling = np.empty(len(content), np.int32), np.empty(len(content), np.uint8)
    starts, line_starts = np.zeros(content.count(ending) + 1, np.int64), np.zeros(len(content) * lines + 1, np.int64)
    spelt, line_count = _number_words(data, eights, kinds, tokens, starts, line_starts, spelling)
    vocabulary = spelling[:spelt].tobytes().decode("utf-8", "surrogatepass").split(" ")[:-1]
    return TokenisedTexts(tokens[: starts[-1]], starts, vocabulary, line_starts[: line_count + 1] if lines else None)


@compiled(nogil=True)
def _number_words(
    data: Bytes, eights: Keys, kinds: Bytes, tokens: Numbers, starts: Positions, lines: Positions, spelling: Bytes
) -> tuple[int, int]:
    """Fill the last four. Gives the size of `spelling`, and the number of lines.

    A word of up to 16 bytes is compared as two numbers. Indices are unsigned, which saves numba's test for a negative
    one.
    """
    one, eight = uint64(1), uint64(8)
    table, block = np.zeros((1024, _COLUMNS), np.uint64), np.zeros((_BLOCK, _COLUMNS), np.uint64)
    stops = np.zeros(_BLOCK, np.uint64)
    words = written = texts = line_count = spelt = start = uint64(0)
    for first in range(0, len(data), _BLOCK):
        found = uint64(0)
        for at in range(uint64(first), uint64(min(first + _BLOCK, len(data)))):
            stops[found] = at
            found += uint64(kinds[data[at]] != 0)
        while 2 * (words + found) > len(table):
            table = _doubled(table)
        mask = uint64(len(table) - 1)
        _hash_words(data, eights, start, stops[:found], block)
        for n in range(found):  # only to fetch the slots, which the processor does many at a time in so plain a loop
            block[n, _SIZE] = table[block[n, _PLACE] & mask, _SIZE]
        for n in range(found):
            stop, head, tail, mixed = stops[n], block[n, _HEAD], block[n, _TAIL], block[n, _PLACE]
            length, kind = stop - start, kinds[data[stop]]
            if length:
                slot = mixed & mask
                while table[slot, _SIZE]:
                    size = table[slot, _SIZE]
                    same = (table[slot, _HEAD] == head) & (table[slot, _TAIL] == tail) & (size >> uint64(32) == length)
                    for offset in range(eight, length - min(length, eight)):
                        same = same and spelling[(table[slot, _PLACE] & _LOW_BYTES[4]) + offset] == data[start + offset]
                    if same:
                        break
                    slot = slot + one & mask
                if not table[slot, _SIZE]:
                    table[slot, _HEAD], table[slot, _SIZE] = head, length << uint64(32) | words
                    table[slot, _TAIL], table[slot, _PLACE] = tail, mixed << uint64(32) | spelt
                    for offset in range(length):
                        spelling[spelt + offset] = data[start + offset]
                    spelling[spelt + length] = _SPACE
                    spelt, words = spelt + length + one, words + one
                tokens[written] = table[slot, _SIZE] & _LOW_BYTES[4]
                written += one
            if kind != _ENDS_WORD:
                if kind == _ENDS_TEXT:
                    tokens[written] = END
                    written, texts = written + one, texts + one
                    starts[texts] = written
                if len(lines) > 1 and written > lines[line_count]:
                    line_count += one
                    lines[line_count] = written
            start = stop + one
    return spelt, line_count


@njit
def _hash_words(data: Bytes, eights: Keys, start: int, stops: Keys, block: Keys) -> None:
    """Write the head, tail and hash of each word, from `start` on. The hash goes in the column of the place."""
    begin, eight, last = start, uint64(8), uint64(len(eights) - 1)
    for n in range(uint64(len(stops))):
        stop, inside = stops[n], min(begin, last)
        length = stop - begin
        block[n, _HEAD] = head = eights[inside] >> eight * (begin - inside) & _LOW_BYTES[min(length, eight)]
        block[n, _TAIL] = tail = eights[max(stop, eight) - eight] * uint64(length > eight)
        mixed = head + length ^ tail * _MIXER
        for at in range(begin + eight, stop - min(length, eight)):
            mixed = mixed * _MIXER + data[at]
        block[n, _PLACE], begin = (mixed ^ mixed >> uint64(29)) * _MIXER >> uint64(32), stop + uint64(1)


@njit
def _doubled(table: Keys) -> Keys:
    larger, mask = np.zeros((2 * len(table), _COLUMNS), np.uint64), 2 * len(table) - 1
    for row in range(len(table)):
        if table[row, _SIZE]:
            slot = np.int64(table[row, _PLACE] >> uint64(32)) & mask
            while larger[slot, _SIZE]:
                slot = (slot + 1) & mask
            for column in range(_COLUMNS):
                larger[slot, column] = table[row, column]
    return larger


@compiled(nogil=True)
def _size(words: Numbers, sizes: Numbers) -> int:
    total = 0
    for word in words:
        total += sizes[word]
    return total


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
