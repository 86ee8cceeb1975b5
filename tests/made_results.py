"""A review dataset's results with every kind of data that a page can show, made without a workspace."""

from pathlib import Path

import numpy as np
from made_boards import counts, metric

from nlgbench import Example, Input, Table, Task
from nlgbench.api.board import Absent, Entrant
from nlgbench.api.results import Items, Results, RunRecord, Sweep
from nlgbench.statistics import Measured, compare

ITEMS = 30
METRICS = {
    "bleu": {"label": "BLEU", "description": "Words shared with a reference, from 0 to 100."},
    "errors": {"direction": "lower", "description": "Mistakes in a text"},
    "specificity": {"chance": 50.0},
    "sentiment": {"direction": "descriptive"},
}


class Tokenised(Task):
    tokenised = True

    def display(self, input):
        return [("Blurb", input.text), ("Stars", "★" * input.fields["rating"])]


def item_scores(place):
    """Earlier systems are better. The first is furthest ahead on item 7, and behind only on item 11."""
    wave = np.sin(np.arange(ITEMS) * (place + 1))
    bleu = 40 - 8 * place + wave
    if place == 0:
        bleu[[7, 11]] += [20, -12]
    return {"bleu": bleu, "errors": 3 + 4 * place + wave, "specificity": 70 - place + 9 * wave, "sentiment": wave}


def made_results(
    names=("lstm-att", "product-id", "lda-conc"),
    *,
    dataset="books",
    sets=("test",),
    settings=None,
    note="",
    text="",
    synthetic=False,
    tokenised=False,
):
    entrants = [
        Entrant(name, parameters=10**6, train_seconds=90.0 / n**3, note=note, description=f"Model number {n}")
        for n, name in enumerate(names, 1)
    ]
    entrants += [Entrant("constant", "control", description="One text for all"), Entrant("human", "control")]
    scores = {entrant.name: item_scores(place) for place, entrant in enumerate(entrants)}

    def board(test_set, entrants, scores):
        rows = [Measured(e, {name: counts(found) for name, found in scores[e.name].items()}) for e in entrants]
        metrics = [metric(ITEMS, name, **attributes) for name, attributes in METRICS.items()]
        clusters = list(map(str, range(ITEMS)))
        made = compare(metrics, rows, clusters, primary="bleu", dataset=dataset, test_set=test_set, resamples=200)
        made.synthetic = synthetic
        made.absent = [Absent("broken", "failed", "no room for SECRET-ERROR", "logs/broken.log")]
        return made

    def items(test_set):
        examples = [
            Example(
                Input(f"ID-{test_set}-{n}", f"INPUT-{test_set}-{n}.{text}", {"rating": 1 + n % 5}),
                (f"REFERENCE-{test_set}-{n}.{text}", f"SECOND-{n}."),
            )
            for n in range(ITEMS)
        ]
        outputs = {name: [f"OUTPUT-{place}-{n}.{text}" for n in range(ITEMS)] for place, name in enumerate(scores)}
        outputs["human"][0] = None
        return Items(examples, outputs, scores, Tokenised() if tokenised else Task())

    curves = {
        "loss": [{"epoch": epoch, "train": 5 / epoch, "dev": 6 / epoch} for epoch in (1.0, 2.0, 3.0)],
        "topic search": [{"topics": topics, "smallest_singular_value": 1 / topics} for topics in (2.0, 12.0)],
    }
    run = RunRecord(names[0], "lstm-att", 1, settings or {"units": 64}, {"torch": "2"}, "a CPU", 90, 1, 99, {}, curves)
    swept = {"temperature=0.3": item_scores(0), "temperature=1.0": item_scores(1)}
    return Results(
        dataset=dataset,
        task="reviews",
        fingerprint="f00d",
        synthetic=synthetic,
        card=[Table("Size", ["Split", "Reviews"], [["train", 1234]])],
        notes=[],
        credit="Made for the tests.",
        boards=[board(test_set, entrants, scores) for test_set in sets],
        runs=[run],
        sweeps=[Sweep(names[0], "temperature", [0.3, 1.0], board("dev", list(map(Entrant, swept)), swept))],
        commands=["bench prepare reviews --reviews all.jsonl.gz --name books", "bench run lstm-att --dataset books"],
        items=items,
        folder=Path("/home/alice/runs/books"),
        revision="first",
        description="Review a book",
        test_sets={name: f"All about {name}." for name in sets},
    )
