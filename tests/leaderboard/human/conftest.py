"""A workspace with a toy task and three submitted systems."""

import csv
import io

import pytest
from typer.testing import CliRunner

import nlgbench
from nlgbench.cli.app import build_app
from nlgbench_leaderboard.human.evaluation import Evaluation

TASK = """
from nlgbench import Example, Input, MeanMetric, Prepared, Task, hookimpl

class Toy(Task):
    name, metrics, primary = "toy", ["stars"], "stars"

    def prepare(self, options, files, progress):
        def split(name):
            return [Example(Input(f"{name}{n}", f"<i>{name} {n}", {}), ("a",)) for n in range(12)]
        return Prepared({name: split(name) for name in ("train", "dev", "test")})

class Tokens(Toy):
    name, tokenised, criteria = "tokens", True, {"naturalness": "Could a customer have written it?"}

    def display(self, input):
        return [("Product", "A tub of ice cream. " * 30), ("Rating", "★★☆☆☆")]

class Stars(MeanMetric):
    name, tasks = "stars", ()

    def item(self, output, input, references):
        return output.count("*")

@hookimpl
def tasks():
    return [Toy(), Tokens()]

@hookimpl
def metrics():
    return [Stars]
"""


class Lab:
    """A text has as many stars as a rater will give it."""

    STARS = (("aardvark", 6), ("buffalo", 4), ("caribou", 1))

    def __init__(self, folder, task):
        self.folder = folder
        (folder / "task.py").write_text(TASK)
        (folder / "bench.toml").write_text('plugins = ["task.py"]')
        nlgbench.prepare(task, quiet=True)
        for name, stars in self.STARS:
            self.submit(name, stars)

    def submit(self, name, stars, write=lambda n: f"=<img src=x onerror=alert({n})>"):
        (self.folder / f"{name}.txt").write_text("".join(f"{write(n)} {'*' * stars}\n" for n in range(12)))
        nlgbench.submit(f"{name}.txt", name=name)

    @property
    def evaluation(self):
        return Evaluation()

    def filled(self, study, rater="ann", name="filled.csv"):
        """The study's sheet, as a rater who counts stars sends it back."""
        rows = list(csv.DictReader(io.StringIO(self.evaluation.export(study))))
        for row in rows:
            row["rater"] = rater
            for column in [column for column in row if column.startswith("text") and row[column]]:
                row.update({c + column.removeprefix("text"): row[column].count("*") for c in study.criteria})
        with (self.folder / name).open("w", newline="") as file:
            csv.writer(file).writerows([rows[0], *(row.values() for row in rows)])
        return self.folder / name

    def board(self):
        return nlgbench.leaderboard(quiet=True)[0].boards[0]

    def means(self, table=0):
        found = self.board().tables[table]
        return {row[0]: row[found.header.index("Mean")] for row in found.rows}

    def bench(self, *words):
        result = CliRunner().invoke(build_app(), ["human", *map(str, words)], catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result

    def stored(self):
        return self.evaluation.store.ratings("test")


@pytest.fixture
def lab(tmp_path, monkeypatch, request):
    """A test may name the other task, as an indirect parameter."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("BENCH_WORKSPACE", raising=False)
    return Lab(tmp_path, getattr(request, "param", "toy"))
