"""The fair baseline: the review systems' decoder, with no product at all."""

from collections.abc import Sequence

from nlgbench import Input, System, hookimpl
from nlgbench_plugins.neural import Condition, Settings, Source, hooks
from nlgbench_plugins.neural.thesis import ReviewGenerator, review_system


class RatingOnly(ReviewGenerator):
    @staticmethod
    def read(input: Input) -> Sequence[str]:
        return ()

    def condition(self, source: Source) -> Condition:
        return Condition()


@hookimpl
def system() -> System:
    return review_system("rating-only", "The same decoder with the rating alone, and no product", Settings)


train, generate = hooks(RatingOnly)
