"""A task: say a town's weather."""

from dataclasses import dataclass

from nlgbench import Example, Input, Prepared, Task, hookimpl, option

SKIES = ("sunny", "cloudy", "wet", "windy", "foggy")


@dataclass(frozen=True)
class Options:
    train: int = option(20, "Training examples.")
    test: int = option(12, "Test examples.")


def examples(split, size):
    pairs = [(f"{split}ton{number}", SKIES[number % len(SKIES)]) for number in range(size)]
    return [
        Example(
            Input(town, f"{town} {sky}", {"text": f"{town} {sky}"}),
            (f"it is {sky} in {town} today and all week", f"today it is very {sky} in {town}"),
        )
        for town, sky in pairs
    ]


class Weather(Task):
    name, metrics, primary, baseline, options = "weather", ("chrf",), "chrf", "forecaster", Options

    def prepare(self, options, files, progress):
        sizes = {"train": options.train, "dev": 10, "test": options.test}
        return Prepared({split: examples(split, size) for split, size in sizes.items()})


@hookimpl
def tasks():
    return [Weather()]
