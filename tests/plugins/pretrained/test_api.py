import subprocess
import sys
import threading
import time
import traceback
from email.utils import formatdate

import pytest
from chat_server import KEY, chat_server, completion, echo

from nlgbench import BenchError, Example, Input, Progress, Task
from nlgbench_plugins import api
from nlgbench_plugins.pretrained.answers import Answer, AnswerCache
from nlgbench_tasks.reviews.inputs import review_input
from nlgbench_tasks.reviews.plugin import Reviews

pytest.importorskip("openai")

INPUTS = [Input(str(n), f"item {n}", {"name": f"Place {n}"}) for n in range(8)]


@pytest.fixture
def server(monkeypatch):
    with chat_server(monkeypatch) as mock:
        yield mock


@pytest.fixture
def ask(server, hook):
    def run(inputs=INPUTS, train=None, seed=1, progress=None, **settings):
        config = api.Settings(**{"model": "m", "base_url": server.url, "prompt": "{text}", **settings})
        hook(api.train, config, **train or {})
        return hook(api.generate, config, inputs=inputs, seed=seed, progress=progress or Progress())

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


@pytest.mark.parametrize(
    "reply",
    [
        completion("<think>Short?\nYes.</think>\n\nA pub."),
        completion("The template opened this thought.</think>A pub."),
        completion("<thinking>a</thinking>A pub.<thinking>b</thinking>"),
        completion("[THINK]Hm.[/THINK]A pub."),
        completion("<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>final<|message|>A pub."),
        completion("A pub.", reasoning_content="Hm."),
        completion([{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": "A "}, {"text": "pub."}]),
        completion([{"type": "reasoning", "text": "Hm."}, {"type": "text", "text": "A pub."}], None),
        completion("A pub. \ud83d"),
    ],
)
def test_only_the_answer_itself_is_the_output(server, ask, reply):
    server.reply = lambda _: reply
    assert ask(INPUTS[:1]) == ["A pub."]


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (completion(None, "content_filter"), 'refused or filtered the input "0"'),
        (completion("It is a", "content_filter"), "refused or filtered"),
        (completion(None, refusal="I cannot."), "refused or filtered"),
        (completion([{"type": "refusal", "refusal": "I cannot."}]), "refused or filtered"),
        ((400, {"error": {"code": "content_filter"}}), "refused or filtered"),
        (completion("It is a", "error"), "failed while it wrote"),
        (completion("Let me look.", "tool_calls"), "call to a tool"),
        (completion(None), "no text"),
        (completion(" \n"), "no text"),
        (completion("<think>Hm.</think>"), "no text"),
        (completion("<think>So the user wants", "length"), "Raise the setting max_tokens"),
        (completion(7), "did not answer with a chat completion"),
    ],
)
def test_what_is_no_answer_fails_and_is_asked_for_again(server, ask, reply, message):
    server.reply = lambda _: reply
    with pytest.raises(BenchError, match=message):
        ask(INPUTS[:1], retries=0)
    server.reply = echo
    assert ask(INPUTS[:1]) == ["about item 0"]


def test_refusals_are_scored_as_empty_and_counted_when_that_is_asked_for(server, ask):
    server.reply = lambda question: completion(None, "content_filter") if question == "item 1" else echo(question)
    assert ask(INPUTS[:2], refusals="empty", progress=(progress := Progress())) == ["about item 0", ""]
    assert progress.tallies == {"refusals scored as empty outputs": 1}


def test_answers_that_were_cut_off_are_counted_also_from_the_cache(server, ask):
    server.reply = lambda question: completion("It is a", "length" if question < "item 3" else "stop")
    for progress in (Progress(), Progress()):
        ask(progress=progress)
        assert progress.tallies == {"answers cut off at the token limit": 3}
    assert len(server.requests) == 8


def test_each_sample_is_asked_for_even_where_no_seed_is_sent(server, ask):
    for seed in (1, 2, 1):
        ask(INPUTS[:1], seed=seed, temperature=1.0, body='{"seed": null}')
    assert len(server.requests) == 2


def test_it_samples_unless_the_server_is_sent_a_temperature_of_0():
    def samples(**settings):
        return api.system().samples(api.Settings(model="m", base_url="http://localhost/v1", **settings))

    assert samples(temperature=0.5) and samples(body='{"temperature": null}') and api.system().costly
    assert not samples() and not samples(temperature=1.0, body='{"temperature": 0}')


def test_any_tasks_long_input_is_cut_and_counted_and_the_instruction_stays(server, ask):
    class Summaries(Task):
        name, description = "summaries", "Sum up {briefly}."

    inputs = [Input("long", "one two three", {}), Input("short", "one", {"unused": "one two three"})]
    train = {"task": Summaries(), "train_set": [Example(Input("shot", "four five six", {}), ("4 5 6",))]}
    ask(inputs, train, prompt=None, shots=1, max_input_characters=7, concurrency=1, progress=(progress := Progress()))
    turns = [turn["content"] for turn in server.requests[0]["messages"]]
    assert turns == ["Sum up {briefly}.\n\nfour fi", "4 5 6", "Sum up {briefly}.\n\none two"]
    assert progress.tallies == {"inputs cut short": 1}


@pytest.mark.parametrize("as_date", [False, True])
def test_a_long_retry_after_is_honoured(server, ask, monkeypatch, as_date):
    pauses = []

    class Impatient(threading.Event):
        def wait(self, seconds):
            pauses.append(seconds)
            return self.is_set()

    monkeypatch.setattr("nlgbench_plugins.pretrained.server.Event", Impatient)
    replies = iter([(429, {}), echo("it"), (429, {})])
    server.reply = lambda _: next(replies)
    server.headers = {"Retry-After": formatdate(time.time() + 1000, usegmt=True) if as_date else "1000"}
    assert ask(INPUTS[:1]) == ["about it"]
    assert pauses == [0, pytest.approx(1000, abs=100)]
    with pytest.raises(BenchError, match=r"pause of [\d,]+ seconds.*longest_wait"):
        ask(INPUTS[1:2], longest_wait=60)


def test_advice_and_requests_fit_max_completion_tokens(server, ask):
    server.reply = lambda _: (400, {"error": {"message": "Use 'max_completion_tokens' instead."}})
    with pytest.raises(BenchError, match=r"setting body instead.*max_completion_tokens"):
        ask(INPUTS[:1])
    server.reply = lambda _: completion("", "length")
    with pytest.raises(BenchError, match="Raise max_completion_tokens in the setting body"):
        ask(INPUTS[:1], body='{"max_completion_tokens": 9}')
    assert "max_tokens" not in server.requests[-1]


def test_a_server_is_sent_only_the_headers_that_the_settings_name(server, ask, monkeypatch):
    for name in ("OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "OPENAI_ADMIN_KEY"):
        monkeypatch.setenv(name, "private")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: Bearer private\nX-Team: private\nUser-Agent: private")
    ask(INPUTS[:1], headers='{"OpenAI-Project": "named"}')
    headers = server.requests[0]["headers"]
    assert "private" not in headers and f"Bearer {KEY}" in headers and "OpenAI-Project: named" in headers


def test_a_redirect_is_named_and_not_followed(server, ask):
    server.reply, server.headers = lambda _: (307, {}), {"Location": f"{server.url}/elsewhere"}
    with pytest.raises(BenchError, match=r"HTTP 307: .*/elsewhere"):
        ask(INPUTS[:1])
    assert len(server.requests) == 1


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
    cache = AnswerCache(tmp_path)
    cache.add("a", Answer("one\nline é"))
    cache.add("b", Answer("torn"))
    cache.path.write_bytes(cache.path.read_bytes()[:-4])
    AnswerCache(tmp_path).add("c", Answer("three"))
    assert AnswerCache(tmp_path).answers == {"a": Answer("one\nline é"), "c": Answer("three")}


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
        ({"headers": '{"X": "secret\\n"}'}, "HTTP cannot send"),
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
