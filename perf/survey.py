"""Every wait on one dataset of a workspace that has been run, worst first. It works on a copy.

    python perf/survey.py WORKSPACE DATASET                      systems, metrics and commands
    python perf/survey.py WORKSPACE DATASET metrics --items 1000

Training times are those that the runs recorded. Generating and each metric are timed on --items training inputs, which
are repeated under new ids where there are too few. A Python call is timed after one that loads its libraries. The
learned metrics are timed by learned.py.
"""

import argparse
import shutil
import sys
from collections.abc import Callable, Iterator
from dataclasses import fields, replace
from functools import partial
from itertools import count, cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
from timing import Contender, hardware, race, run

import nlgbench
from nlgbench import CostlyMetric, Example, Inapplicable, Progress, TestSet
from nlgbench.api.metric import LikelihoodMetric
from nlgbench.discovery.catalogue import Choice
from nlgbench.discovery.registry import load_metrics, load_tasks
from nlgbench.metrics.measure import measure, metric_names
from nlgbench.runs.bench import Bench, Where
from nlgbench.runs.generate import texts_for
from nlgbench.runs.plan import Plan
from nlgbench.workspace.dataset import Dataset
from nlgbench.workspace.folder import Workspace
from nlgbench.workspace.histories import shown_entries
from nlgbench_leaderboard import publish

BENCH = Path(sys.executable).with_name("bench")
REFERENCES = 7
Waits = Iterator[tuple[float, str]]


def seconds(work: Contender) -> float:
    return race({"": work}, repeats=1)[0].seconds[0]


def many(dataset: Dataset, items: int) -> list[Example]:
    """Examples with one text more than they need as references, to stand in for an output."""
    train = dataset.examples("train")
    full = [example for example in train if len(example.references) > REFERENCES] or train
    made = []
    for number, example in enumerate(islice(cycle(full), items)):
        texts = islice(cycle(example.references), start := number // len(full), start + REFERENCES + 1)
        made.append(Example(replace(example.input, id=str(number)), tuple(texts)))
    return made


def systems(dataset: Dataset, items: int) -> Waits:
    inputs = [example.input for example in many(dataset, items)]
    rows = [row for row in shown_entries(dataset) if row.plugin == row.name]
    bench = Bench([row.name for row in rows], Where(workspace=dataset.workspace))
    for row in rows:
        if (record := dataset.model_record(row.runs[0].model)).trained:
            yield record.seconds, f"Train `{row.name}` ({record.hardware})"
        declaration = bench.catalogue.working(row.name)
        settings = {key: value for key, value in row.settings.items() if declaration.setting_called(key)}
        entry = msgspec.structs.replace(row, settings=settings, code=None)  # the code may have changed since
        job = bench.job(Plan(dataset, Choice(row.name, declaration), entry, None, (), samples=1), row.runs[0], {})
        work = partial(texts_for, job, {"many": inputs}, Progress())
        yield seconds(work), f"Generate {items:,} texts with `{row.name}`"


def metrics(dataset: Dataset, items: int) -> Waits:
    examples, task = many(dataset, items), dataset.task_among(load_tasks())

    def score(metric: type[nlgbench.Metric], some: list[Example]) -> None:
        inputs, references = [each.input for each in some], [each.references[1:] for each in some]
        files = dataset.version / "files"
        built = metric(TestSet(inputs, references, task.tokenised, files, task.case, task.tokeniser))
        measure(built, [[each.references[0] for each in some]])

    available = load_metrics()
    for name in metric_names(task, available):
        if issubclass(metric := available[name], CostlyMetric | LikelihoodMetric):
            continue
        try:
            score(metric, examples[:20])
        except Inapplicable:
            continue
        yield seconds(partial(score, metric, examples)), f"`{name}` of {items:,} texts with {REFERENCES} references"


def commands(dataset: Dataset, items: int) -> Waits:
    folder, name, tested = dataset.workspace.parent, dataset.name, dataset.inputs("test")
    system = next(row.name for row in shown_entries(dataset) if row.source and row.role == "system")
    option = fields(dataset.task_among(load_tasks()).input_options)[0].name
    own = {option: tested[0].fields["description"] if option == "description" else tested[0].text}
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
        shutil.copytree(given.workspace / "datasets" / given.dataset, Path(scratch, "runs", "datasets", given.dataset))
        shutil.copy(given.workspace / "workspace.json", Path(scratch, "runs"))
        copy = Workspace(Path(scratch, "runs"))
        waits = [
            wait for part in given.parts or parts for wait in parts[part](copy.dataset(given.dataset), given.items)
        ]
    print("| Seconds | Work |\n|--:|---|")
    for time, work in sorted(waits, reverse=True):
        print(f"| {time:,.2f} | {work} |")
    print(f"\nOn {hardware()}.")
