"""The built-in metrics. Their modules load numba and their tables only when they count."""

from nlgbench.api.hooks import hookimpl
from nlgbench.api.metric import Metric
from nlgbench.metrics.bleu import Bleu, Bleu1
from nlgbench.metrics.chrf import Chrf, ChrfPlusPlus
from nlgbench.metrics.cider import Cider
from nlgbench.metrics.diversity import Distinct1, Distinct2, Length, Vocabulary
from nlgbench.metrics.likelihood import Bits, InputGain
from nlgbench.metrics.meteor.metric import Meteor
from nlgbench.metrics.nist import Nist, Nist1, Nist4
from nlgbench.metrics.rouge import Rouge1, Rouge1Stem, Rouge2, Rouge2Stem, RougeL, RougeLsum, RougeLsumStem
from nlgbench.metrics.self_bleu import SelfBleu
from nlgbench.metrics.ter import Ter


@hookimpl
def metrics() -> list[type[Metric]]:
    return [
        *(Bleu, Bleu1, Nist, Nist4, Nist1, Meteor, Cider, Chrf, ChrfPlusPlus, Ter),
        *(RougeL, Rouge1, Rouge2, RougeLsum, Rouge1Stem, Rouge2Stem, RougeLsumStem),
        *(Length, Vocabulary, Distinct1, Distinct2, SelfBleu),
        *(Bits, InputGain),
    ]
