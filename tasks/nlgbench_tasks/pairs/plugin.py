"""The task, as the harness sees it."""

from pathlib import Path

from nlgbench import BenchError, Board, Input, Prepared, Progress, Task, fingerprint, hookimpl
from nlgbench_tasks.pairs import card, dataset, demo
from nlgbench_tasks.pairs.options import METRICS, InputOptions, Options
from nlgbench_tasks.pairs.sources import as_input, tidy
from nlgbench_tasks.pairs.splits import cluster_of
from nlgbench_tasks.remarks import remarks

_TEST_SETS = {
    "dev": "Items held out for choosing settings, so scores here may be optimistic.",
    "test": "Items held out for the final scores.",
}


class Pairs(Task):
    name = "pairs"
    description = "Write the text that belongs to each input, as learnt from any table of inputs and references"
    metrics = METRICS
    primary = METRICS[0]
    instruction = "{text}"
    test_sets = _TEST_SETS
    options = Options
    input_options = InputOptions

    def prepare(self, options: Options, files: Path, progress: Progress) -> Prepared:
        return dataset.build(options, progress)

    def demo(self, files: Path, progress: Progress, *, tiny: bool = False) -> Prepared | None:
        if not tiny:
            return None
        splits = demo.splits()
        return Prepared(splits, [card.size(splits)], credit="Synthetic reminders, written from two patterns.")

    def make_input(self, options: InputOptions) -> Input:
        fields = {}
        for pair in options.field:
            name, equals, fields[name] = pair.partition("=")
            if not equals:
                raise BenchError(f'--field takes NAME=VALUE, not "{pair}".')
        if not (text := tidy(options.text)):
            raise BenchError("--text is empty.")
        return as_input(text, fields)

    def normalise(self, text: str) -> str:
        return tidy(text)

    def display(self, input: Input) -> list[tuple[str, str]]:
        shown = {name: value for name, value in input.fields.items() if value and name != "cluster"}
        return [(name.replace("_", " ").capitalize(), value) for name, value in shown.items()]

    def cluster(self, input: Input) -> str:
        """The cluster column's value, or else the input; as a fingerprint, which gives no text away."""
        return fingerprint(cluster_of(input))

    def remarks(self, board: Board) -> list[str]:
        return remarks(board)


@hookimpl
def tasks() -> list[Task]:
    return [Pairs()]
