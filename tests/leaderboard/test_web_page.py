"""The web page, driven in headless browsers."""

import re
from dataclasses import replace
from urllib.parse import parse_qsl, unquote, urlsplit

import pytest
from made_boards import HOSTILE
from made_results import made_results

from nlgbench_leaderboard.report import Report, sample
from nlgbench_leaderboard.web import parcels, web_page

expect = pytest.importorskip("playwright.sync_api").expect

MARKUP = " </script><img src=x onerror=alert(1)><!-- (a+"
SYSTEMS = ["lstm-att", "product-id", "lda-conc"]
CONTROLS = ["constant", "human"]
PHONE = {"width": 360, "height": 700}


def with_ranks(results, ranks):
    """Ranks that would sort into another order as text."""
    (board,) = results.boards
    for name, rank in zip(board.systems, ranks, strict=False):
        board.systems[name]["bleu"] = replace(board.systems[name]["bleu"], rank=rank)
    return results


def with_doubt(results):
    """On `errors`, the first pair wins every resample, but is not significant once corrected. `dev` is tiny."""
    board = results.boards[0]
    pair = board.pair("errors", *SYSTEMS[:2])
    board.pairs[board.pairs.index(pair)] = replace(pair, p=0.01, p_holm=1.0)
    results.boards[1].clusters = 3
    pair = board.pair("sentiment", *SYSTEMS[:2])
    board.pairs[board.pairs.index(pair)] = replace(pair, difference=1.0, p=0.0, p_holm=0.0)
    return results


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    folder = tmp_path_factory.mktemp("web")
    books = replace(made_results(sets=("test", "test-high", "dev")), runs=[], sweeps=[])
    hostile = made_results(HOSTILE, dataset="<b>&set=x", text=MARKUP)
    few = with_doubt(made_results(dataset="few", sets=("test", "dev"), text=" i do n't like café .", tokenised=True))
    many = with_ranks(made_results([f"system-{n}" for n in range(30)], dataset="many"), [(1, 20), (1, 3), (1, 10)])
    reports = [
        Report(books, [], {name: books.items(name) for name in ("test", "test-high", "dev")}),
        Report.of(replace(books, dataset="plotted"), {}),
        Report(hostile, [], {"test": hostile.items("test")}),
        Report(few, [], {"test": sample(few.items("test"), 4)}),
        Report(replace(many, items=None), [], {}),
        Report(
            replace(few, dataset="failed", boards=[replace(few.boards[0], entrants=[], systems={}, pairs=[])]), [], {}
        ),
    ]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(parcels, "_COMPRESS_FROM", 1000)  # some parcels of each kind
        content = b"".join(web_page(reports, {"books": ["books/scores.csv", "books/boards.tex"]}))
    assert b'<script type="application/zlib"' in content
    (folder / "index.html").write_bytes(content)
    return (folder / "index.html").as_uri()


@pytest.fixture
def visit(page, address):
    """Opens the page at a view. Any request for another file fails the test."""
    requests = []
    page.on("request", lambda request: request.url.startswith((address, "data:")) or requests.append(request.url))
    yield lambda view="": page.goto(f"{address}#{view}")
    assert requests == []


def shown(page, selector):
    return page.locator(f"article:not([hidden]) {selector}").locator("visible=true")


def names(page):
    return shown(page, ".board table").first.locator("td:first-child")


def expect_pair(page, a, b):
    expect(shown(page, ".compare th.number")).to_contain_text([a, b])


def test_the_task_and_every_name_are_explained_at_the_table(page, visit):
    visit()
    for words in ("The task: Review a book.", "All about test.", "Words shared with a reference", "Model number 2."):
        expect(shown(page, ":is(p, td)").filter(has_text=words)).to_be_in_viewport()
    shown(page, "th").get_by_text("BLEU high").hover()
    expect(page.get_by_role("tooltip")).to_have_text("Words shared with a reference, from 0 to 100. Higher is better.")
    shown(page, "th").get_by_text("errors ↓").focus()
    expect(page.get_by_role("tooltip")).to_have_text("Mistakes in a text. Lower is better.")
    shown(page, ".glossary summary").click()
    columns = ["Rank", "BLEU", "errors", "specificity", "sentiment", "Parameters", "Training"]
    expect(shown(page, ".glossary dt")).to_have_text([*columns, *SYSTEMS, "constant", "test", "test-high", "dev"])


