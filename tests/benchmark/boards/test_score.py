import csv
import json
import random
import subprocess
import sys
from pathlib import Path

import pytest
import sacrebleu
import typer
from typer.testing import CliRunner

import nlgbench
from nlgbench import BenchError
from nlgbench.boards.score import score
from nlgbench.cli.datasets import export
from nlgbench.cli.score import score as command
from nlgbench.tables.texts.arguments import system_names

chance = random.Random(0)
WORDS = "the a pub cafe is near by river cheap good food serves".split()  # noqa: SIM905
REFERENCES = [[" ".join(chance.choices(WORDS, k=9)) for _ in range(2)] for _ in range(30)]
GOOD = [" ".join([*first.split()[:7], "zz", "yy"]) for first, _ in REFERENCES]
POOR = [" ".join([*first.split()[:4], *chance.choices(WORDS, k=5)]) for first, _ in REFERENCES]

PLUGIN = """
from nlgbench import MeanMetric, Task, hookimpl

class Letters(MeanMetric):
    name = "letters"
    def item(self, output, input, references):
        return len(output)

class Shops(Task):
    name, metrics, primary, baseline, clusters, tokenised = "shops", ["bleu"], "bleu", "poor", "shops", True
    def normalise(self, text):
        return text.replace("zz yy", "").strip()
    def cluster(self, input):
        return input.fields["shop"]

@hookimpl
def metrics():
    return [Letters]

@hookimpl
def tasks():
    return [Shops()]
"""


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("good.txt").write_text("\n".join(GOOD))
    Path("poor.txt").write_text("\n".join(POOR))
    Path("refs.txt").write_text("\n\n".join(map("\n".join, REFERENCES)))
    Path("mine.py").write_text(PLUGIN)


def bleu(outputs):
    return sacrebleu.corpus_bleu(outputs, list(zip(*REFERENCES, strict=True)), lowercase=True).score


def bench_score(arguments):
    app = typer.Typer()
    app.command()(command)
    return CliRunner().invoke(app, arguments.split(), catch_exceptions=False).stdout


@pytest.mark.parametrize(
    ("outputs", "name"),
    [(GOOD, "output"), ("good.txt", "good"), (["good.txt"], "good"), (Path("good.txt"), "good"), ({"a": GOOD}, "a")],
)
@pytest.mark.parametrize("references", [REFERENCES, "refs.txt"])
def test_files_and_lists_give_sacrebleus_score(outputs, name, references):
    assert score(outputs, references, metrics="bleu").systems[name]["bleu"].score == pytest.approx(bleu(GOOD))


def test_an_empty_output_is_scored():
    outputs = ["", *GOOD[1:]]
    board = score(outputs, REFERENCES, metrics="bleu")
    assert (board.items, board.systems["output"]["bleu"].score) == (30, pytest.approx(bleu(outputs)))


def test_a_better_system_is_marked_against_a_baseline_given_by_its_file():
    board = score(["poor.txt", "good.txt"], "refs.txt", metrics=["BLEU"], baseline="./poor.txt")
    assert (board.baseline, board.systems["good"]["bleu"].beats_baseline) == ("poor", True)


def test_the_same_file_twice_is_two_systems_with_p_one():
    (pair,) = score(["good.txt", "good.txt"], "refs.txt", metrics="bleu").pairs
    assert (pair.a, pair.b, pair.p) == ("good", "good-2", 1)


@pytest.mark.parametrize(
    ("paths", "names"),
    [
        (["a/out.txt", "b/out.txt", "b/v1.2.tsv.gz"], ["a/out", "b/out", "v1.2"]),
        (["a/x/out.txt", "b/x/out.txt"], ["a/x/out", "b/x/out"]),
        (["out.txt", "out.tsv"], ["out.txt", "out.tsv"]),
    ],
)
def test_files_with_the_same_stem_get_distinct_names(paths, names):
    assert system_names([Path(path) for path in paths]) == names


def test_files_under_one_name_are_seeds_whose_scores_are_averaged():
    printed = bench_score("mine=good.txt mine=poor.txt poor.txt --refs refs.txt --metrics bleu --format json")
    systems = json.loads(printed)["boards"][0]["systems"]
    assert systems["mine"]["bleu"]["score"] == pytest.approx((bleu(GOOD) + bleu(POOR)) / 2)
    assert systems["poor"]["bleu"]["score"] == pytest.approx(bleu(POOR))


