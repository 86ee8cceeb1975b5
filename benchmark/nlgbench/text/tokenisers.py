"""The ways to cut texts into tokens. Each takes all the texts at once."""

import re
from collections.abc import Callable, Sequence
from itertools import islice
from string import ascii_letters, digits, punctuation

import numpy as np

from nlgbench.api.errors import BenchError
from nlgbench.text.words import END, ENDING, TokenisedTexts, encoded, split, split_bytes

_REMOVED = {"<skipped>": "", "-\n": ""}
_ENTITIES = {"&quot;": '"', "&amp;": "&", "&lt;": "<", "&gt;": ">"}
_PADDED = {mark: f"\t{mark}\t" for mark in '!"#$%&()*+/:;<=>?@[\\]^_`{|}~'}
_STOPS_BEFORE_DIGIT = re.compile(rb"[.,](?<![.,]{2})[.,]*+(?=[0-9])")
_PADDED_BY_PLACE = {rb"\.(?![0-9])": b"\t.\t", b",(?![0-9])": b"\t,\t", b"-(?<=[0-9]-)": b"\t-\t"}
# All that `str.split` takes for white space: outside ASCII, and inside it.
_WIDE_SPACE = re.compile("[\x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000]")
_SEPARATORS = bytes.maketrans(b" \t\n\v\f\r\x1c\x1d\x1e\x1f", ENDING + b" " * 9)


def tokenise(texts: Sequence[str], name: str, lower: bool, lines: bool = False) -> TokenisedTexts:
    """With the tokeniser of that name. For `lines`, each is tokenised alone, and the result says where they start."""
    if name == "rouge":
        return _rouge(texts, lower, lines)
    if lines:
        cut = iter(tokenise("\n".join(texts).split("\n"), name, lower).strings())
        return split(("\n".join(islice(cut, text.count("\n") + 1)) for text in texts), lines=True)
    if name == "ptb":
        from nlgbench.text.ptb import ptb

        return ptb(texts, lower)
    if name in _WORD_RULES:
        return _word_by_word(texts, _WORD_RULES[name], lower)
    texts = list(map(str.lower, texts)) if lower else texts
    if name == "characters":
        return _characters(texts)
    rule = _from_sacrebleu(name)
    return split(" ".join(rule(text.rstrip()).split()) for text in texts)


def porter_stems(words: list[str]) -> list[str]:
    """As in rouge-score, words of up to three letters stay as they are."""
    from nltk.stem.porter import PorterStemmer

    stem = PorterStemmer().stem
    return [stem(word, to_lowercase=False) if len(word) > 3 else word for word in words]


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


def _rouge(texts: Sequence[str], lower: bool, lines: bool) -> TokenisedTexts:
    """rouge-score's tokens, which are runs of ASCII letters and digits."""
    if lower:  # outside ASCII, only these two have a lower case inside it
        texts = [text.lower() if "\u0130" in text or "\u212a" in text else text for text in texts]
    kept = (ascii_letters + digits + "\n" * lines).encode() + ENDING
    table = bytes(byte if byte in kept else ord(" ") for byte in range(256))
    return split_bytes(encoded(texts).translate(table.lower() if lower else table), ENDING, lines)


def _word_by_word(texts: Sequence[str], rule: Callable[[bytes], bytes], lower: bool) -> TokenisedTexts:
    """For a rule that never looks past a space. It gets each distinct word once, all together in UTF-8.

    There a space follows each word, and any other white space parts tokens. A rule adds tabs.
    """
    whole = split(texts)
    words = " ".join([*whole.vocabulary, ""])
    words = _WIDE_SPACE.sub("\t", words.lower() if lower else words)
    return whole.replaced(split_bytes(rule(words.encode("utf-8", "surrogatepass")).translate(_SEPARATORS), ENDING))


def _chrf_words(words: bytes) -> bytes:
    """The words of chrF++, which parts one punctuation mark from a word's end, or else from its start."""
    return re.sub(rb"[^\s\x1c-\x1f]{2,}", _part_mark, words)


def _part_mark(found: re.Match[bytes]) -> bytes:
    word = found[0]
    if chr(word[-1]) in punctuation:
        return word[:-1] + b"\t" + word[-1:]
    return word[:1] + b"\t" + word[1:] if chr(word[0]) in punctuation else word


def _mteval(words: bytes) -> bytes:
    """The "13a" rules of mteval-v13a.pl, as in sacrebleu."""
    for old, new in (_REMOVED | _ENTITIES | _PADDED).items():
        words = words.replace(old.encode(), new.encode())
    words = _STOPS_BEFORE_DIGIT.sub(_pad_stops, words)
    for pattern, padded in _PADDED_BY_PLACE.items():
        words = re.sub(pattern, padded, words)
    return words


def _pad_stops(run: re.Match[bytes]) -> bytes:
    """Before a digit, periods and commas stand alone too, but for `3.5`.

    The script's rule takes two characters at a time, so it also passes over every other stop of a run.
    """
    stops = "\t".join(run[0].decode()).encode()
    if (chr(run.string[run.start() - 1]) in digits) == len(run[0]) % 2:
        return stops if len(stops) == 1 else b"\t" + stops
    return b"\t" + stops + b"\t"


_WORD_RULES: dict[str, Callable[[bytes], bytes]] = {"none": bytes, "13a": _mteval, "chrf-words": _chrf_words}
