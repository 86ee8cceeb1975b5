"""Boards from plain numbers: a system is a list of seeds, and a seed is a number for each item."""

from dataclasses import replace

import numpy as np
from markdown_it import MarkdownIt

from nlgbench import Input, MeanMetric, TestSet
from nlgbench.api.board import Entrant
from nlgbench.statistics import Clusters, Measured, Scorer, compare, compare_sums

HOSTILE = [
    "a|b",
    "</script><script>alert(1)",
    "_x_ *y* ~~z~~",
    "100% $5 & #1$",
    "=1+1",
    "-2+3",
    "[link](x) `c`",
    "\\end{x} {{y}}",
    '"a", <!-- &amp;',
]
TRIALS = 2000
#: Trials on one board, each as a metric of its own. Every board has other resamples.
BATCH = 100


def metric(items, name="mean", base=MeanMetric, **attributes):
    test_set = TestSet([Input(str(item), "", {}) for item in range(items)], [["one", "two"]] * items)
    return type("Made", (base,), {"name": name, **attributes})(test_set)


def counts(seeds):
    return [np.column_stack([values, np.ones(len(values))]) for values in np.atleast_2d(seeds)]


def board_of(systems, clusters=None, controls=(), attributes=None, **options):
    items = np.shape(next(iter(systems.values())))[-1]
    rows = [
        Measured(Entrant(name, "control" if name in controls else "system"), {"mean": counts(seeds)})
        for name, seeds in systems.items()
    ]
    clusters = [str(cluster) for cluster in (range(items) if clusters is None else clusters)]
    return compare([metric(items, **attributes or {})], rows, clusters, primary="mean", **options)


def trial_board(metric, systems, clusters, seed):
    """A board whose columns are trials of one metric. A system has an array (trials, seeds, items, counts)."""
    scorer, grouped = Scorer.of(metric), Clusters(list(clusters))
    scorers = [replace(scorer, column=replace(scorer.column, name=str(trial))) for trial in range(BATCH)]
    rows = [
        Measured(Entrant(name), {str(trial): seeds for trial, seeds in enumerate(trials)}).summed(grouped)
        for name, trials in systems.items()
    ]
    return compare_sums(scorers, rows, grouped.sizes, references_per_item=1, primary="0", seed=seed)


def fired(p_values):
    assert len(p_values) == TRIALS
    rate = np.mean(np.less(p_values, 0.05))
    print(f"fired in {rate:.2%}")
    return rate


def shown_text(markdown):
    """The text of each cell and paragraph as a Markdown reader shows it, and the kinds of element that it finds."""
    tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(markdown)
    lines = [token.children for token in tokens if token.type == "inline"]
    every = [*tokens, *(token for line in lines for token in line)]
    tags = {token.tag or token.type for token in every if "<!-- Written by" not in token.content}
    return ["".join(token.content for token in line) for line in lines], tags - {"inline", "text"}
