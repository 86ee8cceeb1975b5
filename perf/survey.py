"""Every wait on one dataset of a workspace that has been run, worst first. It works on a copy.

    python perf/survey.py WORKSPACE DATASET                      systems, metrics and commands
    python perf/survey.py WORKSPACE DATASET metrics --items 1000
    python perf/survey.py WORKSPACE DATASET commands --times 10  needs no run, only the prepared dataset

Training times are those that the runs recorded. Generating and each metric are timed on --items training inputs, which
are repeated under new ids where there are too few. Each command runs once from the shell, and once from
Python in a process that has submitted a file. The learned metrics are timed by learned.py.
"""

import argparse
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import fields, replace
from functools import partial
from itertools import count, cycle, islice, product
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
from timing import Contender, hardware, race

import nlgbench
from nlgbench import CostlyMetric, Example, Inapplicable, Input, Prepared, Progress, TestSet
from nlgbench.api.metric import LikelihoodMetric
from nlgbench.datasets.writer import make_dataset
from nlgbench.discovery.catalogue import Choice
from nlgbench.discovery.registry import load_metrics, load_tasks
from nlgbench.formats.display import Display
from nlgbench.metrics.measure import measure, metric_names
from nlgbench.runs.bench import Bench, Where
from nlgbench.runs.generate import texts_for
from nlgbench.runs.plan import Plan
from nlgbench.workspace.dataset import Dataset, example_record
from nlgbench.workspace.folder import Workspace
from nlgbench.workspace.histories import shown_entries
from nlgbench_leaderboard import publish, verify
from nlgbench_leaderboard.human.evaluation import Evaluation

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


def both(dataset: Dataset, work: str, words: Callable[[], list], call: Callable[..., object]) -> Waits:
    yield seconds([BENCH, "--workspace", dataset.workspace, *words()]), f"`bench {work}`"
    yield seconds(partial(call, workspace=dataset.workspace)), f"`bench {work}`, from Python"


def authoring(dataset: Dataset, items: int) -> Waits:
    name, first = dataset.name, dataset.inputs("test")[0]
    system = next(row.name for row in shown_entries(dataset) if row.source and row.role == "system")
    option = fields(dataset.task_among(load_tasks()).input_options)[0].name
    value = first.fields["description"] if option == "description" else first.text
    words = ["generate", system, "--dataset", name, f"--{option}", value]
    call = partial(nlgbench.generate, system, dataset=name, **{option: value})
    yield from both(dataset, f"generate {system}", lambda: words, call)
    yield seconds([BENCH, "check", system]), f"`bench check {system}`"
    yield seconds([BENCH, "new", "surveyed", "--folder", dataset.workspace.parent / "new"]), "`bench new`"


