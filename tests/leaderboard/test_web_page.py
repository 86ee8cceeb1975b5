"""The web page, driven in headless browsers."""

from dataclasses import replace

import pytest
from made_boards import HOSTILE
from made_results import made_results

from nlgbench_leaderboard.report import Report
from nlgbench_leaderboard.web import parcels, web_page

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect

MARKUP = " </script><img src=x onerror=alert(1)><!-- (a+"


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    def report(results, sets):
        return Report(results, [], {name: results.items(name) for name in sets})

    reports = [
        Report.complete(replace(made_results(sets=("test", "dev")), runs=[], sweeps=[])),
        report(made_results(HOSTILE, dataset="<b>&set=x", text=MARKUP), ["test"]),
        report(made_results(dataset="published"), []),
    ]
    path = tmp_path_factory.mktemp("web") / "index.html"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(parcels, "_COMPRESS_FROM", 1000)  # some parcels of each kind
        path.write_bytes(b"".join(web_page(reports)))
    assert b'<script type="application/zlib"' in path.read_bytes()
    return path.as_uri()


@pytest.fixture
def page(page, address):
    """The page, open. Any request for another file fails the test."""
    requests = []
    page.on("request", lambda request: request.url.startswith((address, "data:")) or requests.append(request.url))
    page.goto(address)
    yield page
    assert requests == []


def shown(page, selector):
    return page.locator(f"article:not([hidden]) {selector}").locator("visible=true")


def test_a_click_sorts_best_first_then_the_other_way_with_controls_apart(page):
    names = shown(page, ".board td:first-child")
    shown(page, "th").get_by_text("errors ↓").click()
    expect(names).to_have_text(["lstm-att", "product-id", "lda-conc", "constant", "human"])
    page.keyboard.press("Enter")
    expect(names).to_have_text(["lda-conc", "product-id", "lstm-att", "human", "constant"])
    shown(page, ".board th").get_by_text("System").click()
    expect(names).to_have_text(["lda-conc", "lstm-att", "product-id", "constant", "human"])


def test_any_two_systems_are_compared_from_either_side_and_the_link_keeps_them(page):
    (board,) = made_results().boards
    pair = board.pair("bleu", "lstm-att", "lda-conc")
    shown(page, ".compare [name=a]").select_option(label="lda-conc")
    shown(page, ".explorer [name=b]").select_option(label="lstm-att")
    page.reload()
    scores = [f"{board.systems[name]['bleu'].score:.2f}" for name in ("lda-conc", "lstm-att")]
    difference = f"−{pair.difference:.2f} ±{pair.high - pair.difference:.2f}"
    cells = shown(page, ".compare tbody tr:first-child td")
    expect(cells).to_have_text(["BLEU ↑", "lstm-att is better", *scores, difference, "< 0.001", "0.0%"])
    expect(shown(page, ".item:first-child b")).to_have_text(["lda-conc", "lstm-att", "References"])


@pytest.mark.parametrize(("order", "first"), [("differ", 7), ("a", 7), ("b", 11)])
def test_examples_sort_by_where_two_systems_differ(page, order, first):
    shown(page, "[name=order]").select_option(order)
    texts = [f"INPUT-test-{first}.", f"OUTPUT-0-{first}.", f"OUTPUT-1-{first}.", f"REFERENCE-test-{first}."]
    expect(shown(page, ".item:first-child p")).to_have_text(texts)


def test_search_finds_references_and_the_outputs_that_are_shown(page):
    status = shown(page, "[role=status]")
    shown(page, "[name=search]").fill("second-17.")
    expect(shown(page, "mark")).to_have_text(["SECOND-17."])
    shown(page, "[name=search]").fill("OUTPUT-2-")
    expect(status).to_have_text("None of the 30 items matches.")
    shown(page, "[name=show]").select_option("all")
    expect(status).to_have_text("Items 1–10 of 30 that match, among 30.")
    expect(shown(page, ".item:first-child .empty")).to_have_text(["no output"])


def test_pages_of_examples_and_test_sets_can_be_turned(page):
    shown(page, ".tabs a").get_by_text("dev").click()
    expect(shown(page, ".item:first-child .input p")).to_have_text("INPUT-dev-0.")
    for _ in range(2):
        shown(page, ".next").click()
    expect(shown(page, ".item:last-child .input p")).to_have_text("INPUT-dev-29.")
    expect(shown(page, ".next")).to_be_disabled()


def test_names_and_texts_stay_text(page):
    page.locator("header a").get_by_text("<b>&set=x").click()
    expect(shown(page, ".board td:first-child")).to_have_text([*HOSTILE, "constant", "human"])
    shown(page, "[name=search]").fill("(a+")
    expect(shown(page, "[role=status]")).to_contain_text("30 that match")
    expect(shown(page, ".item:first-child .input p")).to_have_text(f"INPUT-test-0.{MARKUP}")
    expect(shown(page, ".item:first-child b")).to_have_text([*HOSTILE[:2], "References"])
    expect(page.locator("img[src=x]")).to_have_count(0)


def test_without_examples_there_is_a_comparison_but_no_explorer(page):
    page.locator("header a").get_by_text("published").click()
    expect(shown(page, ".jumps button")).to_have_text(["Board", "Compare", "Dataset", "Reproduce"])
    expect(shown(page, ".compare tbody tr")).to_have_count(4)


def test_the_plots_load_and_nothing_sticks_out_of_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 700})
    expect(shown(page, ".item")).to_have_count(10)
    assert page.evaluate("[...document.images].map((image) => image.naturalWidth)") == [880] * 5
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
