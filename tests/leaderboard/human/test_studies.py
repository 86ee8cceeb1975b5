"""Several studies and raters in one dataset."""

import json
from pathlib import Path

import pytest

from nlgbench import BenchError
from nlgbench_leaderboard.human.evaluation import Design, Selection
from nlgbench_leaderboard.human.server import RatingServer


@pytest.fixture
def rated(lab):
    """Ann has finished a study, and "me" has tried one screen of a second, on a new system."""
    evaluation = lab.evaluation
    evaluation.import_files([lab.filled(evaluation.study("first", Design(criteria=["quality"])))])
    lab.submit("dingo", 5)
    second = lab.evaluation.study("second", Design(systems=["dingo"], criteria=["quality"], items=1))
    lab.evaluation.import_files([lab.filled(second, "Me")])
    return lab


@pytest.fixture
def serve(lab, monkeypatch):
    """Run the command up to where it would wait. Gives the address, and what it says."""
    monkeypatch.setattr(RatingServer, "serve_forever", lambda self: None)

    def serve(*words):
        result = lab.bench("serve", *words)
        return result.stdout, result.stderr

    return serve


def ranks(table):
    return {row[0]: row[2] for row in table.rows}


def test_one_screen_of_a_second_study_leaves_the_ranks_standing(rated):
    assert ranks(rated.board().tables[0]) == {"aardvark": "1", "buffalo": "2", "caribou": "3", "dingo": None}


def test_one_study_can_be_ranked_and_exported(rated):
    table, correlations = json.loads(rated.bench("rank", "--study", "second", "--format", "json").stdout)["tables"]
    assert [row[0] for row in table["rows"]] == ["dingo"] and "Metrics" in correlations["title"]
    assert len(rated.bench("export", "--ratings", "--study", "second").stdout.splitlines()) == 2
    with pytest.raises(BenchError, match='mean "second"'):
        rated.evaluation.rank(Selection("secnd"))
    with pytest.raises(BenchError, match='mean "second"'):
        rated.evaluation.export_ratings(study="secnd")


def test_a_trial_rater_is_left_out_once_or_until_counted_again(rated):
    assert "dingo" not in ranks(rated.evaluation.rank(Selection(without_raters=["ME"]))[0])
    assert "dingo" in rated.means()
    rated.bench("exclude", "Me")
    assert "dingo" not in rated.means() and "dingo" not in rated.evaluation.export_ratings()
    assert "excluded: 1" in Path("runs/LEADERBOARD.md").read_text()
    assert json.loads(rated.bench("studies", "--format", "json").stdout)["tables"][0]["rows"] == [
        ["first", "test", "likert", 36, "ann", 36, ""],
        ["second", "test", "likert", 1, "me", 1, "excluded"],
    ]
    rated.evaluation.exclude(["me"], undo=True)
    assert "dingo" in rated.means()
    with pytest.raises(BenchError, match='no rater "you"'):
        rated.evaluation.exclude(["you"])


def test_serving_again_gives_the_same_address_or_says_that_the_study_is_new(serve):
    address, _ = serve("--study", "pilot", "--scale", "magnitude", "--port", 0)
    for words in ([], ["--scale", "magnitude"], ["--study", "pilot"]):
        again, said = serve(*words)
        assert again == address and 'Going on with the study "pilot"' in said
    other, said = serve("--study", "pilto", "--port", 0)
    assert other != address and 'NEW study, "pilto"' in said and '--study: "pilot"' in said


def test_a_study_is_not_guessed_among_several(rated):
    with pytest.raises(BenchError, match="--study: first, second"):
        rated.evaluation.study()
    assert rated.evaluation.study(design=Design(items=1)).name == "second"


def test_a_busy_port_is_explained_and_begins_no_study(lab, serve):
    evaluation = lab.evaluation
    with evaluation.server(evaluation.study("first")) as running:
        with pytest.raises(BenchError, match="running already"):
            evaluation.server(evaluation.choose("second"), running.server_port)
        assert "its raters need the new address" in serve("--port", 0)[1]
    assert list(evaluation.store.studies()) == ["first"]
