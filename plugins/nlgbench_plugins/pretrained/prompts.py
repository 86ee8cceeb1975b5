"""From an input to a conversation: the instruction, after any worked examples."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from nlgbench import BenchError, Example, Input, Task, item_seed, setting

Conversation = list[dict[str, str]]

BARE = "{text}"
_INSTRUCTIONS = {
    "reviews": (
        "Product description: {description}\n\n"
        "You bought this product, and you rate it {rating} out of 5 stars. "
        "Write your review, in about 50 words. Reply with the review alone."
    ),
    "e2e": (
        "Facts: {text}\n\n"
        "Describe this restaurant in one or two sentences. State all of these facts and no other. "
        "Reply with the description alone."
    ),
}


@dataclass(frozen=True, kw_only=True)
class PromptSettings:
    """The settings of a system that is asked in words."""

    prompt: str | None = setting(None, "What to ask, with {text} or a field's name in braces. Default: the task's.")
    shots: int = setting(0, "Training examples shown before each input.", at_least=0)
    temperature: float = setting(0.0, "Of sampling; 0 always takes the likeliest token.", decoding=True, at_least=0)
    max_tokens: int = setting(135, "The most tokens in an answer.", decoding=True, above=0)


@dataclass(frozen=True)
class Prompt:
    """A template, and the turns that come before it."""

    template: str
    shown: Conversation

    @classmethod
    def build(cls, config: PromptSettings, default: str, train_set: Sequence[Example], seed: int) -> "Prompt":
        if config.shots > len(train_set):
            raise BenchError(f"the setting shots is {config.shots}, but there are {len(train_set)} training examples.")
        bare, shown = cls(config.prompt or default, []), []
        for example in sorted(train_set, key=lambda example: item_seed(seed, example.input.id))[: config.shots]:
            shown += [*bare.conversation(example.input), {"role": "assistant", "content": example.references[0]}]
        return cls(bare.template, shown)

    def save(self, model_dir: Path) -> None:
        (model_dir / "prompt.json").write_text(json.dumps(vars(self), indent=2))

    @classmethod
    def load(cls, model_dir: Path) -> "Prompt":
        return cls(**json.loads((model_dir / "prompt.json").read_text()))

    def conversation(self, input: Input) -> Conversation:
        values = {**input.fields, "text": input.text}
        try:
            question = self.template.format_map(values)
        except (LookupError, ValueError, AttributeError, TypeError) as error:
            known = ", ".join(f"{{{name}}}" for name in values)
            raise BenchError(
                f'the setting prompt cannot be filled in for the input "{input.id}": {error}.\n'
                f"It can use {known}. Write a brace that is only text twice: {{{{ or }}}}."
            ) from None
        return [*self.shown, {"role": "user", "content": question}]


def instruction(task: Task) -> str:
    """What a model that has not been trained on the task is asked."""
    return _INSTRUCTIONS.get(task.name, f"{task.description}\n\n{BARE}".lstrip())