def test_a_published_page_links_its_files_and_says_how_to_join(page, visit, address):
    visit()
    link = shown(page, "a").get_by_text("scores.csv")
    assert link.evaluate("link => link.href") == address.replace("index.html", "books/scores.csv")
    shown(page, "a").get_by_text("Add a row").click()
    steps = shown(page, ".steps").first
    expect(steps).to_be_in_viewport()
    expect(steps).to_contain_text(re.compile(r"pip install.*reads all\.jsonl\.gz.*Made for the tests", re.S))


def test_a_click_sorts_best_first_then_the_other_way_with_controls_apart(page, visit):
    visit("set=dev")
    shown(page, "th").get_by_text("errors ↓").click()
    expect(names(page)).to_have_text([*SYSTEMS, *CONTROLS])
    page.keyboard.press("Enter")
    expect(names(page)).to_have_text([*SYSTEMS[::-1], *CONTROLS[::-1]])
    shown(page, ".board th").get_by_text("System").click()
    expect(names(page)).to_have_text([*sorted(SYSTEMS), *CONTROLS])


def test_sorting_by_rank_gives_the_boards_order(page, visit):
    visit("dataset=many&sort=-BLEU")
    expect(names(page).first).to_have_text("system-29")
    shown(page, "th button").get_by_text("Rank").click()
    expect(names(page)).to_have_text([*(f"system-{n}" for n in range(30)), *CONTROLS])


def test_the_address_holds_the_whole_view_through_tabs_reloading_and_going_back(page, visit):
    def expect_view(test_set):
        expect_pair(page, "lda-conc", "product-id")
        expect(names(page)).to_have_text([*SYSTEMS[::-1], *CONTROLS[::-1]])
        expect(shown(page, "[name=search]")).to_have_value("-17.")
        expect(shown(page, ".item dd")).to_have_text([f"INPUT-{test_set}-17."])

    visit("sort=-BLEU")
    shown(page, ".compare [name=a]").select_option("lda-conc")
    shown(page, "[data-section=examples]").click()
    shown(page, "[name=search]").fill("-17.")
    expect_view("test")
    shown(page, "[data-set=dev]").click()
    expect_view("dev")
    expect(shown(page, "[name=search]")).to_be_in_viewport()
    wanted = {"dataset": "books", "set": "dev", "a": "lda-conc", "b": "product-id", "sort": "-BLEU", "search": "-17."}
    assert dict(parse_qsl(urlsplit(page.evaluate("location.href")).fragment)).items() >= wanted.items()
    page.reload()
    expect_view("dev")
    page.evaluate("history.back()")
    expect_view("test")
    page.locator("[data-dataset=many]").click()
    expect_pair(page, "system-0", "system-1")
    page.locator("[data-dataset=books]").click()
    expect_view("test")


def test_a_link_to_a_comparison_opens_at_it_and_names_what_it_cannot_find(page, visit):
    (board,) = made_results().boards
    pair = board.pair("bleu", "lstm-att", "lda-conc")
    visit("a=lda-conc&b=lstm-att")
    scores = [f"{board.systems[name]['bleu'].score:.2f}" for name in ("lda-conc", "lstm-att")]
    difference = f"−{pair.difference:.2f} ±{pair.high - pair.difference:.2f}"
    cells = shown(page, ".compare tbody tr:first-child td")
    expect(cells).to_have_text(["BLEU ↑", "lstm-att is better", "< 0.001", difference, *scores, "0.0%"])
    expect(cells.first).to_be_in_viewport()
    expect(shown(page, ".item:first-child b")).to_have_text(["lda-conc", "lstm-att", "References"])

    page.evaluate("location.hash = 'a=gone&b=lstm-att'")
    expect(shown(page, "[role=alert]")).to_have_text("“gone” is not on this board, so product-id is shown instead.")
    expect(shown(page, "[role=alert]")).to_be_in_viewport()
    page.evaluate("location.hash = 'dataset=films&set=test-low'")
    expect(shown(page, "[role=alert]")).to_have_text(re.compile("“films”.* this is books.*“test-low”.* this is test"))


