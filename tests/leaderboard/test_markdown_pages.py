"""The Markdown pages, and the words that they share with the web page."""

from dataclasses import replace

import pytest
from made_boards import shown_text
from made_results import made_results

from nlgbench.text import prose
from nlgbench_leaderboard import instructions
from nlgbench_leaderboard.data_source import installed_task
from nlgbench_leaderboard.markdown_pages import dataset_page, index_page, workspace_page
from nlgbench_leaderboard.report import Report, sample
from nlgbench_leaderboard.shared.privacy import public_text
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


E2E = (
    "The official files of the E2E dataset, by Jekaterina Novikova, Ondřej Dušek and Verena Rieser "
    "(SIGDIAL 2017, arXiv:1706.09254), under CC BY-SA 4.0."
)


def prepared_by(command, credit="From a shop.", dataset="books"):
    return replace(made_results(dataset=dataset), task=command.split()[2], commands=[command], credit=credit)


@pytest.mark.parametrize(
    ("command", "files"),
    [
        (
            "bench prepare reviews --reviews 'my reviews.csv' --products p.jsonl.gz --test-share 0.25 --name a.bc",
            "my reviews.csv and p.jsonl.gz",
        ),
        ("bench prepare reviews --reviews dump --text-column review.text", "dump"),
        ("bench prepare pairs --train t.csv --test-set hard.csv --credit 'From example.com'", "t.csv and hard.csv"),
        ("bench prepare e2e --from cleaned --name e2e", "cleaned"),
        ("bench prepare poems --source all.txt --name a.bc --plugin poems.py", "all.txt and poems.py"),
        ("bench prepare poems --password HIDDEN", "a private value of --password"),
    ],
)
def test_a_board_from_local_files_names_them_and_their_origin_and_is_not_open(command, files):
    results = prepared_by(command)
    assert f"reads {files}, which you must supply" in instructions.reproduce(results)[0].text
    who = instructions.who_can_join(results)
    assert "not redistributed" in who.text and who.text.endswith(f"prepared from {files}. From a shop.")
    assert not who.commands and not instructions.anyone_can_join(results)


@pytest.mark.parametrize(
    ("command", "credit", "download"),
    [
        ("bench prepare e2e --from data --name books", f"{E2E} Rated by a crowd.", "bench prepare e2e --name books"),
        ("bench prepare reviews --amazon 2014:Books --name books", "", None),
    ],
)
def test_a_board_whose_data_can_be_downloaded_is_open_and_gives_the_command_that_does_it(command, credit, download):
    results = prepared_by(command, credit)
    who = instructions.who_can_join(results)
    assert who.text.startswith("Anyone can join") and who.commands == [download or command]
    assert instructions.add_a_row(results)[1].commands == instructions.reproduce(results)[0].commands == who.commands


def test_the_front_page_and_the_web_page_say_which_boards_a_stranger_can_join():
    boards = {
        "shop": prepared_by("bench prepare reviews --reviews all.csv --name shop", dataset="shop"),
        "e2e": prepared_by("bench prepare e2e --from data --name e2e", E2E, dataset="e2e"),
    }
    opening, _, joining = index_page(boards).partition("## Which boards you can join")
    assert "Anyone can join e2e: see" in opening.partition("##")[0]
    web = b"".join(web_page([Report(results, [], {}) for results in boards.values()], {})).decode()
    for page in (joining, web):
        assert "bench prepare e2e --name e2e" in page and "--from" not in page
        assert "not redistributed here, and nlgbench cannot download it: it was prepared from all.csv. From a" in page


@pytest.mark.parametrize("task", ["e2e", "webnlg"])
def test_the_official_credit_is_still_recognised_once_it_is_published(task):
    credit = public_text(installed_task(task).official_credit)
    assert instructions.anyone_can_join(prepared_by(f"bench prepare {task} --from copy", credit))


def test_a_strangers_command_reaches_no_page_with_control_codes_that_a_terminal_would_obey():
    results = replace(made_results(), commands=["bench run a --set 'prompt=one\ntwo\x03\x1b[201~\u202e'"])
    for page in (PAGES["dataset"](results), b"".join(web_page([Report(results, [], {})], {})).decode()):
        assert "prompt=one\ntwo\ufffd\ufffd[201~\ufffd" in page


def test_a_dataset_with_no_recorded_command_is_not_called_open():
    results = replace(made_results(), commands=["bench run lols"])
    assert "No command is recorded" in instructions.reproduce(results)[0].text
    assert not instructions.anyone_can_join(results)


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
