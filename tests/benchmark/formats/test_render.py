import csv
import io
import json
import re
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from made_boards import HOSTILE, board_of, counts, metric, shown_text

from nlgbench import BenchError, Table
from nlgbench.api.board import Absent, Entrant
from nlgbench.formats import FORMATS, board_from_dict, board_to_dict, render, render_table
from nlgbench.formats.layout import lead_grid
from nlgbench.formats.wording import duration, magnitude, p_value, verdict
from nlgbench.statistics import Measured, compare


def wide_board(names=("lstm-att", "lstm-conc", "product-id"), control="constant"):
    """Thirteen metrics, with a row that has no score on the last."""
    noise = np.random.default_rng(3).standard_normal
    directions = ["higher", "lower", "descriptive"]
    metrics = [metric(40, f"metric_{index}", direction=directions[index % 3]) for index in range(13)]

    def measure(level, metrics):
        return {each.name: counts(level + 100 * index + noise(40)) for index, each in enumerate(metrics)}

    rows = [
        Measured(Entrant(name, parameters=1_250_000, train_seconds=150), measure(-9 * i, metrics), measure(-9, metrics))
        for i, name in enumerate(names)
    ]
    rows.append(Measured(Entrant(control, "control"), measure(20, metrics[:-1])))
    board = compare(metrics, rows, list(map(str, range(40))), primary="metric_0", baseline=names[-1], dataset="books")
    board.absent = [Absent("broken", "failed", "out of memory", "logs/broken.log")]
    board.tables = [Table("Human ratings", ["System", "Mean"], [[names[0], 5.25], [control, None]])]
    return board


@pytest.fixture(scope="module")
def board():
    return wide_board()


@pytest.fixture(scope="module")
def hostile():
    return wide_board(HOSTILE[:-1], HOSTILE[-1])


@pytest.mark.parametrize("width", [80, 81, 100, 133, 200])
def test_the_terminal_table_fits_and_cuts_no_number(board, width, monkeypatch):
    monkeypatch.setenv("COLUMNS", str(width))
    lines = render([board], "table").splitlines()
    assert max(map(len, lines)) <= width
    for name, row in board.systems.items():
        own = " ".join(line for line in lines if line.startswith(f"{name}  "))
        for cell in row.values():
            assert (f" {cell.score:.2f} ±{cell.high - cell.score:.2f}" if cell.score else " –") in own


def test_the_terminal_shows_all_that_qualifies_a_board(board):
    text = " ".join(render([board], "table").split())
    assert text.index("lstm-att leads") < text.index("product-id 3") < text.index("controls") < text.index("constant")
    for part in (
        "metric_0 ↑",
        "metric_1 ↓",
        "*†",
        "1.25M 2.5 min",
        "40 items in 40 clusters, 2 references per item",
        "not the architectures",
        "broken (failed): out of memory. Log: logs/broken.log",
        "Swap test",
        "Human ratings",
        board.signature,
    ):
        assert part in text


def test_wide_letters_keep_the_columns_straight():
    assert render_table(Table("", ["Name", "N"], [["日本語", 1], ["abcdef", 22]]), "table").splitlines()[2:] == [
        "日本語   1",
        "abcdef  22",
    ]


def test_a_last_column_of_words_wraps_and_loses_none(monkeypatch):
    monkeypatch.setenv("COLUMNS", "60")
    words = [f"word{index}" for index in range(40)]
    lines = render_table(Table("", ["Name", "About"], [["a", " ".join(words)]]), "table").splitlines()
    assert max(map(len, lines)) <= 60 and " ".join(lines[2:]).split() == ["a", *words]


@pytest.mark.parametrize("format", FORMATS)
def test_a_synthetic_board_says_so(board, format):
    real, made = render([board], format), render([replace(board, synthetic=True)], format)
    if format == "csv":
        assert {row["synthetic"] for row in csv.DictReader(io.StringIO(made))} == {"True"}
    elif format == "json":
        assert json.loads(made)["boards"][0]["synthetic"] is True
    else:
        assert "books / test (synthetic)" in made and "synthetic" not in real


