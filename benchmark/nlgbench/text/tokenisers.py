"""The ways to cut texts into tokens. Each takes all the texts at once."""

import re
from collections.abc import Sequence

import numpy as np

from nlgbench.text.words import END, TokenisedTexts, split

_ENTITIES = {"<skipped>": "", "&quot;": '"', "&amp;": "&", "&lt;": "<", "&gt;": ">"}
_PADDED = {mark: f" {mark} " for mark in '!"#$%&()*+/:;<=>?@[\\]^_`{|}~'}
_STOPS = re.compile(r"[.,]+")
_HYPHEN_AFTER_DIGIT = re.compile(r"-(?<=[0-9]-)")
_DIGITS = frozenset("0123456789")


def final(texts: Sequence[str]) -> TokenisedTexts:
    """Tokens that stand between white space already."""
    return split(texts).rewritten(_spaced)


def mteval(texts: Sequence[str]) -> TokenisedTexts:
    """Lower case and the "13a" rules of mteval-v13a.pl, as in sacrebleu."""
    return split(texts).rewritten(_mteval_words)


def characters(texts: Sequence[str]) -> TokenisedTexts:
    """Every character but white space. A token's number is its code point, so there is no vocabulary."""
    joined = "".join(f"{''.join(text.split())} " for text in texts)
    tokens = np.frombuffer(joined.encode("utf-32-le", "surrogatepass"), "<i4").astype(np.int32)
    ends = np.flatnonzero(tokens == ord(" "))
    tokens[ends] = END
    return TokenisedTexts(tokens, np.append(0, ends + 1), [])


def _mteval_words(words: list[str]) -> list[str]:
    # No rule looks past a space, so all the words go through each rule as the lines of one string.
    lines = "\n".join([*_spaced(words), ""]).lower()
    for old, new in (_ENTITIES | _PADDED).items():
        lines = lines.replace(old, new)
    return _HYPHEN_AFTER_DIGIT.sub(" - ", _STOPS.sub(_pad_stops, lines)).split("\n")[:-1]


def _spaced(words: list[str]) -> list[str]:
    """With plain spaces for tabs, line ends and the like, none of which is printable."""
    return [word if word.isprintable() else " ".join(word.split()) for word in words]


def _pad_stops(run: re.Match[str]) -> str:
    """Periods and commas stand alone, but for `3.5`.

    The script's rule takes two characters at a time, so before a digit it also passes over every other stop of a run.
    """
    lines, stops = run.string, run[0]
    if lines[run.end()] in _DIGITS and (lines[run.start() - 1] in _DIGITS) == len(stops) % 2:
        return stops if len(stops) == 1 else f" {' '.join(stops)}"
    return f" {' '.join(stops)} "
