"""The control that hands the input back: as specific as a text can be, with nothing written at all."""

from collections.abc import Sequence

from nlgbench import Input, System, Task, hookimpl


@hookimpl
def system() -> System:
    description = "The input itself, copied; for reviews, the product's description"
    return System(name="copy", role="control", description=description, placeholders=False)


@hookimpl
def generate(inputs: Sequence[Input], task: Task) -> list[str]:
    return [task.content(input) for input in inputs]
