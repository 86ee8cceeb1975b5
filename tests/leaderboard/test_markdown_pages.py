"""The Markdown pages, and the words that they share with the web page."""

from dataclasses import replace

import pytest
from made_boards import shown_text
from made_results import made_results

from nlgbench.text import prose
from nlgbench_leaderboard import instructions
from nlgbench_leaderboard.markdown_pages import dataset_page, index_page, workspace_page
from nlgbench_leaderboard.report import Report, sample
from nlgbench_leaderboard.web import web_page
from nlgbench_leaderboard.web.prose_cache import cached_prose

SETS = ("test", "test-low", "test-high", "dev")
PAGES = {
    "workspace": lambda results: workspace_page([results], "leaderboard.html"),
    "index": lambda results: index_page({"books": results}),
    "dataset": lambda results: dataset_page(Report(results, [], {}), {}, []),
}


def first_table(page):
    return next(part for part in page.split("\n\n") if part.startswith("|")).splitlines()


@pytest.mark.parametrize("page", PAGES)
def test_a_page_leads_with_the_task_the_verdict_and_a_compact_table(page):
    text = PAGES[page](made_results(sets=SETS))
    opening = text.partition("|")[0]
    assert "The task: Review a book." in opening and "lstm-att leads on BLEU" in opening
    headings = [heading.strip() for heading in first_table(text)[0].strip("|").split("|")]
    assert headings == ["System", "Rank", "BLEU ↑", "BLEU low ↑", "BLEU high ↑", "specificity ↑"]
    assert "this board would detect a difference of" in text.partition("# What the names mean")[0]


def test_a_long_board_leads_with_its_best_rows_and_says_so():
    text = PAGES["dataset"](made_results([f"system-{n}" for n in range(14)]))
    assert sum("system-" in line for line in first_table(text)) == 10
    assert "the first 10 of 14 systems" in text and "system-13" in text


@pytest.mark.parametrize("page", ["workspace", "dataset"])
def test_names_are_defined_in_their_plugins_words(page):
    lines, _ = shown_text(PAGES[page](made_results(sets=SETS)))
    assert {
        "errors: Mistakes in a text. Lower is better.",
        "specificity: Higher is better.",
        "product-id: Model number 2.",
        "constant: One text for all.",
        "test-low: All about test-low.",
    } <= set(lines)


def test_only_a_published_page_says_how_to_add_a_row_and_links_files():
    results = made_results()
    report = Report(results, [], {})
    for page in (PAGES["dataset"](results), b"".join(web_page([report], {})).decode()):
        steps = ["pip install", "bench prepare", "bench run NAME", "bench publish DIR", "bench verify DIR"]
        assert [page.index(step) for step in steps] == sorted(page.index(step) for step in steps)
    for page in (PAGES["workspace"](results), b"".join(web_page([report])).decode()):
        assert "bench prepare" in page and "Add a row" not in page and "Download" not in page


@pytest.mark.parametrize(
    ("command", "needs"),
    [
        (
            "bench prepare reviews --reviews 'my reviews.csv' --products p.jsonl.gz --test-share 0.25 --name a.bc",
            "reads a file named my reviews.csv and a file named p.jsonl.gz, which you must supply. Made for the tests.",
        ),
        ("bench prepare e2e --from data --name e2e", "reads the dataset's files from a folder named data,"),
        ("bench prepare reviews --amazon 2014:Books --text-column review.text", "Prepare the dataset. Made for"),
        ("bench run lols", "No command is recorded"),
    ],
)
def test_the_step_that_prepares_the_data_says_which_files_it_needs(command, needs):
    assert needs in instructions.reproduce(replace(made_results(), commands=[command]))[0].text


def test_examples_are_prose_under_labelled_inputs_and_say_how_many_they_are():
    results = made_results(text=" i do n't mind <num> .", tokenised=True)
    lines, _ = shown_text(dataset_page(Report(results, [], {"test": sample(results.items("test"), 5)}), {}, []))
    assert sum(line.startswith("Stars: ★") for line in lines) == 3
    assert sum(line.endswith("I don't mind [number].") for line in lines) >= 3 * 5
    assert any("5 of the 30 items" in line and "Here are 3" in line for line in lines)
    assert "No examples were published for test." in PAGES["dataset"](results)


def test_rows_alone_give_a_report_with_no_examples():
    results = replace(made_results(), items=None, runs=[], sweeps=[])
    assert Report.complete(results).items == {}


def test_kept_prose_is_used_again_only_for_the_same_texts(tmp_path, monkeypatch):
    texts = ["i do n't .", "", "a\u2028b\nc"]
    assert cached_prose(texts, tmp_path, "mine") == ["I don't.", "", "A b c"]
    assert cached_prose(["it 's new", "", ""], tmp_path, "yours") == ["It's new", "", ""]
    monkeypatch.setattr(prose, "prose", str.upper)
    assert cached_prose(texts, tmp_path, "mine") == ["I don't.", "", "A b c"]
    assert cached_prose(["other", "", ""], tmp_path, "mine") == ["OTHER", "", ""]
