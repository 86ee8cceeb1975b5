import json
import subprocess
import sys
import threading
import traceback
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from nlgbench import BenchError, Example, Input
from nlgbench_plugins import api
from nlgbench_plugins.pretrained.answers import Answers
from nlgbench_tasks.reviews.inputs import review_input
from nlgbench_tasks.reviews.plugin import Reviews

pytest.importorskip("openai")

KEY = "sk-made-up/for-this-test-0123456789"
INPUTS = [Input(str(n), f"item {n}", {"name": f"Place {n}"}) for n in range(8)]


def completion(text, finish_reason="stop"):
    return 200, {"choices": [{"message": {"role": "assistant", "content": text}, "finish_reason": finish_reason}]}


def echo(question):
    return completion(f" about {question}\n")


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append({**body, "headers": str(self.headers)})
        status, reply = self.server.reply(body["messages"][-1]["content"])
        self.send_response(status)
        self.send_header("Content-Type", "text/html" if isinstance(reply, str) else "application/json")
        self.send_header("Retry-After-Ms", "1")
        self.end_headers()
        self.wfile.write((reply if isinstance(reply, str) else json.dumps(reply).replace("/", "\\/")).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("NLGBENCH_API_KEY", KEY)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as mock:
        mock.socket.listen(32)
        mock.requests, mock.reply, mock.url = [], echo, f"http://127.0.0.1:{mock.server_port}/v1"
        threading.Thread(target=mock.serve_forever, args=(0.01,)).start()
        yield mock
        mock.shutdown()


@pytest.fixture
def ask(server, hook):
    def run(inputs=INPUTS, train=None, **settings):
        config = api.Settings(**{"model": "m", "base_url": server.url, "prompt": "{text}", **settings})
        hook(api.train, config, **train or {})
        return hook(api.generate, config, inputs=inputs)

    return run


def test_requests_run_concurrently_and_answers_keep_the_inputs_order(server, ask):
    together = threading.Barrier(4, timeout=10)
    server.reply = lambda question: (together.wait(), echo(question))[1]
    assert ask(concurrency=4, retries=0) == [f"about item {n}" for n in range(8)]
    assert f"Bearer {KEY}" in server.requests[0]["headers"]


def test_the_review_prompt_shows_examples_then_the_description_and_rating(server, ask):
    train_set = [Example(review_input("a", "Dark fudge.", "dark fudge", 5), ("so rich",))]
    item = review_input("b", "Mint {chips}.", "mint chips", 2)
    ask([item], {"train_set": train_set, "task": Reviews()}, prompt=None, shots=1)
    shown, answer, question = server.requests[0]["messages"]
    assert "Dark fudge." in shown["content"] and answer == {"role": "assistant", "content": "so rich"}
    assert "Mint {chips}." in question["content"] and "2 out of 5" in question["content"]


def test_body_adds_and_removes_fields_and_an_items_seed_is_its_own(server, ask):
    ask(INPUTS[:2], concurrency=1, body='{"max_tokens": null, "top_p": 0.5}')
    ask(INPUTS[1:2])
    first, second, again = server.requests
    assert "max_tokens" not in first and first["top_p"] == 0.5 and again["max_tokens"] == 135
    assert first["seed"] != second["seed"] == again["seed"]


def test_rate_limits_and_server_errors_are_tried_again(server, ask):
    replies = iter([(429, {}), (503, {}), echo("it")])
    server.reply = lambda _: next(replies)
    assert ask(INPUTS[:1]) == ["about it"]


def test_a_refusal_is_an_empty_output_and_half_a_character_is_dropped(server, ask):
    replies = iter([completion(None, "content_filter"), completion("nice \ud83d", "length")])
    server.reply = lambda _: next(replies)
    assert ask(INPUTS[:2], concurrency=1) == ["", "nice "]


def test_a_broken_run_pays_for_no_answer_twice_not_even_one_in_flight(server, ask):
    together = threading.Barrier(3, timeout=10)

    def fail_one(question):
        if len(server.requests) <= 3:
            together.wait()
        if question == "item 1":
            return 429, {"error": {"message": "out of credit"}}
        threading.Event().wait(0.1)
        return echo(question)

    server.reply = fail_one
    with pytest.raises(BenchError, match=r"HTTP 429.*out of credit"):
        ask(concurrency=3, retries=0)
    server.reply = echo
    assert ask() == [f"about item {n}" for n in range(8)]
    assert sorted(request["messages"][0]["content"][-1] for request in server.requests) == list("011234567")


def test_an_answer_cut_short_by_a_crash_loses_no_other(tmp_path):
    answers = Answers(tmp_path)
    answers.add("a", "one\nline é")
    answers.add("b", "torn")
    answers.path.write_bytes(answers.path.read_bytes()[:-4])
    Answers(tmp_path).add("c", "three")
    assert Answers(tmp_path).texts == {"a": "one\nline é", "c": "three"}


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ((401, {"error": f"bad key {KEY}"}), "refused the key"),
        ((400, {"error": f"you sent {KEY}"}), r"HTTP 400.*you sent \[key\]"),
        ((500, f"<p>{KEY}</p>"), "HTTP 500"),
        ((200, f"<p>Welcome, {KEY}</p>"), "ends in /v1"),
        ((200, {"choices": []}), "did not answer with a chat completion"),
        ((200, {"error": KEY}), "did not answer with a chat completion"),
        (completion(None, "length"), "Raise the setting max_tokens"),
    ],
)
def test_a_failure_names_its_cause_and_never_the_key(server, ask, reply, message):
    server.reply = lambda _: reply
    with pytest.raises(BenchError, match=message) as caught:
        ask(retries=0, concurrency=1)
    assert "0123456789" not in "".join(traceback.format_exception(caught.value))
    assert len(server.requests) == 1


