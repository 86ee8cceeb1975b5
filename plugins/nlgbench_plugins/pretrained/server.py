"""An OpenAI-compatible server. The key is read here, and nothing that leaves this file holds it."""

import os
import random
import re
import sys
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from dataclasses import replace
from email.utils import parsedate_to_datetime
from itertools import count
from threading import Event
from typing import Any, TypeVar

import openai

from nlgbench import BenchError
from nlgbench_plugins.pretrained.answers import Answer
from nlgbench_plugins.pretrained.completions import REFUSAL, NoAnswer, read_completion
from nlgbench_plugins.pretrained.connection import ServerSettings

K = TypeVar("K")

#: Local servers are often given an ordinary word for a key, which must not be cut out of answers.
_SHORTEST_SECRET = 16
_FIRST_BACKOFF, _LONGEST_BACKOFF = 0.5, 30


class Server:
    def __init__(self, config: ServerSettings) -> None:
        self.config, self._stopping = config, Event()
        self._key = os.environ.get(config.key_variable, "").strip()
        if not re.fullmatch(r"[!-~]*", self._key):
            raise BenchError(
                f"the key in {config.key_variable} holds a space or a character outside ASCII; copy it again."
            )

    def answers(self, requests: Mapping[K, dict[str, Any]]) -> Iterator[tuple[K, Answer]]:
        """Each request's answer as it arrives. After a failure or an interruption no new request starts.

        The answers in flight, which are paid for, are then still given before the error is raised.
        """
        self._stopping.clear()
        # A redirect would take the key to a server that the settings do not name.
        http = openai.DefaultHttpxClient(event_hooks={"request": [self._set_headers]}, follow_redirects=False)
        options: dict[str, Any] = {"api_key": "unused", "max_retries": 0, "timeout": self.config.timeout}
        client = openai.OpenAI(base_url=self.config.base_url, http_client=http, **options)
        with client, ThreadPoolExecutor(self.config.concurrency) as pool:
            waiting = {}
            try:
                for key, request in requests.items():
                    waiting[pool.submit(self._answer, client, request)] = key
                for future in as_completed(waiting):
                    if answer := future.result():
                        yield waiting.pop(future), answer
            except (Exception, KeyboardInterrupt):
                self._stopping.set()
                for future in as_completed(waiting):
                    if not future.exception() and (answer := future.result()):
                        yield waiting[future], answer
                raise
            finally:
                self._stopping.set()

    def stop(self) -> None:
        """Start no further request."""
        self._stopping.set()

    def _set_headers(self, request: Any) -> None:
        """The library adds headers from OPENAI_ variables, which are meant for one company's server alone."""
        request.headers.clear()
        request.headers.update({"Host": request.url.netloc.decode(), "Content-Length": str(len(request.content))})
        request.headers.update({"Content-Type": "application/json", "Accept": "*/*", "User-Agent": "nlgbench"})
        request.headers.update({"Authorization": f"Bearer {self._key or 'none'}"})
        request.headers.update(self.config.extra_headers())

    def _answer(self, client: openai.OpenAI, request: dict[str, Any]) -> Answer | None:
        """None where another request has failed meanwhile. The library's own retries ignore a long Retry-After."""
        pause = 0.0
        for tries in count():
            if self._stopping.wait(pause):
                break
            try:
                answer = self._try(client, request)
                return replace(answer, text=self._hidden(answer.text, _SHORTEST_SECRET))
            except NoAnswer as failure:
                cause, way_out, wait = failure.cause, failure.way_out, failure.wait
            if wait and wait > self.config.longest_wait:
                way_out = f"It asks for a pause of {wait:,.0f} seconds. Run again then, or raise longest_wait."
            if wait is None or wait > self.config.longest_wait or tries == self.config.retries:
                self._stopping.set()
                # Raised out here, so that it does not carry the library's error, which can quote the key.
                raise BenchError(f"{self.config.base_url} {cause}.\n{way_out} The answers so far are kept.")
            pause = wait or min(_FIRST_BACKOFF * 2**tries, _LONGEST_BACKOFF) * random.uniform(0.75, 1)
            print(f"The server {cause}. Trying again in {pause:.1f} s.", file=sys.stderr, flush=True)
        return None

    def _try(self, client: openai.OpenAI, request: dict[str, Any]) -> Answer:
        try:
            reply = client.post("/chat/completions", body=request, cast_to=bytes)
        except openai.APIStatusError as error:
            if error.status_code == 400 and error.code == "content_filter":
                return REFUSAL
            raise self._explain(error, request) from None
        except openai.APITimeoutError:
            raise NoAnswer("did not answer in time", "Raise the setting timeout, or lower concurrency.", 0) from None
        except openai.APIConnectionError:
            raise NoAnswer("cannot be reached", "Check that the server runs, and the setting base_url.", 0) from None
        return read_completion(reply, request)

    def _explain(self, error: openai.APIStatusError, request: dict[str, Any]) -> NoAnswer:
        status, headers = error.status_code, error.response.headers
        if status in (401, 403):
            cause = f"{'refused the key' if self._key else 'wants a key'} (HTTP {status})"
            return NoAnswer(cause, f"Put one in the environment variable {self.config.key_variable}.")
        said = " ".join(self._hidden(headers.get("Location") or error.response.text).split())[:300]
        cause = f"answered HTTP {status}: {said}"
        if status == 429:
            return NoAnswer(cause, "Lower the setting concurrency, or run again later.", _retry_after(headers))
        if status >= 500 or status in (408, 409):
            return NoAnswer(cause, "Run again later.", _retry_after(headers))
        if "max_completion_tokens" in said and "max_tokens" in request:
            return NoAnswer(cause, 'Give the limit in the setting body instead: {"max_completion_tokens": 2000}.')
        return NoAnswer(cause, "Check the settings model, base_url and body.")

    def _hidden(self, text: str, shortest: int = 1) -> str:
        in_headers = [word for value in self.config.extra_headers().values() for word in value.split()]
        for secret in [self._key, *(word for word in in_headers if len(word) >= _SHORTEST_SECRET)]:
            if len(secret) >= shortest:
                # JSON may write a slash with a backslash before it.
                text = re.sub(r"\\?".join(map(re.escape, secret)), "[key]", text)
        return text


def _retry_after(headers: Mapping[str, str]) -> float:
    """The seconds that the server asks for, as a number or a date; 0 where it does not say."""
    for name, seconds in [
        ("Retry-After-Ms", lambda value: float(value) / 1000),
        ("Retry-After", float),
        ("Retry-After", lambda value: parsedate_to_datetime(value).timestamp() - time.time()),
    ]:
        with suppress(KeyError, ValueError):
            return max(0.0, seconds(headers[name]))
    return 0.0
