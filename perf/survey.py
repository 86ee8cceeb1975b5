"""Every wait on one dataset of a workspace that has been run, worst first. It works on a copy.

    python perf/survey.py WORKSPACE DATASET                      systems, metrics and commands
    python perf/survey.py WORKSPACE DATASET metrics --items 1000

Training times are those that the runs recorded. Generating and each metric are timed on --items training inputs, which
are repeated under new ids where there are too few. A Python call is timed after one that loads its libraries.
"""

import argparse
import shutil
import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import count, cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import Contender, hardware, race, run

import nlgbench
from nlgbench import Example, Inapplicable, Progress, TestSet
from nlgbench.discovery.registry import load_metrics, load_task
from nlgbench.metrics.measure import measure
from nlgbench.runs.bench import Bench
from nlgbench.runs.generate import texts_for
from nlgbench.workspace.dataset import Dataset
from nlgbench.workspace.entries import load_rows
from nlgbench.workspace.folder import Workspace
from nlgbench_leaderboard import publish

BENCH = Path(sys.executable).with_name("bench")
REFERENCES = 7
Waits = Iterator[tuple[float, str]]


def seconds(work: Contender) -> float:
    return race({"": work}, repeats=1)[0].seconds[0]


def many(dataset: Dataset, items: int) -> list[Example]:
    """Examples with one text more than they need as references, to stand in for an output."""
    full = [example for example in dataset.examples("train") if len(example.references) > REFERENCES]
    made = []
    for number, example in enumerate(islice(cycle(full), items)):
        texts = islice(cycle(example.references), start := number // len(full), start + REFERENCES + 1)
        made.append(Example(replace(example.input, id=str(number)), tuple(texts)))
    return made


def systems(dataset: Dataset, items: int) -> Waits:
    inputs, bench = [example.input for example in many(dataset, items)], Bench([], workspace=dataset.workspace)
    for row in load_rows(dataset).values():
        if row.plugin == row.name:
            if (record := dataset.model_record(row.runs[0].model))["trained"]:
                yield record["seconds"], f"Train `{row.name}` ({record['hardware']})"
            work = partial(texts_for, dataset, bench.job(dataset, row, row.runs[0], {}), {"many": inputs}, Progress())
            yield seconds(work), f"Generate {items:,} texts with `{row.name}`"


def metrics(dataset: Dataset, items: int) -> Waits:
    examples, task = many(dataset, items), load_task(dataset.task)

    def score(metric: type[nlgbench.Metric], some: list[Example]) -> None:
        inputs, references = [each.input for each in some], [each.references[1:] for each in some]
        built = metric(TestSet(inputs, references, task.tokenised, dataset.version / "files"))
        measure(built, [[each.references[0] for each in some]])

    for name, metric in load_metrics().items():
        try:
            score(metric, examples[:20])
        except Inapplicable:
            continue
        yield seconds(partial(score, metric, examples)), f"`{name}` of {items:,} texts with {REFERENCES} references"


def commands(dataset: Dataset, items: int) -> Waits:
    folder, name, tested = dataset.workspace.parent, dataset.name, dataset.inputs("test")
    system = next(row.name for row in load_rows(dataset).values() if row.source and row.role == "system")
    own = {"mr": tested[0].text} if dataset.task == "e2e" else {"description": tested[0].fields["description"]}
    flags, numbers = [word for key, value in own.items() for word in (f"--{key}", value)], count()

    def new_outputs() -> Path:
        path = folder / f"outputs-{(number := next(numbers))}.txt"
        texts = islice(cycle(each.references[0] for each in dataset.examples("train")), number, number + len(tested))
        path.write_text("".join(f"{text}\n" for text in texts))
        return path

    def both(work: str, words: Callable[[], list], call: Callable[..., object]) -> Waits:
        place = {"workspace": dataset.workspace}
        run(partial(call, **place))
        yield seconds([BENCH, "--workspace", dataset.workspace, *words()]), f"`bench {work}`"
        yield seconds(partial(call, **place)), f"`bench {work}`, from Python"

    yield from both("list", lambda: ["list"], nlgbench.inventory)
    yield from both(
        "leaderboard", lambda: ["leaderboard", "--dataset", name], partial(nlgbench.write_pages, dataset=name)
    )
    yield from both("export", lambda: ["export", name, "train"], partial(nlgbench.export, name, "train"))
    yield from both(
        "publish",
        lambda: ["publish", folder / "site", "--dataset", name],
        partial(publish, folder / "site", dataset=name),
    )
    yield from both(
        f"generate {system}",
        lambda: ["generate", system, "--dataset", name, *flags],
        partial(nlgbench.generate, system, dataset=name, **own),
    )
    yield from both("clean --dry-run", lambda: ["clean", "--dry-run"], partial(nlgbench.clean, dry_run=True))
    yield from both(
        "submit",
        lambda: ["submit", new_outputs(), "--dataset", name],
        lambda **place: nlgbench.submit(new_outputs(), dataset=name, **place),
    )
    yield seconds([BENCH, "check", system]), f"`bench check {system}`"
    yield seconds([BENCH, "new", "surveyed", "--folder", folder / "new"]), "`bench new`"


if __name__ == "__main__":
    parts = {part.__name__: part for part in (systems, metrics, commands)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("dataset")
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    parser.add_argument("--items", type=int, default=15_000)
    given = parser.parse_args()
    with TemporaryDirectory() as scratch:
        copy = Workspace(Path(scratch, "runs"))
        copy.create()
        shutil.copytree(Workspace(given.workspace).dataset(given.dataset).folder, copy.folder_of(given.dataset))
        waits = [
            wait for part in given.parts or parts for wait in parts[part](copy.dataset(given.dataset), given.items)
        ]
    print("| Seconds | Work |\n|--:|---|")
    for time, work in sorted(waits, reverse=True):
        print(f"| {time:,.2f} | {work} |")
    print(f"\nOn {hardware()}.")