def test_json_is_strict_and_has_the_promised_shape(board):
    with_nan = replace(board, tables=[Table("", ["x"], [[float("nan")], [np.int64(3)]])])
    (found,) = json.loads(render([with_nan], "json"), parse_constant=pytest.fail)["boards"]
    assert (found["dataset"], found["test_set"], found["signature"]) == ("books", "test", board.signature)
    best = found["systems"]["lstm-att"]["metric_0"]
    assert best["low"] < best["score"] < best["high"] and best["rank"] == [1, 1]
    assert found["systems"]["constant"]["metric_12"]["score"] is None
    assert {"a", "b", "metric", "difference", "p", "p_holm"} <= found["pairs"][0].keys()
    assert found["tables"][0]["rows"] == [[None], [3]]


def test_a_file_name_that_is_not_utf_8_does_not_stop_json(board):
    assert json.loads(render([replace(board, dataset="caf\udce9.txt")], "json"))["boards"][0]["dataset"] == "caf?.txt"


def test_a_stored_board_comes_back_equal(hostile):
    assert board_from_dict(json.loads(json.dumps(board_to_dict(hostile)))) == hostile


def test_csv_has_full_precision_and_no_formula(hostile):
    rows = list(csv.DictReader(io.StringIO(render([hostile], "csv"))))
    names = {f"'{name}" if name[0] in "=+-@" else name: name for name in HOSTILE}
    assert len(rows) == 13 * len(HOSTILE)
    for row in rows:
        score = hostile.systems[names[row["system"]]][row["metric"]].score
        assert row["score"] == ("" if score is None else repr(score))


def test_csv_quotes_line_ends_and_leaves_negative_numbers():
    table = Table("", ["a"], [["one\rtwo"], ["-0.5"], [-2], ["-1+1"], [" =1"]])
    assert render_table(table, "csv") == "a\n\"one\rtwo\"\n-0.5\n-2\n'-1+1\n' =1"


def test_names_and_notes_stay_text_in_markdown(hostile):
    notes = [*HOSTILE, "# no heading", "1. no list", "---", "www.example.org https://example.org"]
    cells, tags = shown_text(render([replace(hostile, notes=notes)], "markdown"))
    assert all(cells.count(name) >= 2 for name in HOSTILE) and set(notes) <= set(cells)
    assert tags == {"h2", "p", "strong", "em", "ul", "li", "table", "thead", "tbody", "tr", "th", "td"}


@pytest.mark.parametrize("format", ["table", "markdown", "latex"])
def test_control_codes_and_line_ends_in_a_name_go_no_further(format):
    text = render_table(Table("t", ["Name"], [["a\x1b[2J\nb\u202ec"]]), format)
    assert not re.search("[\x1b\u202e]", text) and "2J b" in text


