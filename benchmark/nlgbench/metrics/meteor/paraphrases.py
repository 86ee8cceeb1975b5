"""METEOR's 5.3 million paraphrases, compiled once into a trie that is kept in the cache folder."""

import logging
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
from isal import igzip
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from nlgbench.files import cache_folder, replacing
from nlgbench.text.english import meteor_file
from nlgbench.text.words import END, Numbers, TokenisedTexts, split_bytes

_COMPILED = "meteor-1.5-paraphrases-v1.safetensors"  # a new layout needs a new name
_BLOCK = 1 << 22
# The table has 10.5 million phrases of up to 7 words, with 3.3 million different beginnings and 43,000 different words.
LONGEST_PHRASE = 7
_PHRASE_BITS, _WORD_BITS = 24, 16


class Paraphrases(NamedTuple):
    """A trie of phrases, whose root is node 0.

    Attributes:
        table_word: for each word of the corpus, the table's number for it, or -1.
        last_word: for each node, the word that leads to it. These rise among the children of one node.
        first_child: node n's children are the nodes from `first_child[n]` to `first_child[n + 1]`.
        first_target: node n's paraphrases are `targets[first_target[n] : first_target[n + 1]]`, in the table's order.
    """

    table_word: Numbers
    last_word: Numbers
    first_child: Numbers
    first_target: Numbers
    targets: Numbers


def paraphrases(vocabulary: list[str]) -> Paraphrases:
    arrays = _cached(cache_folder() / _COMPILED)
    words = arrays.pop("words").tobytes().decode().split(" ")
    numbers = dict(zip(words, range(len(words)), strict=True))
    return Paraphrases(np.array([numbers.get(word, -1) for word in vocabulary], np.int32), **arrays)


def _cached(path: Path) -> dict[str, NDArray]:
    try:
        return load_file(path)
    except (OSError, SafetensorError):
        logging.getLogger("nlgbench").warning("Compiling METEOR's tables. It takes a few seconds, this once.")
        arrays = compile_table(meteor_file("data/paraphrase-en.gz"))
    # Commands that race each write the same bytes. Where nothing can be written, the next command compiles again.
    with suppress(OSError, SafetensorError), replacing(path) as temporary:
        save_file(arrays, temporary)
    return arrays


def compile_table(source: Path) -> dict[str, NDArray]:
    """The arrays of `Paraphrases` and the table's words, from lines of a probability, a phrase and its paraphrase."""
    phrases = split_bytes(b"".join(_phrase_lines(source)), b"\n")
    nodes, parents, last_word = _trie(phrases)
    sources, targets = nodes[::2], nodes[1::2]
    arrays = {
        "last_word": last_word,
        "first_child": np.searchsorted(parents, np.arange(len(parents) + 1)),
        "first_target": np.cumsum(np.bincount(sources + 1, minlength=len(parents) + 1)),
        "targets": targets[np.argsort(sources, kind="stable")],
    }
    words = np.frombuffer(" ".join(phrases.vocabulary).encode(), np.uint8)
    return {"words": words} | {name: array.astype(np.int32) for name, array in arrays.items()}


def _phrase_lines(source: Path) -> Iterator[bytes]:
    """The file's blocks without the probabilities."""
    line = 0
    with igzip.open(source) as file:
        while block := file.read(_BLOCK):
            data = np.frombuffer(block, np.uint8)
            sizes = np.diff(np.flatnonzero(data == ord("\n")) + 1, prepend=0, append=len(data))
            kept = np.repeat(np.arange(line, line + len(sizes)) % 3 > 0, sizes)
            line += len(sizes) - 1
            yield data[kept].tobytes()


def _trie(phrases: TokenisedTexts) -> tuple[NDArray, NDArray, NDArray]:
    """Each phrase's node, and each node's parent and last word. Nodes are sorted by those two."""
    lengths = phrases.lengths.astype(np.uint8)
    nodes, edges = np.zeros(len(lengths), np.int32), [np.array([END])]
    for depth in range(lengths.max()):
        longer = np.flatnonzero(lengths > depth)
        steps = nodes[longer].astype(np.int64) << _WORD_BITS | phrases.tokens[depth:][phrases.starts[longer]]
        # With each phrase's number in the low bits, a plain sort does the work of the much slower argsort.
        steps <<= _PHRASE_BITS
        steps |= longer
        steps.sort()
        np.bitwise_and(steps, (1 << _PHRASE_BITS) - 1, out=longer)
        steps >>= _PHRASE_BITS
        is_new = np.append(True, steps[1:] != steps[:-1])
        nodes[longer] = np.cumsum(is_new, dtype=np.int32) + (sum(map(len, edges)) - 1)
        edges.append(steps[is_new])
    joined = np.concatenate(edges)
    return nodes, joined >> _WORD_BITS, joined & (1 << _WORD_BITS) - 1
