"""What METEOR's `-norm` does to Penn Treebank tokens."""

import re

import numpy as np

from nlgbench.text.words import END, TokenisedTexts

# METEOR knows the Latin and Cyrillic alphabets. Any other letter stands alone, like a punctuation mark.
_LETTERS = "a-zšžœÿß-öø-ž\u0400-\u0527\ua640-\ua66e\ua67e-\ua697\u1d00-\u1d7f"
_RULES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (rf"([^0-9{_LETTERS}\s.'`,‘’-])", r" \1 "),
        (r"(\.\.+)", r" \1 "),
        (r"(?<![0-9]),|,(?![0-9])", " , "),
        ("[`‘’]", "'"),
        ("[“”]|''", ' " '),
        ("–|--", "-"),
        (rf"([0-9{_LETTERS}.])-([0-9{_LETTERS}])", r"\1 \2"),
        (rf"([^{_LETTERS}])'([^{_LETTERS}])", r"\1 ' \2"),
        (rf"([^0-9{_LETTERS}])'([{_LETTERS}])", r"\1 ' \2"),
        (rf"([{_LETTERS}])'([^{_LETTERS}])", r"\1 ' \2"),
        (rf"([{_LETTERS}])'([{_LETTERS}])", r"\1 '\2"),
        (r"([0-9])'s", r"\1 's"),
    )
]
_LETTER = re.compile(f"[{_LETTERS}]")


def normalise(texts: TokenisedTexts) -> TokenisedTexts:
    """Split compounds and punctuation, and part a period from its word where a sentence seems to end."""
    texts = texts.rewritten(lambda words: map(_pieces, words))
    words, tokens = texts.vocabulary, texts.tokens.copy()
    has_period = np.array([word.endswith(".") and bool(word.strip(".")) for word in words] + [False])
    # The next word decides about a period, so each of the two spellings gets a number.
    spellings: dict[str, int] = {}
    for at in np.flatnonzero(has_period[tokens]).tolist():
        following = "" if texts.tokens[at + 1] == END else words[texts.tokens[at + 1]]
        spelling = _abbreviation(words[tokens[at]][:-1], following[:1])
        tokens[at] = len(words) + spellings.setdefault(spelling, len(spellings))
    return TokenisedTexts(tokens, texts.starts, [*words, *spellings]).rewritten(iter)


def _pieces(word: str) -> str:
    if word.isascii() and word.isalnum():
        return word
    word = f" {word} "
    for pattern, replacement in _RULES:
        word = pattern.sub(replacement, word)
    return " ".join(word.split())


def _abbreviation(stem: str, initial: str) -> str:
    if "." in stem and _LETTER.search(stem):
        return stem.replace(".", "")
    keeps_period = "a" <= initial <= "z" or stem in ("v", "vs", "rev") or (stem == "pp" and "0" <= initial <= "9")
    return f"{stem}." if keeps_period else f"{stem} ."
