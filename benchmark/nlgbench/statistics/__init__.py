"""From counts for each item to a board: intervals, paired tests, marks and ranks."""

from nlgbench.statistics.bootstrap import Bootstrap
from nlgbench.statistics.clusters import Clusters
from nlgbench.statistics.comparison import compare, compare_sums
from nlgbench.statistics.measured import Measured, Scorer
from nlgbench.statistics.resolution import sampling_variance
from nlgbench.statistics.significance import holm, t_test

__all__ = [
    "Bootstrap",
    "Clusters",
    "Measured",
    "Scorer",
    "compare",
    "compare_sums",
    "holm",
    "sampling_variance",
    "t_test",
]
