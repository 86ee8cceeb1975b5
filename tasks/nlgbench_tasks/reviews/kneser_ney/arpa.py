"""Write a model in the ARPA text format."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from numba import get_num_threads
from numpy.typing import NDArray

from nlgbench import compiled
from nlgbench.parallel.threads import in_threads
from nlgbench_tasks.reviews.kneser_ney.model import CONTROL_TOKENS, SHIFT, SUFFIX, Ids, Keys, Model

Bytes = NDArray[np.uint8]

_LINES = 1 << 15  # at a time, so that the text stays in the processor's cache
_DECIMALS = 7
_SCALE = 10**_DECIMALS
_NUMBERS = 2 * (_DECIMALS + 5)  # the most bytes of a line that are not its words and their separators
_RESERVED = re.compile(r"\\*(</?s>|<unk>|<UNK>)")
_TAB, _NEWLINE, _SPACE, _MINUS, _POINT, _ZERO = b"\t\n -.0"


def spellings(words: Sequence[str]) -> list[bytes]:
    """How the file spells each id. A word that reads like a control token gets a backslash before it."""
    escaped = (f"\\{word}" if _RESERVED.fullmatch(word) else word for word in words)
    # kenlm stops reading at a zero byte. The overlong form that replaces it is no part of any other word.
    return [word.encode(errors="surrogatepass").replace(b"\0", b"\xc0\x80") for word in (*CONTROL_TOKENS, *escaped)]


def write_arpa(model: Model, path: Path) -> None:
    spelt = spellings(model.words)
    letters = np.frombuffer(b"".join(spelt), np.uint8)
    offsets = np.cumsum([0, *map(len, spelt)])

    def lines(n: int, part: slice) -> Bytes:
        order = model.orders[n - 1]
        words = np.stack(list(_words(model, n, order.keys[part])), axis=1)
        return _lines(words, order.probabilities[part], order.backoffs[part], letters, offsets)

    threads = min(get_num_threads(), 8)
    with path.open("wb") as file:
        sizes = "".join(f"ngram {n}={len(order.keys)}\n" for n, order in enumerate(model.orders, 1))
        file.write(f"\\data\\\n{sizes}".encode())
        for n, order in enumerate(model.orders, 1):
            file.write(f"\n\\{n}-grams:\n".encode())
            parts = ((n, slice(start, start + _LINES)) for start in range(0, len(order.keys), _LINES))
            file.writelines(text.data for text in in_threads(lines, parts, threads))
        file.write(b"\n\\end\\\n")


def _words(model: Model, n: int, keys: Keys) -> Iterator[Ids]:
    """The n-grams' first words, then their second words, and so on."""
    yield (keys >> SHIFT).astype(np.int32)
    for lower in reversed(model.orders[: n - 1]):
        keys = lower.keys.take(keys & SUFFIX)
        yield (keys >> SHIFT).astype(np.int32)


@compiled(nogil=True)
def _lines(
    words: Ids, probabilities: NDArray[np.float32], backoffs: NDArray[np.float32], letters: Bytes, offsets: Keys
) -> Bytes:
    size = len(words) * _NUMBERS
    for word in words.ravel():
        size += offsets[word + 1] - offsets[word] + 1
    text = np.empty(size, np.uint8)
    end = 0
    for line in range(len(words)):
        end = _number(probabilities[line], text, end)
        for column in range(words.shape[1]):
            text[end] = _SPACE if column else _TAB
            end += 1
            word = words[line, column]
            for letter in range(offsets[word], offsets[word + 1]):
                text[end] = letters[letter]
                end += 1
        if len(backoffs):
            text[end] = _TAB
            end = _number(backoffs[line], text, end + 1)
        text[end] = _NEWLINE
        end += 1
    return text[:end]


@compiled(nogil=True, inline="always")
def _number(value: float, text: Bytes, end: int) -> int:
    """Append a logarithm between −100 and 0, and give the text's new length."""
    digits = int(0.5 - np.float64(value) * _SCALE)
    if digits == 0:
        text[end] = _ZERO
        return end + 1
    text[end] = _MINUS
    point = end + 2 + (digits >= 10 * _SCALE)
    text[point] = _POINT
    for place in range(point + _DECIMALS, end, -1):
        if place != point:
            text[place] = _ZERO + digits % 10
            digits //= 10
    return point + _DECIMALS + 1
