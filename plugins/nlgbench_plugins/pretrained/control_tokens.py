"""A text that holds a tokenizer's control token, such as `</s>`, is still only text."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any


def control_tokens(tokenizer: Any) -> dict[int, str]:
    return {number: token.content for number, token in tokenizer.added_tokens_decoder.items() if token.special}


def escaper(tokenizer: Any) -> Callable[[str], str]:
    """A function that puts a space into whatever the tokenizer would take for a control token."""
    pattern = re.compile("|".join(map(re.escape, control_tokens(tokenizer).values())) or "(?!)")
    return partial(pattern.sub, lambda found: f"{found[0][0]} {found[0][1:]}")
