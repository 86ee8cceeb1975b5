"""The rating page in headless browsers, and its server."""

import json
from http.client import HTTPConnection
from threading import Event, Thread
from urllib.parse import urlsplit

import pytest

from nlgbench_leaderboard.human.evaluation import Design

expect = pytest.importorskip("playwright.sync_api").expect


@pytest.fixture
def page(page):
    """A small phone's."""
    page.set_viewport_size({"width": 360, "height": 560})
    return page


@pytest.fixture
def serve(lab):
    servers = []

    def serve(port=0, **design):
        evaluation = lab.evaluation
        servers.append(server := evaluation.server(evaluation.study(design=Design(**design)), port))
        Thread(target=server.serve_forever, args=[0.01]).start()
        return server

    yield serve
    for server in servers:
        stop(server)


def stop(server):
    server.shutdown()
    server.server_close()


def enter(page, server, name):
    page.goto(server.url)
    expect(page.locator("#rater")).to_be_focused()
    page.keyboard.type(name + "\n")
    expect(page.locator("#rating")).to_be_visible()


def stars(page):
    return [text.count("*") for text in page.locator(".text").all_text_contents()]


def in_view(page, selector):
    """Whether its first and last lines are in the window, with nothing over them."""
    return page.locator(selector).evaluate(
        """(element) => {
            const { left, top, bottom, width } = element.getBoundingClientRect();
            return [top + 3, bottom - 3].every((y) => element.contains(document.elementFromPoint(left + width / 2, y)));
        }"""
    )


def checked(page):
    return page.locator("input:checked").evaluate_all("(inputs) => inputs.map(({ value }) => value).join('')")


def post(server, body, path=None, **headers):
    connection = HTTPConnection(*server.server_address)
    headers = {"Content-Type": "application/json"} | {key.replace("_", "-"): value for key, value in headers.items()}
    connection.request("POST", path or urlsplit(server.url).path + "screen", json.dumps(body), headers)
    response = connection.getresponse()
    return response.status, response.read().decode()


def answer(server, value=3):
    values = {criterion: [value] for criterion in server.study.criteria}
    return {"rater": "ann", "answer": {"screen": server.study.screens[0].id, "values": values}}


def test_a_likert_study_is_done_by_keyboard_alone_and_texts_stay_text(lab, serve, page):
    enter(page, serve(items=1), "Ann")
    expect(page.locator("#input dd")).to_contain_text("<i>")
    expect(page.locator(".text")).to_contain_text("<img src=x")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    for done in (1, 2, 3):
        page.keyboard.type(f"{stars(page)[0]}2\n")
        expect(page.locator("#count")).to_have_text(f"{done} of 3 rated")
        assert len(lab.stored()) == 2 * done
    expect(page.locator("#finished")).to_be_visible()
    assert (lab.means(1), set(lab.means(0).values())) == (dict(lab.STARS), {2})


def test_magnitudes_reach_the_right_systems_whatever_order_a_rater_sees(lab, serve, page):
    enter(page, serve(scale="magnitude", items=4), "Ann")
    for done in range(1, 5):
        page.keyboard.type("".join(f"{count}0.5\n" for count in stars(page)))
        expect(page.locator("#count")).to_have_text(f"{done} of 4 rated")
    assert {(r.system, r.value) for r in lab.stored()} == {(name, 10 * count + 0.5) for name, count in lab.STARS}


def test_a_rater_comes_back_after_a_restart_and_corrects_an_answer(lab, serve, page):
    enter(page, first := serve(), "Ann")
    page.keyboard.type("5\n")
    expect(page.locator(".active .advice")).to_contain_text("answer this question too")
    page.keyboard.type("6\n")
    expect(page.locator("#count")).to_have_text("1 of 36 rated")
    second_text = page.locator(".text").text_content()

    stop(first)
    page.keyboard.type("11\n")
    expect(page.locator("#error")).to_contain_text("not saved")
    assert in_view(page, "#error")
    expect(page.locator("input:checked")).to_have_count(2)

    enter(page, serve(), " ann")
    expect(page.locator(".text")).to_have_text(second_text)
    page.keyboard.press("Backspace")
    expect(page.locator("#status")).to_have_text("Saved")
    expect(page.locator("input:checked").first).to_have_value("5")
    page.keyboard.type("4\n")
    expect(page.locator(".text")).to_have_text(second_text)
    assert {r.criterion: r.value for r in lab.stored()} == {"naturalness": 4, "informativeness": 6}


