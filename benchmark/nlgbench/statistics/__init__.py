"""From counts for each item to a board: intervals, paired tests, marks and ranks."""

from nlgbench.statistics.bootstrap import Bootstrap
from nlgbench.statistics.comparison import Measured, compare
from nlgbench.statistics.significance import holm, t_test

__all__ = ["Bootstrap", "Measured", "compare", "holm", "t_test"]
