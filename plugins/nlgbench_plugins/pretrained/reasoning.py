"""What a model thinks aloud is no part of its answer."""

import re

_MARKS = {
    **{f"<{tag}>": f"</{tag}>" for tag in ("think", "thinking", "thought", "reasoning", "seed:think")},
    "[THINK]": "[/THINK]",
    "◁think▷": "◁/think▷",
    "<|channel|>analysis<|message|>": "<|channel|>final<|message|>",
    "<|channel>": "<channel|>",
}
_OPEN, _CLOSE = ("(?:" + "|".join(map(re.escape, marks)) + ")" for marks in (_MARKS, _MARKS.values()))


def without_reasoning(text: str) -> str:
    """The answer alone. The prompt may hold the opening mark, and a token limit may cut off the closing one."""
    for reasoning in (f"{_OPEN}.*?{_CLOSE}", f"^.*{_CLOSE}", f"{_OPEN}.*"):
        text = re.sub(reasoning, "", text, flags=re.DOTALL)
    return text.strip()


def opening_mark(prompt: str) -> str:
    """The mark with which a prompt ends where it makes the model begin by reasoning, or nothing."""
    return next((mark for mark in _MARKS if prompt.rstrip().endswith(mark)), "")


def is_part_of_a_mark(token: str) -> bool:
    return any(token in mark for pair in _MARKS.items() for mark in pair)
