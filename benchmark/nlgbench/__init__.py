"""A plugin-based benchmark harness for natural language generation.

What a plugin needs is imported at once. What needs numpy is imported on first use, so that commands start fast.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from nlgbench.data import Example, Input, Table
from nlgbench.errors import BenchError, Inapplicable
from nlgbench.hooks import hookimpl
from nlgbench.options import option
from nlgbench.progress import Progress
from nlgbench.seeds import item_seed
from nlgbench.settings import setting
from nlgbench.system import System
from nlgbench.task import Prepared, Task

if TYPE_CHECKING:
    from nlgbench.assembly.loading import leaderboard, write_pages
    from nlgbench.authoring.checking import check
    from nlgbench.authoring.scaffold import new
    from nlgbench.listing import inventory
    from nlgbench.metric import CorpusMetric, CountMetric, MeanMetric, Metric, TestSet
    from nlgbench.preparing import export, prepare
    from nlgbench.running.runner import run, sweep
    from nlgbench.running.trying import generate
    from nlgbench.scoring import score
    from nlgbench.storage.cleaning import clean
    from nlgbench.submitting import submit

_ON_FIRST_USE = {
    "CorpusMetric": "metric",
    "CountMetric": "metric",
    "MeanMetric": "metric",
    "Metric": "metric",
    "TestSet": "metric",
    "check": "authoring.checking",
    "clean": "storage.cleaning",
    "export": "preparing",
    "generate": "running.trying",
    "inventory": "listing",
    "leaderboard": "assembly.loading",
    "new": "authoring.scaffold",
    "prepare": "preparing",
    "run": "running.runner",
    "score": "scoring",
    "submit": "submitting",
    "sweep": "running.runner",
    "write_pages": "assembly.loading",
}

__all__ = [
    "BenchError",
    "CorpusMetric",
    "CountMetric",
    "Example",
    "Inapplicable",
    "Input",
    "MeanMetric",
    "Metric",
    "Prepared",
    "Progress",
    "System",
    "Table",
    "Task",
    "TestSet",
    "check",
    "clean",
    "export",
    "generate",
    "hookimpl",
    "inventory",
    "item_seed",
    "leaderboard",
    "new",
    "option",
    "prepare",
    "run",
    "score",
    "setting",
    "submit",
    "sweep",
    "write_pages",
]


def __getattr__(name: str) -> Any:
    if name not in _ON_FIRST_USE:
        raise AttributeError(f"module 'nlgbench' has no attribute {name!r}")
    return getattr(import_module(f"nlgbench.{_ON_FIRST_USE[name]}"), name)