@pytest.mark.parametrize("lab", ["tokens"], indirect=True)
def test_tokens_are_rated_as_prose_under_the_tasks_own_labels_and_questions(lab, serve, page):
    lab.submit("dingo", 0, lambda n: "i do n't want <num> more .")
    enter(page, serve(systems=["dingo"]), "Ann")
    assert in_view(page, "#task") and "naturalness and informativeness" in page.inner_text("#task")
    expect(page.locator("h2")).to_have_text(["What the writer was given", "Text to rate"])
    expect(page.locator("dt")).to_have_text(["Product", "Rating"])
    expect(page.locator(".text")).to_have_text("I don't want [number] more.")
    expect(page.locator("#questions")).to_contain_text("numbers appear as [number]")
    expect(page.locator("legend").first).to_contain_text("Could a customer have written it?")
    page.keyboard.type("44\n")
    expect(page.locator("#count")).to_have_text("1 of 12 rated")
    assert lab.means() == {"dingo": 4}


def test_a_digit_after_a_click_answers_the_next_question_which_is_outlined(serve, page):
    enter(page, serve(), "Ann")
    page.locator("[name=c0][value='2']").click()
    expect(page.locator("fieldset").last).to_have_css("outline-style", "solid")
    expect(page.locator("fieldset").first).to_have_css("outline-style", "none")
    page.keyboard.type("5")
    assert checked(page) == "25"
    page.keyboard.press("ArrowLeft")
    assert checked(page) == "24"


def test_a_correction_outlives_a_reload_and_is_saved_on_going_back(lab, serve, page):
    enter(page, serve(), "Ann")
    for done in (1, 2):
        page.keyboard.type("33\n")
        expect(page.locator("#count")).to_have_text(f"{done} of 36 rated")
    page.click("#back")
    expect(page.locator("#status")).to_have_text("Saved")
    page.locator("[name=c0][value='6']").click()
    assert not page.evaluate("dispatchEvent(new Event('beforeunload', { cancelable: true }))")  # it warns
    page.reload()
    expect(page.locator("#status")).to_have_text("Not saved yet")
    assert checked(page) == "63"
    page.click("#back")
    expect(page.locator("#back")).to_be_disabled()
    assert sorted(rating.value for rating in lab.stored()) == [3, 3, 3, 6]


def test_a_magnitude_is_stored_as_it_was_meant_or_gets_advice(lab, serve, page):
    enter(page, serve(scale="magnitude"), "Ann")
    page.keyboard.type("100\n87,5\n")
    last = page.locator(".answer input").last
    for typed, advice in (("0", "give it 10"), ("1,200", "write 1200"), ("good", "such as 100")):
        last.fill(typed)
        page.keyboard.press("Enter")
        expect(page.locator(".active .advice")).to_contain_text(advice)
        assert in_view(page, ".advice") and lab.stored() == []
    last.fill("50")
    last.hover()
    page.mouse.wheel(0, -100)
    page.keyboard.press("Enter")
    expect(page.locator("#count")).to_have_text("1 of 12 rated")
    assert sorted(rating.value for rating in lab.stored()) == [50, 87.5, 100]


def test_a_server_that_hangs_is_reported_in_view_and_the_answers_stay(serve, page, monkeypatch):
    enter(page, server := serve(), "Ann")
    released = Event()
    monkeypatch.setattr(server, "respond", lambda request: released.wait(30))
    page.evaluate("() => { AbortSignal.timeout = () => (window.clock = new AbortController()).signal }")
    page.keyboard.type("12\n")
    expect(page.locator("#status")).to_have_text("Saving…")
    page.evaluate("clock.abort()")
    expect(page.locator("#error")).to_contain_text("not saved")
    released.set()
    assert in_view(page, "#error") and checked(page) == "12"


def test_no_systems_name_is_sent_and_raters_get_their_own_order(lab, serve):
    server = serve(scale="magnitude")
    sent = {rater: [post(server, {"rater": rater, "at": at})[1] for at in range(12)] for rater in ("ann", "bob")}
    assert not any(name in json.dumps(sent) for name, _ in lab.STARS)
    ann, bob = ([json.loads(body)["screen"] for body in bodies] for bodies in sent.values())
    assert [s["id"] for s in ann] != [s["id"] for s in bob]
    assert {s["id"]: s["texts"] for s in ann} != {s["id"]: s["texts"] for s in bob}


def test_only_the_page_itself_can_store_an_answer(lab, serve):
    server = serve()
    assert server.server_address[0] == "127.0.0.1"
    for forged in ({"Origin": "http://other.test"}, {"Host": "other.test"}, {"Content_Type": "text/plain"}):
        assert post(server, answer(server), **forged)[0] == 403
    assert post(server, answer(server), "/guess/screen")[0] == 403
    assert lab.stored() == []
    assert post(server, answer(server))[0] == 200
    assert len(lab.stored()) == 2


def test_an_answer_off_the_scale_or_malformed_is_refused(lab, serve):
    server = serve()
    for body in (*(answer(server, bad) for bad in (0, 7, 2.5, "x", None, float("nan"))), [], {"rater": " "}):
        assert post(server, body)[0] == 400
    assert lab.stored() == []