def test_a_comparison_calls_nothing_a_win_that_is_not_one(page, visit):
    visit("dataset=few")
    errors, sentiment = (shown(page, ".compare tr").filter(has_text=name) for name in ("errors", "sentiment"))
    expect(errors.locator("td")).to_contain_text(["not significant once corrected", "1.00", "100.0%"])
    expect(shown(page, ".compare .note")).to_contain_text("“Resamples won” look at this pair only")
    expect(sentiment).to_contain_text("lstm-att has more")
    expect(sentiment.locator("b")).to_have_count(0)
    shown(page, "[data-set=dev]").click()
    expect(errors).to_contain_text(re.compile(r"too few \w+ to tell"))


def test_examples_say_when_they_are_few_or_none(page, visit):
    visit("dataset=few")
    expect(shown(page, ".examples > p")).to_contain_text("a random sample: 4 of the 30 items of test.")
    numbers = [int(re.search(r"\d+", text)[0]) for text in shown(page, ".item dd").all_inner_texts()[::2]]
    assert len(numbers) == 4 and numbers == sorted(numbers)
    shown(page, "[data-set=dev]").click()
    expect(shown(page, ".examples > p")).to_have_text("No examples were published for dev. There are some for test.")
    expect(shown(page, ".item")).to_have_count(0)
    page.locator("[data-dataset=many]").click()
    expect(shown(page, ".examples > p")).to_have_text("No examples were published for test.")


def test_where_a_system_wins_shows_only_those_items_with_the_widest_gap_first(page, visit):
    visit()
    for order, first, count in [
        ("differ", 7, "1–10 of 30."),
        ("a", 7, "1–10 of 29 where lstm-att wins on BLEU, among 30."),
        ("b", 11, "1–1 of 1 where product-id wins on BLEU, among 30."),
    ]:
        shown(page, "[name=order]").select_option(order)
        expect(shown(page, "[role=status]")).to_contain_text(count)
        texts = [f"OUTPUT-0-{first}.", f"OUTPUT-1-{first}.", f"REFERENCE-test-{first}."]
        expect(shown(page, ".item:first-child p")).to_have_text(texts)
    shown(page, "[name=metric]").select_option("errors")
    expect(shown(page, "[role=status]")).to_have_text(
        "There are no examples where product-id wins on errors, among 30."
    )


def test_search_finds_references_and_the_outputs_that_are_shown_and_pages_turn(page, visit):
    visit("search=second-17.")
    status = shown(page, "[role=status]")
    expect(shown(page, "mark")).to_have_text(["SECOND-17."])
    shown(page, "[name=search]").fill("OUTPUT-2-")
    expect(status).to_have_text("There are no examples that match, among 30.")
    shown(page, "[name=show]").select_option("all")
    expect(status).to_have_text("Examples 1–10 of 30 that match, among 30.")
    expect(shown(page, ".item:first-child .empty")).to_have_text(["no output here"])
    for first in (11, 21):
        shown(page, ".next").click()
        expect(status).to_contain_text(f"Examples {first}–")
    expect(shown(page, ".item:last-child dd")).to_have_text("INPUT-test-29.")
    expect(shown(page, ".next")).to_be_disabled()


def test_tokens_are_read_and_searched_as_prose(page, visit):
    visit("dataset=few")
    expect(shown(page, ".item:first-child dt")).to_have_text(["Blurb", "Stars"])
    expect(shown(page, ".item:first-child p")).to_have_text([re.compile(r"\. I don't like café\.$")] * 3)
    for query, found in [("don’t  LIKE", "don't like"), ("cafe", "café")]:
        shown(page, "[name=search]").fill(query)
        expect(shown(page, ".item:first-child p mark")).to_have_text([found] * 3)


def test_names_and_texts_stay_text(page, visit):
    visit()
    page.locator("header a").get_by_text("<b>&set=x").click()
    expect(names(page)).to_have_text([*HOSTILE, *CONTROLS])
    shown(page, "[name=search]").fill("(a+")
    expect(shown(page, "[role=status]")).to_contain_text("30 that match")
    page.reload()
    expect(shown(page, ".item:first-child dd")).to_have_text(f"INPUT-test-0.{MARKUP}")
    expect(shown(page, ".item:first-child b")).to_have_text([*HOSTILE[:2], "References"])
    expect(page.locator("img[src=x]")).to_have_count(0)


