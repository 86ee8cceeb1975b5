import inspect
import logging
import re
from dataclasses import replace
from pathlib import Path

import pytest

import nlgbench
from nlgbench import BenchError, CountMetric, Progress
from nlgbench.boards.published import load_metrics, load_tasks
from nlgbench.datasets.prepare import prepare_demo
from nlgbench.datasets.writer import make_dataset
from nlgbench.formats.display import Display
from nlgbench.workspace.folder import Workspace
from nlgbench_leaderboard import publish, read, report, verify
from nlgbench_leaderboard.plots import scores


@pytest.mark.parametrize("kind", [kind for kind in load_metrics().values() if issubclass(kind, CountMetric)])
def test_a_built_in_metric_scores_counts_with_nothing_but_its_class(kind):
    for name in re.findall(r"self\.(\w+)", inspect.getsource(kind.score)):
        assert isinstance(getattr(kind, name), int | float | str | tuple)


def test_a_review_board_keeps_its_remarks_and_sentiment_plot_without_the_dataset(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(scores, "intervals", lambda board: [])  # the slowest plot
    dataset = prepare_demo(Workspace("runs"), load_tasks()["reviews"], Display(True), tiny=True)
    texts = [example.references[0] for example in dataset.examples("test")]
    (tmp_path / "mine.txt").write_text("\n".join(texts))
    boards = nlgbench.submit("mine.txt", workspace="runs", quiet=True)
    written = {path: path.read_bytes() for path in publish("site", workspace="runs", outputs=True)}
    assert b">mine<" in next(content for path, content in written.items() if path.name == "sentiment.svg")
    for ours, theirs in zip(read("site")[0].boards, boards, strict=True):
        assert (ours.systems, ours.pairs, ours.notes[:-1]) == (theirs.systems, theirs.pairs, theirs.notes)
    assert verify("site", workspace="runs").verified == ["demo-reviews/human", "demo-reviews/mine"]
    assert all(path.read_bytes() == written[path] for path in publish("site", workspace="nobody"))


def test_a_board_from_a_local_table_warns_until_its_front_page_can_say_where_the_data_is_from(
    tmp_path, monkeypatch, caplog
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(report, "draw", lambda results, sentiment=None: [])
    monkeypatch.setattr(logging.getLogger("nlgbench"), "propagate", True)
    Path("all.csv").write_text("input,reference\n" + "".join(f"in {n},out {n}\n" for n in range(20)))
    Path("mine.txt").write_text("out\nout\n")
    nlgbench.prepare("pairs", name="shop", train="all.csv", metrics="bleu", quiet=True)
    nlgbench.submit("mine.txt", quiet=True)
    publish("site")
    assert "cannot say where the data of shop comes from" in caplog.text
    caplog.clear()
    Path("bench.toml").write_text('[credits]\nshop = "From our till."')
    publish("site")
    assert "cannot say" not in caplog.text
    assert "cannot download it: it was prepared from all.csv. From our till." in Path("site/README.md").read_text()


def test_verifying_without_the_data_gives_the_command_that_downloads_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(report, "draw", lambda results, sentiment=None: [])
    task = load_tasks()["e2e"]
    prepared = replace(
        task.demo(tmp_path, Progress(), tiny=True), credit=task.official_credit, choices={"metrics": ["bleu"]}
    )
    make_dataset(Workspace("runs"), "e2e", task, lambda *_: prepared, Display(True), "bench prepare e2e --from copy")
    Path("mine.txt").write_text("A pub.\n" * len(prepared.splits["test"]))
    nlgbench.submit("mine.txt", quiet=True)
    publish("site", quiet=True)
    with pytest.raises(BenchError, match=r"Prepare it first:\nbench prepare e2e --name e2e$"):
        verify("site", workspace="nobody")