def commands(dataset: Dataset, items: int) -> Waits:
    """All that needs no training. Each of the two calls has outputs, ratings and folders of its own."""
    folder, name, space, numbers = dataset.workspace.parent, dataset.name, dataset.workspace, count()
    timed, named = partial(both, dataset), ["--dataset", name]

    def outputs(inputs: Sequence[Input]) -> Path:
        path = folder / f"system-{(number := next(numbers))}.txt"
        texts = islice(cycle(each.references[0] for each in dataset.examples("train")), number, number + len(inputs))
        path.write_text("".join(f"{rotated(text, number)}\n" for text in texts))
        return path

    def table(name: str, rows: Iterable[dict]) -> Path:
        (folder / name).write_bytes(msgspec.json.Encoder().encode_lines(list(rows)))
        return folder / name

    def ratings(rater: str) -> Path:
        pairs = product(dataset.examples("test")[::10], ("system-0", "surveyed"))
        rows = (
            {"item": e.input.id, "system": s, "rater": rater, "quality": 1 + len(e.input.text + s) % 6}
            for e, s in pairs
        )
        return table(f"{rater}.jsonl", rows)

    tested, scored = dataset.inputs("test"), [example.input for example in dataset.examples("test")]
    first = partial(nlgbench.submit, outputs(tested), dataset=name, workspace=space, quiet=True)
    yield seconds(first), "The first `submit` from Python, which loads libraries, and may score `human`"
    yield from timed(
        "submit",
        lambda: ["submit", outputs(tested), *named, "--name", "surveyed"],
        lambda **place: nlgbench.submit(outputs(tested), dataset=name, name="surveyed", quiet=True, **place),
    )
    references = table("references.jsonl", map(example_record, dataset.examples("test")))
    yield from timed(
        "score",
        lambda: ["score", outputs(scored), "--refs", references, "--task", dataset.task],
        lambda **_: nlgbench.score(outputs(scored), references, task=dataset.task, quiet=True),
    )
    yield from timed("leaderboard", lambda: ["leaderboard", *named], partial(nlgbench.write_pages, dataset=name))
    yield from timed(
        "human import",
        lambda: ["human", "import", ratings("ann"), *named],
        lambda **place: (
            Evaluation(dataset=name, **place).import_files([ratings("bo")])
            and nlgbench.write_pages(dataset=name, **place)
        ),
    )
    yield from timed(
        "human rank", lambda: ["human", "rank", *named], lambda **place: Evaluation(dataset=name, **place).rank()
    )
    chosen = {"dataset": name, "systems": ["surveyed"], "outputs": True, "quiet": True}
    yield from timed(
        "publish --outputs",
        lambda: ["publish", folder / "site", *named, "--systems", "surveyed", "--outputs"],
        partial(publish, folder / "other-site", **chosen),
    )
    yield from timed("verify", lambda: ["verify", folder / "site"], partial(verify, folder / "other-site"))
    yield from timed("export", lambda: ["export", name, "train"], partial(nlgbench.export, name, "train"))
    yield from timed("list", lambda: ["list"], nlgbench.inventory)
    yield from timed(
        "restore", lambda: ["restore", "surveyed", *named], partial(nlgbench.restore, "surveyed", dataset=name)
    )
    yield from timed("clean", lambda: ["clean"], partial(nlgbench.clean, quiet=True))
    train = table(
        "pairs.jsonl", ({"input": e.input.text, "references": e.references} for e in dataset.examples("train"))
    )
    yield from timed(
        "prepare pairs",
        lambda: ["prepare", "pairs", "--train", train, "--name", "one"],
        partial(nlgbench.prepare, "pairs", train=train, name="other", quiet=True),
    )


def rotated(text: str, by: int) -> str:
    """The same words as a text that no cache has seen."""
    words = text.split()
    return " ".join(words[by % len(words) :] + words[: by % len(words)])


def enlarged(dataset: Dataset, space: Workspace, times: int) -> Dataset:
    """A dataset with no rows, in which each item has so many variants."""

    def variant(example: Example, number: int) -> Example:
        input = replace(example.input, id=f"{example.input.id}-{number}", text=f"{example.input.text} {number}")
        return Example(input, tuple(rotated(text, number) for text in example.references))

    def make(files: Path, progress: Progress) -> Prepared:
        if (dataset.version / "files").exists():
            shutil.copytree(dataset.version / "files", files, dirs_exist_ok=True)
        splits = {s: [variant(e, n) for n in range(times) for e in dataset.examples(s)] for s in dataset.sizes}
        return Prepared(splits, choices=dataset.choices)

    return make_dataset(space, dataset.name, load_tasks()[dataset.task], make, Display(True))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (systems, metrics, authoring, commands)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("dataset")
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    parser.add_argument("--items", type=int, default=15_000)
    parser.add_argument("--times", type=int, default=1, help="so many times the items, for metrics and commands")
    given = parser.parse_args()
    with TemporaryDirectory() as scratch:
        copy, original = Workspace(Path(scratch, "runs")), Workspace(given.workspace).dataset(given.dataset)
        if given.times > 1:
            enlarged(original, copy, given.times)
        else:
            shutil.copytree(original.folder, copy.root / "datasets" / original.name)
            shutil.copy(given.workspace / "workspace.json", copy.root)
        waits = []
        for part in given.parts or parts:
            for wait in parts[part](copy.dataset(given.dataset), given.items):
                print(f"{wait[0]:.2f} s: {wait[1]}", file=sys.stderr)
                waits.append(wait)
    print("| Seconds | Work |\n|--:|---|")
    for time, work in sorted(waits, reverse=True):
        print(f"| {time:,.2f} | {work} |")
    print(f"\nOn {hardware()}.")
