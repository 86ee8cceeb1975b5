"""VADER's sentiment (Hutto and Gilbert 2014), and whether it follows the rating that was asked for."""

import math
import re
from collections.abc import Sequence
from functools import cache, lru_cache
from importlib.metadata import version
from typing import Any

from nlgbench import CorpusMetric, Input, MeanMetric, Metric, TestSet
from nlgbench_tasks.reviews.metrics import needs

_EMOTICON = re.compile(r"(?<!\S)([:;=]) (?:(-) )?([()dp])(?!\S)")
_SPACE_BEFORE_TAIL = re.compile(r" (?=(?:n't|'(?:s|d|m|re|ve|ll)|[.,!?;:)]+)(?!\S))")


class _Vader(Metric):
    tasks = ()
    bounds = (-1.0, 1.0)

    @property
    def signature(self) -> str:
        return (
            f"vader:{version('vaderSentiment')}|value:compound|detokenised:{'yes' if self.test_set.tokenised else 'no'}"
        )

    def compound(self, text: str) -> float:
        return _compound(text, self.test_set.tokenised)


class Sentiment(_Vader, MeanMetric):
    name = "sentiment"
    label = "Sentiment"
    description = "The outputs' mean sentiment by VADER, from −1 (most negative) to 1."
    direction = "descriptive"

    def item(self, output: str, input: Input, references: Sequence[str]) -> float:
        return self.compound(output)


class SentimentCorrelation(_Vader, CorpusMetric):
    name = "sentiment_correlation"
    label = "Rating ρ"
    description = (
        "Spearman's correlation of the outputs' sentiment with the ratings that were asked for. "
        "It is undefined where either never varies."
    )

    def __init__(self, test_set: TestSet) -> None:
        super().__init__(test_set)
        self.ratings = needs.field(self, "rating")

    def value(self, outputs: Sequence[str]) -> float:
        from scipy.stats import spearmanr

        scores = [self.compound(output) for output in outputs]
        if len(set(scores)) < 2 or len(set(self.ratings)) < 2:
            return math.nan
        return float(spearmanr(scores, self.ratings).statistic)


def detokenise(text: str) -> str:
    """Rejoin contractions, punctuation and emoticons.

    VADER looks three tokens back for a negation, and in `do n't really , really like` it would not reach it.
    """
    return _SPACE_BEFORE_TAIL.sub("", _EMOTICON.sub(r"\1\2\3", text))


# Both metrics ask about the same outputs, on `test` and again on each of its thirds.
@lru_cache(maxsize=1 << 18)
def _compound(text: str, tokenised: bool) -> float:
    return _analyser().polarity_scores(detokenise(text) if tokenised else text)["compound"]


@cache
def _analyser() -> Any:
    from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

    return SentimentIntensityAnalyzer()
