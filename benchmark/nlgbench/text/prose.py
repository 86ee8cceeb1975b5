"""Final tokens, turned back into prose for people to read. Nothing that is scored passes through here."""

import re
from collections.abc import Callable
from functools import cache, lru_cache

#: What stands where preprocessing removed a number. Any figure in its place would be one that nobody wrote.
NUMBER = "[number]"

_DOUBLE_QUOTED = re.compile(r'" ([^"]+?) "(?!\S)')
_SINGLE_QUOTED = re.compile(r"(?<!\S)' (.{1,80}?) '(?!\S)")
_INITIALS = re.compile(r"(?<!\S)(?:[a-z] \. )+[a-z] \.(?!\S)")
_STRAY_SPACE = re.compile(r" (?=\.+(?!\w)|/|n't\b|'(?:s|re|ve|ll|d|m)\b)|(?<=[£€/]) ")
_FULL_STOP = r"\.(?<!\.\.)(?<!\.[a-z]\.)(?<!\b(?:jr|sr|vs)\.)(?<!\b(?:inc|ltd)\.)"
_SENTENCE_START = re.compile(rf"""(?:^|(?:[!?]|{_FULL_STOP})["')]* )["'(]*[^\W\d_]""")
_PRONOUN = re.compile(r"i(?<![\w-]i)(?![\w-]|\.\w)")


@lru_cache(maxsize=1 << 16)
def prose(text: str) -> str:
    """`i could n't stop , <num> times .` becomes `I couldn't stop, [number] times.`

    Only spacing, quotes and first letters change. The capitals of names are lost with the tokens, and stay lost.
    """
    text = text.replace("<num>", NUMBER).replace(" -- ", " — ")
    # The detokeniser tells opening quotes from closing ones by their spelling in the Treebank.
    if '"' in text:
        text = _DOUBLE_QUOTED.sub(r"`` \1 ''", text)
    if " ' " in text:
        text = _SINGLE_QUOTED.sub(r"'\1'", text)
    text = _INITIALS.sub(lambda initials: initials[0].replace(" ", ""), text)
    text = _detokeniser()(_STRAY_SPACE.sub("", text).split())
    return _SENTENCE_START.sub(lambda start: start[0].upper(), _PRONOUN.sub("I", text))


@cache
def _detokeniser() -> Callable[[list[str]], str]:
    from nltk.tokenize.treebank import TreebankWordDetokenizer  # takes a second to import

    return TreebankWordDetokenizer().detokenize
