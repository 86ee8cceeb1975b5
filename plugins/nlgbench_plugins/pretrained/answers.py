"""Answers kept as they arrive, so that an interrupted run asks for none of them again."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any

import msgspec

from nlgbench import Progress


@dataclass(frozen=True)
class Answer:
    """A model's text, without its reasoning. A refusal has no text."""

    text: str
    cut_off: bool = False
    refused: bool = False


def key_of(request: Any, seed: int) -> str:
    """A name for all that decides an answer. The item's seed tells one sample from the next."""
    return sha256(json.dumps([request, seed], sort_keys=True).encode()).hexdigest()


class AnswerCache:
    """A file that only grows, with a key and its answer on each line."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / "answers.jsonl"
        self.answers: dict[str, Answer] = {}
        self.path.touch()
        for line in self.path.read_bytes().splitlines():
            with suppress(ValueError, msgspec.DecodeError):  # a crash cut this line short
                self.answers.update(msgspec.json.decode(line, type=dict[str, Answer]))

    def __contains__(self, key: str) -> bool:
        return key in self.answers

    def add(self, key: str, answer: Answer) -> None:
        self.answers[key] = answer
        if not answer.refused:
            with self.path.open("ab") as file:
                # The break comes first, to end any line that was cut short.
                file.write(b"\n" + msgspec.json.encode({key: answer}))

    def outputs(self, keys: Sequence[str], progress: Progress) -> list[str]:
        """The texts, with a tally of those that are not whole answers, whenever they were made."""
        answers = [self.answers[key] for key in keys]
        progress.tally("answers cut off at the token limit", sum(answer.cut_off for answer in answers))
        progress.tally("refusals scored as empty outputs", sum(answer.refused for answer in answers))
        return [answer.text for answer in answers]
