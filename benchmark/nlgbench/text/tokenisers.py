"""The ways to cut texts into tokens. Each takes all the texts at once."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from string import punctuation

import numpy as np

from nlgbench.api.errors import BenchError
from nlgbench.text.words import END, TokenisedTexts, split

Tokeniser = Callable[[Sequence[str]], TokenisedTexts]

_ENTITIES = {"<skipped>": "", "&quot;": '"', "&amp;": "&", "&lt;": "<", "&gt;": ">"}
_PADDED = {mark: f" {mark} " for mark in '!"#$%&()*+/:;<=>?@[\\]^_`{|}~'}
_STOPS = re.compile(r"[.,]+")
_HYPHEN_AFTER_DIGIT = re.compile(r"-(?<=[0-9]-)")
_NOT_ALPHANUMERIC = re.compile(r"[^A-Za-z0-9\n]+")
_DIGITS = frozenset("0123456789")


def named(name: str, lower: bool) -> Tokeniser:
    """The tokeniser of that name, which first puts the text in lower case if asked to."""
    if name == "ptb":
        from nlgbench.text.ptb import ptb

        return partial(ptb, lower=lower)
    if name in _WORD_RULES:
        return lambda texts: split(texts).rewritten(lambda words: _WORD_RULES[name](_cased(words, lower)))
    if name == "characters":
        return lambda texts: _characters(_cased(texts, lower))
    rule = _from_sacrebleu(name)
    return lambda texts: split(" ".join(rule(text.rstrip()).split()) for text in _cased(texts, lower))


def line_by_line(tokeniser: Tokeniser, texts: Sequence[str]) -> TokenisedTexts:
    """Tokenise each line alone, and keep where the lines start."""
    last_lines = np.cumsum([text.count("\n") + 1 for text in texts]) - 1
    lines = tokeniser("\n".join(texts).split("\n"))
    ends_text = np.zeros(len(lines.starts) - 1, np.bool_)
    ends_text[last_lines] = True
    starts = lines.starts - np.append(0, np.cumsum(~ends_text))
    tokens = np.delete(lines.tokens, lines.starts[1:][~ends_text] - 1)
    return TokenisedTexts(tokens, np.append(0, starts[last_lines + 1]), lines.vocabulary, np.unique(starts))


def porter_stems(words: list[str]) -> list[str]:
    """As in rouge-score, words of up to three letters stay as they are."""
    from nltk.stem.porter import PorterStemmer

    stem = PorterStemmer().stem
    return [stem(word, to_lowercase=False) if len(word) > 3 else word for word in words]


def _cased(texts: Sequence[str], lower: bool) -> Sequence[str]:
    return list(map(str.lower, texts)) if lower else texts


def _from_sacrebleu(name: str) -> Callable[[str], str]:
    from sacrebleu.metrics import BLEU

    try:
        return BLEU(tokenize=name).tokenizer
    except RuntimeError:  # only ja-mecab and ko-mecab can be missing
        raise BenchError(
            f"the tokeniser {name} needs MeCab. Install it with: pip install 'sacrebleu[{name[:2]}]'"
        ) from None


def _characters(texts: Sequence[str]) -> TokenisedTexts:
    """Every character but white space. A token's number is its code point, so there is no vocabulary."""
    joined = "".join(f"{''.join(text.split())} " for text in texts)
    tokens = np.frombuffer(joined.encode("utf-32-le", "surrogatepass"), "<i4").astype(np.int32)
    ends = np.flatnonzero(tokens == ord(" "))
    tokens[ends] = END
    return TokenisedTexts(tokens, np.append(0, ends + 1), [])


def _spaced(words: Sequence[str]) -> list[str]:
    """With plain spaces for tabs, line ends and the like, none of which is printable."""
    return [word if word.isprintable() else " ".join(word.split()) for word in words]


def _rouge_words(words: Sequence[str]) -> list[str]:
    """rouge-score's tokens, which are runs of ASCII letters and digits."""
    return _NOT_ALPHANUMERIC.sub(" ", "\n".join([*_spaced(words), ""])).split("\n")[:-1]


def _chrf_words(words: Sequence[str]) -> list[str]:
    """The words of chrF++, which parts one punctuation mark from a word's end, or else from its start."""
    return [" ".join(map(_part_mark, word.split())) for word in words]


def _part_mark(word: str) -> str:
    if word[-1] in punctuation:
        return f"{word[:-1]} {word[-1]}"
    return f"{word[0]} {word[1:]}" if word[0] in punctuation else word


def _mteval_words(words: Sequence[str]) -> list[str]:
    """The "13a" rules of mteval-v13a.pl, as in sacrebleu."""
    # No rule looks past a space, so all the words go through each rule as the lines of one string.
    lines = "\n".join([*_spaced([word.replace("-\n", "") for word in words]), ""])
    for old, new in (_ENTITIES | _PADDED).items():
        lines = lines.replace(old, new)
    return _HYPHEN_AFTER_DIGIT.sub(" - ", _STOPS.sub(_pad_stops, lines)).split("\n")[:-1]


def _pad_stops(run: re.Match[str]) -> str:
    """Periods and commas stand alone, but for `3.5`.

    The script's rule takes two characters at a time, so before a digit it also passes over every other stop of a run.
    """
    lines, stops = run.string, run[0]
    if lines[run.end()] in _DIGITS and (lines[run.start() - 1] in _DIGITS) == len(stops) % 2:
        return stops if len(stops) == 1 else f" {' '.join(stops)}"
    return f" {' '.join(stops)} "


#: The tokenisers that need see each distinct word only once.
_WORD_RULES = {"none": _spaced, "13a": _mteval_words, "rouge": _rouge_words, "chrf-words": _chrf_words}