def test_a_task_brings_its_normalising_clusters_and_baseline_and_a_plugins_metric_is_compared():
    records = [{"id": str(n), "fields": {"shop": f"s{n // 2}"}, "references": r} for n, r in enumerate(REFERENCES)]
    Path("refs.jsonl").write_text("\n".join(map(json.dumps, records)))
    board = score(["good.txt", "poor.txt"], "refs.jsonl", task="shops", plugins=["mine.py"])
    assert (board.clusters, board.cluster_name, board.baseline) == (15, "shops", "poor")
    assert board.systems["good"]["letters"].score == pytest.approx(sum(len(text) - 6 for text in GOOD) / 30)
    assert {pair.metric for pair in board.pairs} == {"bleu", "letters"}


def test_references_that_lack_a_tasks_clusters_are_scored_with_a_warning():
    board = score("good.txt", "refs.txt", task="shops", plugins=["mine.py"])
    assert board.clusters == 30
    assert "do not say which shops" in board.notes[-1]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ({"metrics": "blue"}, 'Did you mean "bleu"'),
        ({"metrics": " , "}, "no metric is named"),
        ({"metrics": "slot_error"}, "needs each item's meaning representation"),
        ({"task": "e2"}, 'Did you mean "e2e"'),
        ({"baseline": "god"}, 'there is no system "god"'),
        ({"outputs": "absent.txt"}, "absent.txt does not exist"),
        ({"outputs": ["good.txt", "absent.txt"]}, "absent.txt does not exist"),
        ({"outputs": [None, *GOOD[1:]]}, "number 1 of the outputs"),
        ({"outputs": {}}, "no outputs"),
        ({"references": list(zip(*REFERENCES, strict=True))}, "has 30 outputs, but there are references for 2 items"),
        ({"references": [[""], *REFERENCES[1:]]}, "item 1 has no reference"),
    ],
)
def test_a_mistake_is_named(arguments, said):
    with pytest.raises(BenchError) as error:
        score(**{"outputs": GOOD, "references": REFERENCES, **arguments})
    assert said in str(error.value)


def test_scoring_exported_references_equals_the_board_of_each_task(capsys):
    nlgbench.run(["constant", "template"], workspace="runs")
    every = nlgbench.leaderboard(workspace="runs")
    assert {results.task for results in every} == {"e2e", "reviews"}
    for results in every:
        capsys.readouterr()
        export(results.dataset, "test", workspace=Path("runs"))
        Path("refs.jsonl").write_text(capsys.readouterr().out, "utf-8")
        board, name = results.boards[0], {"e2e": "template", "reviews": "nearest"}[results.task]
        alone = score(results.items("test").outputs[name], "refs.jsonl", task=results.task)
        assert (alone.clusters, alone.primary) == (board.clusters, board.primary)
        for metric, cell in alone.systems["output"].items():
            expected = board.systems[name][metric]
            assert (cell.score, cell.low, cell.high) == pytest.approx((expected.score, expected.low, expected.high))


def test_scoring_imports_no_torch_and_writes_no_workspace():
    before = set(Path().iterdir())
    code = "import sys, nlgbench; nlgbench.score('good.txt', 'refs.txt', metrics='bleu'); print('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "False\n"
    assert set(Path().iterdir()) == before


def test_every_challenge_file_read_as_it_is_gets_the_official_scores(reference):
    data = reference / "data/e2e"
    systems = score(sorted((data / "outputs").rglob("*.tsv")), data / "testset_w_refs.csv", resamples=20).systems
    systems |= score(data / "outputs/extra/tgen_devset.txt", data / "devset.csv", resamples=20).systems
    scales = {"BLEU": 100, "NIST": 1, "METEOR": 100, "ROUGE_L": 100, "CIDEr": 1}
    with (reference / "golden/e2e/scores.tsv").open() as file:
        official = {(row["system"], m): float(row[m]) for row in csv.DictReader(file, delimiter="\t") for m in scales}
    ours = {(name, m): cells[m.lower()].score / scales[m] for name, cells in systems.items() for m in scales}
    assert len(ours) == 130
    assert ours == pytest.approx(official, abs=1e-8)
