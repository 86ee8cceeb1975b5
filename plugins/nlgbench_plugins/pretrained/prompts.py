"""From an input to a conversation: the instruction, after any worked examples."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import msgspec

from nlgbench import BenchError, Example, Input, Task, item_seed, setting

Conversation = list[dict[str, str]]

BARE = "{text}"
INPUTS_CUT = "inputs cut short"


@dataclass(frozen=True, kw_only=True)
class PromptSettings:
    """The settings of a system that is asked in words."""

    prompt: str | None = setting(None, "What to ask, with {text} or a field's name in braces. Default: the task's.")
    shots: int = setting(0, "Training examples shown before each input.", at_least=0)
    max_input_characters: int | None = setting(None, "Where a long input, and each of its fields, is cut.", above=0)
    temperature: float = setting(
        0.0, "The sampling temperature. 0 always takes the likeliest token.", decoding=True, at_least=0
    )
    max_tokens: int = setting(135, "The most tokens in an answer.", decoding=True, above=0)


@dataclass(frozen=True)
class Prompt:
    """A template, the turns that come before it, and how much of an input goes into it."""

    template: str
    shown: Conversation
    max_characters: int | None = None

    @classmethod
    def build(cls, config: PromptSettings, default: str, train_set: Sequence[Example], seed: int) -> Self:
        if config.shots > len(train_set):
            raise BenchError(f"the setting shots is {config.shots}, but there are {len(train_set)} training examples.")
        alone, shown = cls(config.prompt or default, [], config.max_input_characters), []
        for example in sorted(train_set, key=lambda example: item_seed(seed, example.input.id))[: config.shots]:
            shown += [*alone.conversation(example.input), {"role": "assistant", "content": example.references[0]}]
        return replace(alone, shown=shown)

    def save(self, model_dir: Path) -> None:
        (model_dir / "prompt.json").write_bytes(msgspec.json.format(msgspec.json.encode(self)))

    @classmethod
    def load(cls, model_dir: Path) -> Self:
        return msgspec.json.decode((model_dir / "prompt.json").read_bytes(), type=cls)

    def conversation(self, input: Input) -> Conversation:
        return [*self.shown, {"role": "user", "content": fill(self.template, input, "prompt", self.max_characters)}]

    def cuts(self, input: Input) -> bool:
        """Whether the model is shown less than the template asks for."""
        return self.conversation(input) != replace(self, max_characters=None).conversation(input)


def fill(template: str, input: Input, setting_name: str, max_characters: int | None = None) -> str:
    """The template with the input's text and fields in its braces. Those are cut, never the words round them."""
    values = {**input.fields, "text": input.text}
    try:
        return template.format_map({k: v[:max_characters] if isinstance(v, str) else v for k, v in values.items()})
    except (LookupError, ValueError, AttributeError, TypeError) as error:
        known = ", ".join(f"{{{name}}}" for name in values)
        raise BenchError(
            f'the setting {setting_name} cannot be filled in for the input "{input.id}": {error}.\n'
            f"It can use {known}. Write a brace that is only text twice: {{{{ or }}}}."
        ) from None


def instruction(task: Task) -> str:
    """What a model that has not been trained on the task is asked."""
    description = task.description.replace("{", "{{").replace("}", "}}")
    return task.instruction or f"{description}\n\n{BARE}".lstrip()
