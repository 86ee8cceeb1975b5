"""Any model behind an OpenAI-compatible server."""

import json
import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path
from threading import Event
from typing import Any
from urllib.parse import urlsplit

from nlgbench import BenchError, Example, Input, Progress, System, Task, hookimpl, item_seed, setting
from nlgbench_plugins.pretrained.answers import Answers, key_of
from nlgbench_plugins.pretrained.extras import require
from nlgbench_plugins.pretrained.prompts import Prompt, PromptSettings, instruction


@dataclass(frozen=True, kw_only=True)
class Settings(PromptSettings):
    model: str = setting(help="The model's name on the server.")
    base_url: str = setting(help="The server's address, such as http://localhost:8080/v1.")
    # Not OPENAI_API_KEY: a key that is set for one company must not go to whichever server is named.
    key_variable: str = setting(
        "NLGBENCH_API_KEY", "The environment variable that holds the key.", affects_result=False
    )
    body: str = setting("{}", "A JSON object of fields to add to each request; null removes one.", decoding=True)
    concurrency: int = setting(8, "Requests in flight at once.", affects_result=False, above=0)
    retries: int = setting(6, "Further tries of a request that may yet succeed.", affects_result=False, at_least=0)
    timeout: float = setting(300.0, "Seconds to wait for an answer.", affects_result=False, above=0)

    def __post_init__(self) -> None:
        self.extra_fields()
        # Settings are stored with the run, so these two must hold no secret. Nor may their errors repeat them.
        if not _is_plain_address(self.base_url):
            raise BenchError(
                "the setting base_url must be an address such as http://localhost:8080/v1, "
                "with no user name, password or query.\nPut a key in the environment variable NLGBENCH_API_KEY."
            )
        if not re.fullmatch(r"[A-Z_][A-Z0-9_]*", self.key_variable):
            raise BenchError("the setting key_variable must name an environment variable, in capitals; not hold a key.")

    def extra_fields(self) -> dict[str, Any]:
        try:
            return {**json.loads(self.body)}
        except (ValueError, TypeError):
            raise BenchError('the setting body must be a JSON object, such as {"top_p": 0.9}.') from None


@hookimpl
def system() -> System:
    description = "A model behind an OpenAI-compatible server, prompted"
    return System(name="api", description=description, settings=Settings, pretrained=True, placeholders=False)


@hookimpl
def train(train_set: Sequence[Example], model_dir: Path, config: Settings, task: Task, seed: int) -> None:
    Prompt.build(config, instruction(task), train_set, seed).save(model_dir)


@hookimpl
def generate(
    inputs: Sequence[Input], model_dir: Path, checkpoint_dir: Path, config: Settings, seed: int, progress: Progress
) -> list[str]:
    require("openai", "api")
    from nlgbench_plugins.pretrained.server import Server

    prompt, answers, failed = Prompt.load(model_dir), Answers(checkpoint_dir), Event()
    requests = [_request(prompt, input, config, seed) for input in inputs]
    keys = [key_of(request) for request in requests]
    missing = {key: request for key, request in zip(keys, requests, strict=True) if key not in answers.texts}
    server = Server(config.base_url, config.key_variable, config.retries, config.timeout)

    def fetch(key: str) -> None:
        try:
            if not failed.is_set():
                answers.add(key, server.answer(missing[key]))
        except Exception:
            failed.set()
            raise

    # Leaving the pool waits for the requests in flight, so what is paid for is kept even when another has failed.
    with server.client, ThreadPoolExecutor(config.concurrency) as pool:
        try:
            for done, future in enumerate(as_completed([pool.submit(fetch, key) for key in missing]), 1):
                future.result()
                progress(len(keys) - len(missing) + done, len(keys), "asking")
        finally:
            failed.set()
    return [answers.texts[key] for key in keys]


def _request(prompt: Prompt, input: Input, config: Settings, seed: int) -> dict[str, Any]:
    fields = {
        "temperature": config.temperature,
        "max_tokens": config.max_tokens,
        "seed": item_seed(seed, input.id) % 2**31,
        **config.extra_fields(),
    }
    kept = {name: value for name, value in fields.items() if value is not None}
    return {"model": config.model, "messages": prompt.conversation(input), "extra_body": kept}


def _is_plain_address(address: str) -> bool:
    try:
        parts = urlsplit(address)
        parts.port  # noqa: B018 (it raises where the port is not one)
    except ValueError:
        return False
    return parts.scheme in ("http", "https") and bool(parts.hostname) and "@" not in parts.netloc and not parts.query
