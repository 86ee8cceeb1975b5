"""A choice of tokens, by name. It can be made and shown without loading any tokeniser."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from nlgbench.api.errors import unknown

if TYPE_CHECKING:
    from nlgbench.text.words import TokenisedTexts

#: The tokenisers that a task or a user can name.
TOKENISERS = ("13a", "intl", "zh", "char", "ja-mecab", "ko-mecab", "ptb", "rouge", "none")


def check_tokeniser(name: str | None) -> None:
    if name is not None and name not in TOKENISERS:
        raise unknown("tokeniser", name, TOKENISERS)


def fitting_tokeniser(texts: Sequence[str], otherwise: str = "13a") -> str:
    """`zh` or `char` where much of the texts is in a script without spaces, such as Chinese or Thai."""
    from nlgbench.text.scripts import MUCH, script_of

    script = script_of(texts)
    return script.tokeniser if script.unspaced >= MUCH else otherwise


def tokenise(texts: Sequence[str], tokeniser: str = "13a", lower: bool = True) -> list[str]:
    """Each text's tokens between spaces. One call for many texts is much faster than a call for each."""
    check_tokeniser(tokeniser)
    return Tokenising(tokeniser, lower)(texts).strings()


@dataclass(frozen=True)
class Tokenising:
    """`name` is one of `TOKENISERS`, or `characters` or `chrf-words`, which only chrF uses.

    Attributes:
        stem: replace tokens by their Porter stems.
        lines: keep where each line starts.
    """

    name: str
    lower: bool
    stem: bool = False
    lines: bool = False

    @property
    def signature(self) -> str:
        return f"tok:{self.name}|case:{'lower' if self.lower else 'kept'}"

    def __call__(self, texts: Sequence[str]) -> TokenisedTexts:
        from nlgbench.text import tokenisers

        tokenised = tokenisers.tokenise(texts, self.name, self.lower, self.lines)
        return tokenised.respelt(tokenisers.porter_stems(tokenised.vocabulary)) if self.stem else tokenised
