import csv

import pytest

from nlgbench import BenchError
from nlgbench_leaderboard.human.evaluation import Reading, rank_files

LONG = "item,system,rater,naturalness\ni1,a,ann,6\ni1,b,ann,2\ni2,a,ann,5\ni2,b,ann,3\n"


@pytest.fixture
def means(tmp_path):
    def means(text, **reading):
        (tmp_path / "r.csv").write_text(text, encoding="utf-8")
        found = rank_files([tmp_path / "r.csv"], Reading(**reading))
        return {(each.criterion, s.system): round(s.mean, 6) for each in found for s in each.systems}

    return means


@pytest.mark.parametrize(
    "text",
    [
        LONG,
        LONG.replace("i2,a", "i2,A.").replace("i2,b", "i2,ｂ"),
        "Our study\n\nItem;Model;Worker ID;Naturalness\n"
        "i1;a;Ann;6,0\ni1;b;ann ;2\n;;;\ni2;a;ann;5\ni2;b;ann;3\ni3;b;ann;\n",
        "item,system,rater,criterion,score\ni1,a,x,Naturalness,6\ni1,b,x,naturalness,2\ni2,a,x,naturalness,5\n"
        "i2,b,x,naturalness,1\ni2,b,x,naturalness,3\n",
    ],
)
def test_a_row_for_each_rating_reads_alike_however_it_is_saved(means, text):
    assert means(text) == {("naturalness", "a"): 5.5, ("naturalness", "b"): 2.5}


def test_numbered_columns_are_magnitudes_side_by_side(means):
    text = "item,rater,mr,sys1,sys2,sys3,natur1,natur2,natur3\n1,7,x,a,b,,400,100,\n2,7,y,b,a,,1,4,\n"
    assert means(text) == {("naturalness", "a"): 200, ("naturalness", "b"): 50}


def test_an_item_is_the_same_whatever_its_spacing_and_unicode_form(tmp_path):
    (tmp_path / "r.csv").write_text(
        "item,system,rater,quality\nCafé A,a,x,1\nCafe\u0301\xa0A,b,x,2\n", encoding="utf-8"
    )
    assert rank_files([tmp_path / "r.csv"])[0].items == 1


def test_a_criterion_and_a_rater_can_be_named(means):
    assert means("id,system,Wit\n1,a,4\n", criteria=["Wit"], rater="me") == {("wit", "a"): 4}


def test_every_row_without_a_rater_counts(means):
    rows = "".join(f"i,{system},{value}\n" for system, values in (("good", "661"), ("m", "116")) for value in values)
    found = means("item,system,quality\n" + rows, rater="crowd")
    assert found == pytest.approx({("quality", "good"): 13 / 3, ("quality", "m"): 8 / 3})


def test_rows_without_a_rater_count_across_files_but_a_file_counts_once(tmp_path):
    for value in (1, 4):
        (tmp_path / f"{value}.csv").write_text(f"item,system,quality\ni,a,{value}\n")
    (found,) = rank_files([tmp_path / f"{value}.csv" for value in (1, 4, 4)], Reading(rater="crowd"))
    assert found.systems[0].mean == 2.5


def test_a_named_raters_answer_is_not_replaced_in_silence(means, caplog):
    assert means(LONG + "i2,b,ann,4\n")["naturalness", "b"] == 3
    assert '"ann" rated an output of b more than once' in caplog.text


def test_ratings_from_0_to_100_weigh_each_output_once(means):
    text = "item,system,rater,fluency\n1,a,x,0\n1,a,y,20\n2,a,x,100\n"
    assert means(text, scale="direct") == {("fluency", "a"): 55}
    with pytest.raises(BenchError, match="line 4: the rating 101 is not from 0 to 100"):
        means(text.replace("100", "101"), scale="direct")


def test_webnlgs_ratings_give_the_published_means_and_z_scores(reference):
    folder = reference / "data/webnlg"
    names = {"DataCoverage": "coverage", "TextStructure": "structure"}
    with (folder / "published/human.tsv").open() as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if row["subset"] == "all"]
    found = {(r.criterion, s.system): s for r in rank_files(sorted(folder.glob("ratings/*"))) for s in r.systems}
    assert len(found) == len(rows) == 85
    for row in rows:
        own = found[names.get(row["criterion"], row["criterion"].lower()), row["system"]]
        # The published figures take the one output that nobody rated for a 0.
        assert own.mean * own.items / 178 == pytest.approx(float(row["mean"]), abs=0.00051)
        assert own.z * own.items / 178 == pytest.approx(float(row["mean_z"]), abs=0.00051)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (LONG.replace("ann,2", "ann,250"), r"line 3: the rating 250 .* --scale magnitude"),
        (LONG.replace("ann,2", "ann,good"), 'line 3: the naturalness "good" is not a number'),
        (LONG.replace("b,ann,2", "b,,2"), "line 3 has no rater"),
        (LONG.replace("i1,b", "i1,"), "line 3: a rating has no system"),
        (LONG.replace("naturalness", "wit"), "no column of ratings .* --criterion"),
        (LONG.replace("system", "who"), "no system column"),
        ("item,system,rater,quality\n", "holds no ratings"),
        ("mr,rater,sys1,sys2,quality1,quality2\nx,1,a,b,0,100\n", "line 2: the magnitude 0 is not a number above 0"),
        ("mr;rater;sys1;sys2;quality1;quality2\nx;1;a;b;1.200;50,5\n", 'line 2: the rating "1.200" could be thousands'),
        ("mr,rater,sys1,sys2,quality1,quality2\nx,1,a,a,50,100\n", 'line 2: the system "a" stands twice'),
    ],
)
def test_a_faulty_file_is_refused_with_its_place_and_cause(means, text, message):
    with pytest.raises(BenchError, match=message):
        means(text)
