"""The settings that say which server is asked, and how."""

import json
import re
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from nlgbench import BenchError, setting
from nlgbench_plugins.pretrained.prompts import Conversation


@dataclass(frozen=True, kw_only=True)
class ServerSettings:
    model: str = setting(help="The model's name on the server.")
    base_url: str = setting(help="The server's address, such as http://localhost:8080/v1.")
    # Not OPENAI_API_KEY: a key that is set for one company must not go to whichever server is named.
    key_variable: str = setting(
        "NLGBENCH_API_KEY", "The environment variable that holds the key.", affects_result=False
    )
    headers: str = setting("{}", "A JSON object of HTTP headers to send.", affects_result=False, secret=True)
    body: str = setting("{}", "A JSON object of fields to add to each request; null removes one.", decoding=True)
    concurrency: int = setting(8, "Requests in flight at once.", affects_result=False, above=0)
    retries: int = setting(6, "Further tries of a request that may yet succeed.", affects_result=False, at_least=0)
    timeout: float = setting(300.0, "Seconds to wait for an answer.", affects_result=False, above=0)
    longest_wait: float = setting(
        3600.0, "The most seconds to wait when the server asks for a pause.", affects_result=False, at_least=0
    )

    def __post_init__(self) -> None:
        self.extra_fields()
        self.extra_headers()
        # These two are stored with the run, so they must hold no secret. Nor may their errors repeat them.
        if not _is_plain_address(self.base_url):
            raise BenchError(
                "the setting base_url must be an address such as http://localhost:8080/v1, "
                "with no user name, password or query.\nPut a key in the environment variable NLGBENCH_API_KEY."
            )
        if not re.fullmatch(r"[A-Z_][A-Z0-9_]*", self.key_variable):
            raise BenchError("the setting key_variable must name an environment variable, in capitals; not hold a key.")

    def extra_fields(self) -> dict[str, Any]:
        return _json_object(self.body, "body", '{"top_p": 0.9}')

    def extra_headers(self) -> dict[str, str]:
        headers = _json_object(self.headers, "headers", '{"OpenAI-Project": "proj_1"}')
        if not all(re.fullmatch(r"[\w-]+\n[!-~]([ -~]*[!-~])?", f"{k}\n{v}", re.ASCII) for k, v in headers.items()):
            raise BenchError("the setting headers holds a name or a value that HTTP cannot send; use plain ASCII.")
        return {name: str(value) for name, value in headers.items()}

    def request(self, messages: Conversation, **fields: Any) -> dict[str, Any]:
        """The body of a chat completion request: `fields`, as the setting body changes them."""
        extra = self.extra_fields()
        if extra.get("max_completion_tokens") is not None:
            fields.pop("max_tokens", None)
        whole = {"model": self.model, "messages": messages, **fields, **extra}
        return {name: value for name, value in whole.items() if value is not None}


def _json_object(text: str, name: str, example: str) -> dict[str, Any]:
    try:
        return {**json.loads(text)}
    except (ValueError, TypeError):
        raise BenchError(f"the setting {name} must be a JSON object, such as {example}.") from None


def _is_plain_address(address: str) -> bool:
    try:
        parts = urlsplit(address)
        parts.port  # noqa: B018 (it raises where the port is not one)
    except ValueError:
        return False
    return parts.scheme in ("http", "https") and bool(parts.hostname) and "@" not in parts.netloc and not parts.query
