import csv
import io
import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

import nlgbench
from nlgbench import BenchError
from nlgbench_leaderboard.human import ranking
from nlgbench_leaderboard.human.evaluation import Design, Reading, rank_files


def rate(lab, design=None, name=None, rater="ann"):
    evaluation = lab.evaluation
    return evaluation.import_files([lab.filled(evaluation.study(name, design), rater)])


@pytest.mark.parametrize("scale", ["likert", "magnitude"])
def test_an_exported_sheet_is_blind_shuffled_and_holds_no_formula(lab, scale):
    sheet = lab.evaluation.export(lab.evaluation.study(design=Design(scale)))
    assert not any(name in sheet for name, _ in lab.STARS)
    first = [row.get("text") or row["text1"] for row in csv.DictReader(io.StringIO(sheet))]
    assert all(text.startswith("'=") for text in first)
    stars = [text.count("*") for text in first]
    assert set(stars) == {1, 4, 6} and stars != stars[:3] * (len(stars) // 3) and stars != sorted(stars, reverse=True)


def test_likert_ratings_come_back_to_their_systems_and_join_the_board(lab):
    assert rate(lab) == rate(lab, rater="bob") == (72, 72)
    informativeness, naturalness, correlations = lab.board().tables
    assert lab.means() == dict(lab.STARS)
    assert [row[2:4] for row in naturalness.rows] == [["1", 1], ["2", 2], ["3", 3]]
    assert "ordinal): 1.00" in informativeness.note
    assert correlations.rows == [["stars", None, 1.0, None, 1.0]]  # three systems are too few


def test_magnitudes_of_more_than_five_systems_are_spread_over_screens(lab):
    for stars in (2, 3, 5):
        lab.submit(f"new{stars}", stars)
    rate(lab, Design("magnitude"))
    assert {len(screen.texts) for screen in lab.evaluation.study().screens} == {3}
    assert all(rating.value == rating.text.count("*") for rating in lab.stored()) and len(lab.stored()) == 72
    assert lab.board().tables[-1].rows[0][1] > 0.9


def test_a_text_that_two_systems_wrote_is_rated_once_for_both(lab):
    lab.submit("copycat", 6)
    rate(lab)
    assert len(lab.evaluation.study().screens) == 36
    assert lab.means()["copycat"] == 6


def test_importing_twice_counts_once(lab):
    assert [rate(lab), rate(lab)] == [(72, 72), (72, 0)]
    assert len(lab.stored()) == 72


def test_mechanical_turks_column_names_are_understood(lab):
    path = lab.filled(lab.evaluation.study())
    header = "Input.screen,Input.input,Input.text,WorkerId,Answer.naturalness,Answer.informativeness"
    path.write_text(header + "\n" + path.read_text().partition("\n")[2])
    assert lab.evaluation.import_files([path]) == (72, 72)


@pytest.mark.parametrize(
    ("last", "message"), [("{id},,,ann,7,1", "line 38: the rating 7"), ("s123,,,ann,1,1", 'the screen "s123"')]
)
def test_a_faulty_row_stores_nothing(lab, last, message):
    study = lab.evaluation.study()
    path = lab.filled(study)
    path.write_text(path.read_text() + last.format(id=study.screens[0].id))
    with pytest.raises(BenchError, match=message):
        lab.evaluation.import_files([path])
    assert lab.stored() == []


def test_ratings_of_an_output_that_changed_leave_the_board_and_return_with_it(lab):
    rate(lab)
    lab.submit("buffalo", 4, lambda n: f"=<img src=x onerror=alert({n or 'other'})>")
    assert lab.means() == {"aardvark": 6, "caribou": 1}
    assert any("other outputs than were rated: buffalo" in note for note in lab.board().notes)
    lab.submit("buffalo", 4)
    assert lab.means() == dict(lab.STARS)


def test_other_spacing_is_no_change(lab):
    rate(lab)
    lab.submit("buffalo", 4, lambda n: f"=<img   src=x onerror=alert({n})> ")
    assert lab.means() == dict(lab.STARS)


def test_a_new_study_rates_the_changed_system_afresh(lab):
    rate(lab)
    lab.submit("buffalo", 2)
    rate(lab, name="second")
    assert lab.means() == {"aardvark": 6, "buffalo": 2, "caribou": 1}


def test_showing_a_board_ranks_nothing_again(lab, monkeypatch):
    rate(lab)
    lab.board()
    monkeypatch.delattr(ranking, "rank_systems")
    assert lab.means() == dict(lab.STARS)


def test_exported_ratings_rank_alone_and_import_without_doubling(lab):
    rate(lab, Design("magnitude"))
    Path("all.csv").write_text(lab.evaluation.export_ratings())
    assert rank_files(["all.csv"])[0].table().rows == lab.board().tables[0].rows
    assert lab.evaluation.import_files(["all.csv"]) == (36, 0)


def test_outside_ratings_count_only_for_the_text_that_they_name(lab):
    Path("o.csv").write_text(
        "item,system,rater,quality,text\ntest0,caribou,x,2,=<img  src=x onerror=alert(0)> *\n"
        "test0,buffalo,x,5,an older text\ntest0,zebra,x,5,not submitted\n"
    )
    lab.evaluation.import_files(["o.csv"])
    assert lab.means() == {"caribou": 2}


@pytest.mark.parametrize(
    ("row", "message"),
    [("dev0,buffalo", "no id in test"), ("test0,buffalo+", "--without"), ("test0,bufalo", 'mean "buffalo"')],
)
def test_outside_ratings_of_an_unknown_item_or_system_are_refused(lab, row, message):
    Path("o.csv").write_text(f"item,system,rater,quality\n{row},x,2\n")
    with pytest.raises(BenchError, match=message):
        lab.evaluation.import_files(["o.csv"])


def test_a_study_keeps_its_design(lab):
    study = lab.evaluation.study(design=Design(items=4, systems=["caribou", "buffalo"], criteria=["Wit=Is it witty?"]))
    assert (len(study.screens), study.criteria) == (8, {"wit": "Is it witty?"})
    assert lab.evaluation.study() == lab.evaluation.study(design=Design(items=4)) == study
    with pytest.raises(BenchError, match="--study NAME"):
        lab.evaluation.study(design=Design(items=5))


def test_damaged_ratings_do_not_take_the_board_down(lab, capsys):
    rate(lab)
    lab.evaluation.store.path.write_text("not a database, but long enough to be taken for one")
    assert lab.board().tables == []
    assert "cannot be used" in capsys.readouterr().err


def test_the_commands_go_from_a_sheet_to_ranks(lab):
    def bench(*words):
        return lab.bench(*words).stdout

    assert (
        bench("export", "--items", "2", "--criterion", "naturalness").splitlines()[0] == "screen,text,rater,naturalness"
    )
    bench("import", str(lab.filled(lab.evaluation.study(), rater="")), "--rater", "Ann")
    assert "Human ratings of naturalness" in Path("runs/LEADERBOARD.md").read_text()
    table, _ = json.loads(bench("rank", "--format", "json"))["tables"]
    assert [(row[0], row[4]) for row in table["rows"]] == list(lab.STARS)
    assert "buffalo,Mean,4" in bench("rank", "--format", "csv")


def test_rows_without_a_rater_all_count_and_overwrite_nothing(lab):
    Path("a.csv").write_text("item,system,quality\ntest0,buffalo,6\ntest0,buffalo,1\n")
    Path("b.csv").write_text("item,system,quality\ntest0,buffalo,2\n")
    assert [lab.evaluation.import_files(["a.csv"], Reading(rater="crowd")) for _ in range(2)] == [(2, 2), (2, 0)]
    with pytest.raises(BenchError, match="another --rater"):
        lab.evaluation.import_files(["b.csv"], Reading(rater="crowd"))
    assert lab.means() == {"buffalo": 3.5}


def test_webnlgs_files_join_the_systems_that_they_are_named_after(lab, monkeypatch):
    Path("task.py").write_text(
        Path("task.py").read_text().replace('f"{name}{n}"', 'f"{name}{n}".replace("test", "Id")')
    )
    monkeypatch.setenv("BENCH_WORKSPACE", "other")
    nlgbench.prepare("toy", quiet=True)
    lab.submit("big-cat", 1)
    answers = {
        "3": {"w1": {"DataCoverage": 0, "feedback": "poor"}, "w2": {"DataCoverage": "50", "Fluency": None}},
        "4": {},
    }
    for name in ("Big-Cat", "reference"):
        Path(f"{name}.json").write_text(json.dumps(answers))
    files = ["Big-Cat.json", "reference.json"]
    with pytest.raises(BenchError, match="--without reference"):
        lab.evaluation.import_files(files)
    lab.evaluation.import_files(files, without=["reference"])
    assert (lab.means(), lab.board().tables[0].title) == ({"big-cat": 25}, "Human ratings of coverage (0 to 100)")


def test_what_the_released_version_stored_opens_whole(lab):
    (path := lab.evaluation.store.path).parent.mkdir(parents=True)
    with closing(sqlite3.connect(path)) as database:
        database.executescript(Path(__file__).with_name("released_store.sql").read_text())
    assert len(lab.stored()) == 9 and lab.means() == dict(lab.STARS)
    pilot = lab.evaluation.study(design=Design("magnitude", criteria=["quality"]))
    with lab.evaluation.server(pilot) as server:
        assert server.url.endswith("/JLpJvlJ4LYfmeNAi/") and server.respond({"rater": "Bob"})["done"] == 2
        assert server.respond({"rater": "cy"})["screen"]["input"][0][0] == "topic"
    Path("sheet.csv").write_text("screen,rater,quality1,quality2,quality3\nsda53d845f222,cy,1,6,4\n")
    assert lab.evaluation.import_files(["sheet.csv"]) == (3, 3)
    assert all(rating.value == rating.text.count("*") for rating in lab.stored())


def test_the_plugin_and_an_unrated_board_load_no_numpy():
    code = "import sys, nlgbench_leaderboard.human.plugin, nlgbench_leaderboard.human.board_tables\n"
    subprocess.run([sys.executable, "-c", code + "assert 'numpy' not in sys.modules"], check=True)
