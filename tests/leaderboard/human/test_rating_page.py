"""The rating page in headless Chromium, and its server."""

import json
import shutil
from http.client import HTTPConnection
from threading import Thread
from urllib.parse import urlsplit

import pytest

from nlgbench import BenchError
from nlgbench_leaderboard.human.evaluation import Design

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("no chromium on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=["--disable-background-networking"])


@pytest.fixture
def page(browser):
    """A script error or an alert fails the test."""
    page, troubles = browser.new_page(viewport={"width": 360, "height": 700}), []
    page.on("pageerror", lambda error: troubles.append(error))
    page.on("dialog", lambda dialog: (troubles.append(dialog.message), dialog.dismiss()))
    yield page
    page.close()
    assert troubles == []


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
    page.keyboard.type("5\n")  # half an answer is not sent
    page.keyboard.type("6\n")
    expect(page.locator("#count")).to_have_text("1 of 36 rated")
    second_text = page.locator(".text").text_content()

    stop(first)
    page.keyboard.type("11\n")
    expect(page.locator("#error")).to_contain_text("nothing new was saved")
    expect(page.locator("input:checked")).to_have_count(2)

    enter(page, serve(), " ann")
    expect(page.locator(".text")).to_have_text(second_text)
    page.keyboard.press("Backspace")
    expect(page.locator("input:checked").first).to_have_value("5")
    page.keyboard.type("4\n")
    expect(page.locator(".text")).to_have_text(second_text)
    assert {r.criterion: r.value for r in lab.stored()} == {"naturalness": 4, "informativeness": 6}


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


def test_a_port_in_use_is_explained(serve):
    with pytest.raises(BenchError, match="--port"):
        serve(port=serve().server_port)