def test_latex_escapes_what_it_would_run():
    text = render_table(Table("5%", ["a_b"], [[r"\input{x} & $#~^"], ["[1]"]]), "latex")
    text = " ".join(text.split())
    assert r"a\_b \\" in text and r"\caption{5\%.}" in text and r"{[}1{]} \\" in text
    assert r"\textbackslash{}input\{x\} \& \$\#\textasciitilde{}\textasciicircum{} \\" in text


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="no pdflatex")
def test_latex_compiles_within_the_page(hostile, tmp_path):
    preamble = r"\documentclass[a4paper]{article}\setlength{\textwidth}{16cm}\usepackage{booktabs}\begin{document}"
    (tmp_path / "a.tex").write_text(f"{preamble}\n{render([hostile], 'latex')}\n\\end{{document}}", "utf-8")
    done = subprocess.run(["pdflatex", "-interaction=nonstopmode", "a.tex"], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0 and b"Overfull \\hbox" not in done.stdout, done.stdout.decode(errors="replace")


def test_a_tables_numbers_keep_the_decimals_that_they_were_given():
    table = Table("", ["n", "a", "b"], [[42061, 8.7, 1 / 3], [7, 100.0, 2e-7], [None, float("nan")]])
    rows = [line.split() for line in render_table(table, "table").splitlines()[2:]]
    assert rows == [["42,061", "8.7", "0.333"], ["7", "100.0", "2.0e-07"], ["–", "–"]]


@pytest.mark.parametrize("format", FORMATS)
def test_nothing_to_show_is_not_an_error(format):
    empty = compare([metric(3)], [], list("abc"), primary="mean")
    assert ("No ranked system" in render([empty], format)) == (format not in ("csv", "json"))
    assert "Name" in render_table(Table("", ["Name"], []), format)


def test_an_unknown_format_is_refused_with_the_nearest(board):
    with pytest.raises(BenchError, match='Did you mean "markdown"'):
        render([board], "markdwn")


WAVE = np.resize([1.0, -1.0], 40)


@pytest.mark.parametrize(
    ("systems", "clusters", "expected"),
    [
        ({"a": 5 + WAVE, "b": 2 - WAVE}, None, "the lead is real for these outputs: it is significantly better"),
        ({"a": 5 + WAVE, "b": 4.9 - WAVE, "c": WAVE}, None, "may be chance: it is not significantly better than b."),
        ({"a": 5 + WAVE, "b": 5 + WAVE, "c": WAVE}, None, "a and b lead on mean with 5.00, in a tie."),
        ({"a": 5 + WAVE, "b": WAVE}, np.arange(40) % 5, "too few items to tell"),
        ({"a": 5 + WAVE}, None, "a scores 5.00 on mean. There is no other system"),
    ],
)
def test_the_verdict_says_whether_the_lead_is_real(systems, clusters, expected):
    assert expected in verdict(board_of(systems, clusters))


def test_bold_goes_to_the_best_score_alone_and_disagreeing_seeds_are_flagged():
    board = board_of({"steady": [45 + WAVE] * 3, "erratic": np.array([[38], [45], [45.7]]) + WAVE, "poor": 20 - WAVE})
    assert board.systems["erratic"]["mean"].rank[0] == 1
    markdown, latex = render([board], "markdown"), render([board], "latex")
    assert re.findall(r"\*\*([\d.]+)\*\*", markdown) == re.findall(r"textbf\{(.*?)\}", latex) == ["45.00"]
    assert "The seeds disagree widely for erratic (mean from 38.00 to 45.70)." in markdown
    assert re.search(r"\| erratic .*‡", markdown) and re.search(r"erratic .*\\ddagger", latex)


def test_a_cut_interval_shows_its_longer_side_and_the_legend_says_so():
    board = board_of({"a": [100.0] * 29 + [40]}, attributes={"bounds": (0, 100)})
    text = render([board], "markdown")
    assert f"±{98 - board.systems['a']['mean'].low:.2f}" in text and "ends at the bounds" in text


@pytest.fixture(scope="module")
def test_sets():
    """Four test sets and dev. `late` has outputs for `test` alone."""
    metrics = [metric(40, "meteor", label="METEOR"), metric(40, "bleu"), metric(40, "gain", label="Gain", chance=0)]
    boards = []
    for place, test_set in enumerate(["test", "test-low", "test-medium", "test-high", "dev"]):
        levels = {"reader": 20 - place, "blind": 10 - place} | ({} if place else {"late": 5})
        rows = [
            Measured(Entrant(name), {each.name: counts(level + 100 * n + WAVE) for n, each in enumerate(metrics)})
            for name, level in levels.items()
        ]
        clusters = list(map(str, range(40)))
        boards.append(compare(metrics, rows, clusters, primary="meteor", dataset="books", test_set=test_set))
    return boards


def test_the_lead_table_has_the_primary_metric_on_each_test_set_and_the_metrics_with_a_chance(test_sets):
    grid = lead_grid(test_sets)
    assert grid.header == ["System", "Rank", "METEOR ↑", "METEOR low ↑", "METEOR medium ↑", "METEOR high ↑", "Gain ↑"]
    assert [[name, rank, *(cell.value for cell in cells)] for name, rank, *cells in grid.rows] == [
        ["reader", "1", 20, 19, 18, 17, 220],
        ["blind", "2", 10, 9, 8, 7, 210],
        ["late", "3", 5, None, None, None, 205],
    ]
    assert lead_grid([test_sets[0], test_sets[-1]]) is lead_grid(test_sets[1:]) is None


@pytest.mark.parametrize("format", ["table", "markdown", "latex"])
def test_each_dataset_starts_with_its_lead_table(test_sets, format):
    text = render([*test_sets, *(replace(board, dataset="films") for board in test_sets)], format)
    parts = ["books at a glance", "METEOR medium", "books / test", "books / dev", "films at a glance", "films / test"]
    assert sorted(parts, key=text.index) == parts
    assert text.index("With one seed") < text.index("books / test")


def test_a_board_gives_records_for_pandas_and_shows_in_a_notebook():
    board = board_of({"a": [5 + WAVE, 7 + WAVE], "b": -WAVE})
    board.entrants[0] = replace(board.entrants[0], seeds=(1, 3))
    scores = pd.DataFrame(board.scores()).set_index("system")
    assert scores.loc["a", ["score", "seed_1", "seed_3"]].tolist() == [6, 5, 7]
    assert pd.DataFrame(board.comparisons()).loc[0, ["a", "b", "difference"]].tolist() == ["a", "b", 6]
    pd.testing.assert_frame_equal(
        pd.read_csv(io.StringIO(render([board], "csv")), index_col="system")[["seed_3"]], scores[["seed_3"]]
    )
    assert json.loads(render([board], "json"))["boards"][0]["systems"]["a"]["mean"]["seed_scores"] == [5, 7]
    assert board._repr_markdown_() == render([board], "markdown")


def test_a_board_that_the_first_release_stored_still_opens():
    stored = json.loads("""{"dataset": "d", "test_set": "test", "signature": "", "items": 20, "clusters": 20,
        "cluster_name": "items", "references_per_item": 1, "primary": "bleu", "baseline": null, "pairs": [],
        "columns": [{"name": "bleu", "label": "BLEU", "direction": "higher", "decimals": 2, "signature": "",
            "chance": null}],
        "entrants": [{"name": "a", "role": "system", "seeds": [1], "submitted": false, "pretrained": false,
            "parameters": 10, "train_seconds": 2, "note": ""}],
        "systems": {"a": {"bleu": {"score": 5, "low": 4, "high": 6, "rank": [1, 1], "beats_baseline": false,
            "beats_all": false, "p_chance": null}}},
        "swap": [{"system": "a", "metric": "bleu", "drop": 2, "low": 1, "high": 3, "p": 0.001}],
        "notes": [], "synthetic": false, "absent": [], "tables": []}""")
    text = render([board_from_dict(stored)], "table")
    assert "5.00 ±1.00" in text and "2.00 ±1.00*" in text


def test_numbers_in_words():
    assert [magnitude(count) for count in (950, 999_999, 12_345_678)] == ["950", "1M", "12.3M"]
    assert [duration(seconds) for seconds in (0.52, 42.4, 600, 72_000)] == ["0.5 s", "42 s", "10.0 min", "20.0 h"]
    assert [p_value(p) for p in (1e-9, 0.0123, 0.0498, 1)] == ["p < 0.001", "p = 0.012", "p = 0.04980", "p = 1.00"]


def test_signatures_that_differ_name_a_whole_dataset_once_and_else_its_boards(board):
    places = [("a", "test", "one"), ("a", "dev", "one"), ("b", "test", "one"), ("b", "dev", "other")]
    text = render(
        [replace(board, dataset=d, test_set=t, signature=s, synthetic=False) for d, t, s in places], "markdown"
    )
    assert shown_text(text)[0][-4:] == ["Statistics (a, b / test)", "one", "Statistics (b / dev)", "other"]
