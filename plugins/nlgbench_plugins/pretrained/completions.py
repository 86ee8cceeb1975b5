"""From a server's reply to an answer, or to the reason why it holds none."""

import json
from typing import Any

from nlgbench_plugins.pretrained.answers import Answer
from nlgbench_plugins.pretrained.reasoning import without_reasoning

# Servers differ in their words for why an answer ended.
_CUT_OFF = {"length", "max_tokens", "model_length"}
_REFUSED = {"content_filter", "refusal", "safety", "recitation", "prohibited_content", "blocklist", "sensitive"}
_FAILED = {"error", "abort", "cancelled", "network_error", "insufficient_system_resource"}
_CALLED_A_TOOL = {"tool_calls", "function_call"}

REFUSAL = Answer("", refused=True)


class NoAnswer(Exception):
    """A request came to nothing. `wait` is None where another try cannot help, or the seconds that the server asks."""

    def __init__(self, cause: str, way_out: str, wait: float | None = None) -> None:
        super().__init__(cause)
        self.cause, self.way_out, self.wait = cause, way_out, wait


def read_completion(reply: bytes, request: dict[str, Any]) -> Answer:
    try:
        choice = json.loads(reply)["choices"][0]
        message, reason = choice.get("message") or {}, str(choice.get("finish_reason")).lower()
        text, refused = _content(message)
    except (AttributeError, LookupError, TypeError, ValueError):
        way_out = "Check the setting base_url, which usually ends in /v1."
        raise NoAnswer("did not answer with a chat completion", way_out) from None
    if refused or reason.partition(":")[0] in _REFUSED:
        return REFUSAL
    if reason in _FAILED or choice.get("error"):
        raise NoAnswer("failed while it wrote an answer", "Run again later.", wait=0)
    if reason in _CALLED_A_TOOL:
        raise NoAnswer("answered with a call to a tool", "Take the tools out of the setting body.")
    # An answer that was cut inside a character can end in half a surrogate pair, which no file can hold.
    if text := without_reasoning(text.encode(errors="ignore").decode()):
        return Answer(text, cut_off=reason in _CUT_OFF)
    if reason in _CUT_OFF:
        limit = "max_completion_tokens in the setting body" if "max_completion_tokens" in request else None
        raise NoAnswer(
            "reached the token limit before it began to answer",
            f"Raise {limit or 'the setting max_tokens'}: a model's reasoning counts against it.",
        )
    raise NoAnswer("answered with no text", "Run again later, or check the settings model and prompt.", wait=0)


def _content(message: dict[str, Any]) -> tuple[str, bool]:
    """The text, which may come as a list of parts, and whether the model refused."""
    content = message.get("content") or ""
    parts = [{"text": part} if isinstance(part, str) else part for part in _as_list(content)]
    text = "".join(part["text"] for part in parts if part.get("type", "text") in ("text", "output_text"))
    return text, bool(message.get("refusal")) or any(part.get("type") == "refusal" for part in parts)


def _as_list(content: Any) -> list[Any]:
    return content if isinstance(content, list) else [content]
