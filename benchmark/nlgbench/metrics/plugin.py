"""The built-in metrics. Their modules load numba and their tables only when they count."""

from nlgbench.api.hooks import hookimpl
from nlgbench.api.metric import Metric
from nlgbench.metrics.bleu import Bleu, Bleu1
from nlgbench.metrics.chrf import Chrf
from nlgbench.metrics.cider import Cider
from nlgbench.metrics.diversity import Distinct1, Distinct2, Length, Vocabulary
from nlgbench.metrics.meteor.metric import Meteor
from nlgbench.metrics.nist import Nist, Nist1, Nist4
from nlgbench.metrics.rouge import RougeL


@hookimpl
def metrics() -> list[type[Metric]]:
    return [Bleu, Bleu1, Nist, Nist4, Nist1, Meteor, RougeL, Cider, Chrf, Length, Vocabulary, Distinct1, Distinct2]
