"""Keeping keys and passwords out of all that is printed or stored."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

HIDDEN = "HIDDEN"

#: These may name something else, such as a field to sort by. They are hidden, but changing one redoes the run.
AMBIGUOUS_NAMES = ("key", "token", "pass", "auth")
# Not every `…_key` or `…_token`, since readers need to see `sort_key` and `eos_token`.
_NAME = re.compile(
    r"(.*_)?(api_?(key|token)|(access|secret|private|license|openai|anthropic|azure|wandb)_?key"
    r"|(access|auth|bearer|session|refresh|hf|hub|github)_?token"
    r"|secret|pass|password|passphrase|passwd|pw|pwd|credentials?|auth|authorization)|token|key",
    re.IGNORECASE,
)
_KEY = re.compile(r"(?<![\w-])(sk-|hf_|ghp_|github_pat_|gsk_|xox.-|AKIA|AIza)(?=[\w-]*[A-Za-z\d]{16})[\w-]+")
_IN_ADDRESS = re.compile(r"(?<=://)[^\s/]+(?=@)|(?:(?<=key=)|(?<=token=)|(?<=sig=))[^\s&]{8,}", re.IGNORECASE)


def is_secret_name(name: str) -> bool:
    return bool(_NAME.fullmatch(name.replace("-", "_")))


def hidden(value: Any, *, secret: bool = False) -> Any:
    """The value as it may be stored. A `secret` is hidden whole; in any other text, API keys and URLs' logins are."""
    if secret and value not in (None, ""):
        return HIDDEN
    if isinstance(value, list | tuple):
        return [hidden(part) for part in value]
    if isinstance(value, Mapping):
        return hidden_table(value)
    if not isinstance(value, str):
        return value
    return _KEY.sub(HIDDEN, _IN_ADDRESS.sub(HIDDEN, value) if "://" in value else value)


def hidden_table(table: Mapping[str, Any], secret: Iterable[str] = ()) -> dict[str, Any]:
    """`hidden` for each setting. Those in `secret` are secrets, as is any text under one of the usual names."""
    declared = {name.lower() for name in secret}

    def is_secret(name: str, value: Any) -> bool:
        return name.lower().replace("-", "_") in declared or (isinstance(value, str) and is_secret_name(name))

    return {name: hidden(value, secret=is_secret(str(name), value)) for name, value in table.items()}


def redacted(text: str, secrets: Iterable[Any]) -> str:
    """`text` with each of the secrets hidden, and the keys and passwords inside them too."""
    whole = [str(secret) for secret in secrets if secret]
    parts = [match[0] for secret in whole for pattern in (_IN_ADDRESS, _KEY) for match in pattern.finditer(secret)]
    for secret in sorted([*whole, *parts, *(part.partition(":")[2] or part for part in parts)], key=len, reverse=True):
        text = text.replace(secret, HIDDEN)
    return text
