"""The thesis's preprocessing (Gete 2018, §6.1): `I couldn’t, 3 times.` becomes `i could n't , <num> times .`."""

import re
import unicodedata
from functools import cache

NUMBER = "<num>"

#: Thai and Lao, Myanmar, and Khmer have no spaces between words. With their marks, a whole clause would be one token.
_UNSPACED = (range(0x0E00, 0x0F00), range(0x1000, 0x10A0), range(0x1780, 0x1800))
_SPELLINGS = {"number": NUMBER, "dots": "...", "dashes": "--"}
_INVISIBLE = "\u00ad\u200b\u200c\u200d\u200e\u200f\u2060\ufe0e\ufe0f\ufeff"
_PLAIN = str.maketrans(
    {
        **dict.fromkeys("’‘ʼ´`", "'"),
        **dict.fromkeys("“”„", '"'),
        **dict.fromkeys("—–", "--"),
        **dict.fromkeys("\u2010\u2011", "-"),
        "…": "...",
        **dict.fromkeys(_INVISIBLE, ""),
        **dict.fromkeys(map(chr, [*range(32), *range(127, 160), *range(0xD800, 0xE000)]), " "),
    }
)


def normalise(text: str) -> str:
    """Lower-case tokens between single spaces, with `<num>` for numbers. It is idempotent."""
    return normalise_words(text.split())


def normalise_words(words: list[str]) -> str:
    """`normalise`, of a text that is split at white space already."""
    return " ".join(filter(None, map(_tokens_of, words)))


@cache
def _token_pattern() -> re.Pattern[str]:
    # To `re`, a combining mark is no part of a word, though Hindi and its like write their vowels with them.
    spaced = (chr(code) for code in range(0x10000) if not any(code in script for script in _UNSPACED))
    marks = "".join(character for character in spaced if unicodedata.category(character) in ("Mn", "Mc"))
    letter = rf"(?:[^\W\d_][{marks}]*+|[\u0300-\u036f])"
    clitic = rf"(?:n't|'(?:s|re|ve|ll|d|m))(?=(?:n't){{0,3}}(?!{letter}))"
    part = rf"(?:(?!{clitic}){letter})++"
    return re.compile(
        rf"(?P<number>{NUMBER}|\d+(?:[.,:]\d+)*(?:(?:st|nd|rd|th|s)(?!{letter}))?)"
        rf"|{clitic}|{part}(?:(?!{clitic})[-']{part})*|(?P<dots>\.{{2,}})|(?P<dashes>-{{2,}})|\S"
    )


def _tokenise(word: str) -> str:
    plain = unicodedata.normalize("NFC", unicodedata.normalize("NFC", word).translate(_PLAIN).lower())
    return " ".join(_SPELLINGS.get(match.lastgroup or "", match[0]) for match in _token_pattern().finditer(plain))


class _TokenCache(dict[str, str]):
    """No token crosses a space, and most words recur, so each is tokenised once."""

    def __missing__(self, word: str) -> str:
        if len(self) > 1_000_000:
            self.clear()
        self[word] = tokens = word if word.isascii() and word.isalpha() and word.islower() else _tokenise(word)
        return tokens


_tokens_of = _TokenCache().__getitem__
