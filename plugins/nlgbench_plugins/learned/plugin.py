"""The learned metrics, which run only when they are asked for."""

from nlgbench import Metric, hookimpl
from nlgbench_plugins.learned.bertscore import BertScore
from nlgbench_plugins.learned.faithfulness import Faithfulness
from nlgbench_plugins.learned.judge import Judge


@hookimpl
def metrics() -> list[type[Metric]]:
    return [BertScore, Faithfulness, Judge]
