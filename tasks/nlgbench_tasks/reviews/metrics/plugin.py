"""The review task's metrics, of which specificity, copied and repetition serve any task.

Their modules load kenlm, VADER and scikit-learn only when they count.
"""

from nlgbench import Metric, hookimpl
from nlgbench_tasks.reviews.metrics.copying import Copied, Repeated, Repetition
from nlgbench_tasks.reviews.metrics.perplexity import Perplexity
from nlgbench_tasks.reviews.metrics.sentiment import Sentiment, SentimentCorrelation
from nlgbench_tasks.reviews.metrics.specificity import Specificity


@hookimpl
def metrics() -> list[type[Metric]]:
    return [Perplexity, Sentiment, SentimentCorrelation, Specificity, Copied, Repeated, Repetition]
