"""The words of inputs and outputs, for metrics that compare the two in any task and script."""

import re
import unicodedata
from functools import cache

from nlgbench import Inapplicable, Metric
from nlgbench_tasks.reviews.normalising import normalise

_REVIEW_FIELDS = {"product_id", "description", "keywords"}
_HAS_LETTER = re.compile(r"[^\W_]").search
#: Scripts with no spaces between words, by how Unicode's names for their characters begin.
_UNSPACED = ("CJK", "HIRAGANA", "KATAKANA", "THAI", "LAO", "KHMER", "MYANMAR")


class Sources:
    """What each output is to be about: one field of a review's input, and the whole text of any other."""

    def __init__(self, metric: Metric, review_field: str) -> None:
        inputs = metric.test_set.inputs
        self.are_reviews = all(input.fields.keys() >= _REVIEW_FIELDS for input in inputs)
        self.texts = [input.fields[review_field] if self.are_reviews else input.text for input in inputs]
        #: Cuts a source or an output into lower-case words.
        self.words = review_words if self.are_reviews else plain_words
        if not any(map(self.words, self.texts)):
            raise Inapplicable(
                f"{metric.name} needs the inputs' texts.\n"
                'Give references with a column "input", as from: bench export DATASET test'
            )


def review_words(text: str) -> list[str]:
    """The review task's tokens. Without punctuation, so that a moved comma does not hide a copy."""
    return [token for token in normalise(text).split() if token.isalpha() or _HAS_LETTER(token)]


def plain_words(text: str) -> list[str]:
    """Runs of letters, combining marks and digits. In a script with no spaces, each character is a word."""
    return "".join(map(_spaced, unicodedata.normalize("NFKC", text).casefold())).split()


@cache
def _spaced(character: str) -> str:
    if unicodedata.category(character)[0] not in "LMN":
        return " "
    return f" {character} " if unicodedata.name(character, "").startswith(_UNSPACED) else character