def test_a_server_that_is_slow_or_stopped_is_reported(server, ask):
    release = threading.Event()
    server.reply = lambda question: (release.wait(10), echo(question))[1]
    with pytest.raises(BenchError, match="did not answer in time"):
        ask(INPUTS[:1], retries=0, timeout=0.05)
    release.set()
    server.shutdown()
    server.socket.close()
    with pytest.raises(BenchError, match="cannot be reached"):
        ask(retries=0)


def test_a_key_that_the_server_repeats_reaches_no_output_or_file(server, ask, tmp_path):
    server.reply = lambda _: completion(f"your key is {KEY}")
    assert set(ask()) == {"your key is [key]"}
    assert not [path for path in tmp_path.rglob("*") if path.is_file() and KEY in path.read_text()]


def test_openais_own_key_is_sent_only_when_asked_for(server, ask, monkeypatch):
    monkeypatch.delenv("NLGBENCH_API_KEY")
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    ask(INPUTS[:1])
    ask(INPUTS[1:2], key_variable="OPENAI_API_KEY")
    assert [KEY in request["headers"] for request in server.requests] == [False, True]


def test_a_bad_setting_is_refused_before_any_request(server, ask):
    for settings, message in [
        ({"base_url": ""}, "base_url"),
        ({"base_url": server.url.removeprefix("http://")}, "base_url"),
        ({"base_url": server.url.replace("//", "//me:secret@")}, "no user name"),
        ({"base_url": f"{server.url}?key=secret"}, "query"),
        ({"key_variable": "sk-secret"}, "not hold a key"),
        ({"body": "[1]"}, "JSON object"),
        ({"shots": 1}, "0 training examples"),
        ({"prompt": "{food}"}, r"It can use \{name\}, \{text\}"),
    ]:
        with pytest.raises(BenchError, match=message) as caught:
            ask(**settings)
        assert "secret" not in str(caught.value)
    assert not server.requests


def test_without_its_extra_it_imports_and_says_what_to_install(hook, server, monkeypatch):
    code = "import sys, nlgbench_plugins.api; assert not {'openai', 'torch'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
    monkeypatch.setitem(sys.modules, "openai", None)
    with pytest.raises(BenchError, match=r'pip install "\.\[api\]"'):
        hook(api.generate, api.Settings(model="m", base_url=server.url), inputs=INPUTS)