def test_plots_are_those_of_the_chosen_test_set(page, visit):
    visit("dataset=plotted&section=plots")
    expect(shown(page, "figure[data-of] small")).to_have_text(["books / test"] * 5)
    shown(page, "[data-set=test-high]").click()
    expect(shown(page, "figure[data-of] small")).to_have_text(["books / test-high"] * 4)
    expect(shown(page, ".plots h2")).to_be_in_viewport()
    expect(shown(page, "img").first).to_have_attribute("src", re.compile("^data:"))
    assert ">lda-conc</text>" in unquote(shown(page, "img").first.get_attribute("src"))


def test_who_beats_whom_has_every_difference_and_leads_to_the_comparison(page, visit):
    visit("dataset=many")
    expect(shown(page, ".wins a")).to_have_count(30 * 29)
    (board,) = made_results().boards
    difference = board.systems["lda-conc"]["bleu"].score - board.systems["product-id"]["bleu"].score
    cell = shown(page, ".wins tbody tr:nth-child(3) td:nth-child(3).worse a")
    expect(cell).to_have_text(f"−{-difference:.2f}")
    cell.click()
    expect_pair(page, "system-2", "system-1")


def test_a_board_with_no_rows_says_why(page, visit):
    visit("dataset=failed")
    expect(shown(page, ".board")).to_contain_text("broken (failed)")
    expect(shown(page, ".compare .lone")).to_have_text("A comparison needs two different systems.")


def test_a_sections_link_moves_the_focus_there(page, visit):
    visit("dataset=many")
    shown(page, "[data-section=compare]").focus()
    page.keyboard.press("Enter")
    expect(shown(page, ".compare")).to_be_focused()
    page.keyboard.press("Tab")
    expect(shown(page, ".compare [name=a]")).to_be_focused()


@pytest.mark.parametrize("size", [PHONE, {"width": 1280, "height": 500}], ids=["phone", "desktop"])
def test_headings_and_names_stay_in_view(page, visit, size):
    page.set_viewport_size(size)
    visit("dataset=many")
    expect_pair(page, "system-0", "system-1")
    name = names(page).nth(22)
    name.evaluate("cell => { cell.scrollIntoView({ block: 'center' }); cell.closest('.scroll').scrollLeft = 999; }")
    heading = shown(page, ".board th").get_by_text("Training")
    for part in (name, heading, shown(page, "[data-section=compare]")):
        expect(part).to_be_in_viewport(ratio=0.9)
    bar = shown(page, ".bar").bounding_box()
    assert bar["y"] + bar["height"] <= heading.bounding_box()["y"] < name.bounding_box()["y"]


def test_on_a_phone_p_is_in_view_and_plots_are_whole_and_legible(page, visit):
    page.set_viewport_size(PHONE)
    visit("dataset=plotted&a=lstm-att&b=product-id")
    expect(shown(page, ".compare tbody tr:first-child td").nth(2)).to_be_in_viewport(ratio=1)
    page.wait_for_function("[...document.querySelectorAll('figure:not([hidden]) img')].every((i) => i.naturalWidth)")
    scales = shown(page, "img").evaluate_all("images => images.map((image) => image.width / image.naturalWidth)")
    # The plots' type of 10 points is 13.3 pixels at their own size.
    assert len(scales) > 5 and min(scales) * 13.3 >= 9.5
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


def test_no_two_texts_of_a_plot_touch_in_the_readers_own_font(page, tmp_path):
    crowded = replace(made_results([f"system-number-{n}" for n in range(12)]), runs=[], sweeps=[], items=None)
    plots = [plot.svg for plot in Report.complete(crowded).plots if plot.name in ("specificity", "cost")]
    (tmp_path / "plots.html").write_text("<meta charset=utf-8>" + "".join(plots), "utf-8")
    page.goto((tmp_path / "plots.html").as_uri())
    boxes = page.locator("text").evaluate_all("all => all.map((t) => [t.textContent, t.getBoundingClientRect()])")
    assert sum(text.startswith("system-number") for text, _ in boxes) == 24
    touching = [
        (one, other)
        for index, (one, a) in enumerate(boxes)
        for other, b in boxes[:index]
        if a["left"] < b["right"] and b["left"] < a["right"] and abs(a["top"] - b["top"]) < 0.7 * a["height"]
    ]
    assert touching == []
