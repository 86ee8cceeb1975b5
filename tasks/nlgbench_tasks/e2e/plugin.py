"""The task, as the harness sees it."""

from dataclasses import dataclass
from pathlib import Path

from nlgbench import Example, Input, Prepared, Progress, Task, hookimpl, option
from nlgbench.files import UTF8
from nlgbench_tasks.e2e import demo, meaning, placeholders
from nlgbench_tasks.e2e.card import card

_CREDIT = (
    "the E2E dataset, by Jekaterina Novikova, Ondřej Dušek and Verena Rieser (SIGDIAL 2017, arXiv:1706.09254), "
    "under CC BY-SA 4.0."
)
_TEST_SETS = {
    "dev": "Lists of facts held out for choosing settings, so scores here may be optimistic.",
    "test": "Lists of facts that training never saw, each with several descriptions by people as references.",
}
_CRITERIA = {
    "informativeness": "Does the text give all the facts that are listed about the restaurant?",
    "quality": "How good is the text overall, in grammar, fluency and faithfulness to the listed facts?",
}


@dataclass(frozen=True)
class Options:
    folder: Path | None = option(
        None,
        "A folder with trainset.csv, devset.csv and testset_w_refs.csv. Without it they are downloaded.",
        flag="--from",
    )
    encoding: str = option(UTF8, "The encoding of the files in that folder.")


@dataclass(frozen=True)
class InputOptions:
    mr: str = option(help='A meaning representation, such as "name[Aromi], food[Chinese], area[riverside]".')


class E2E(Task):
    name = "e2e"
    description = "Describe a restaurant from a list of facts about it, called a meaning representation (E2E Challenge)"
    metrics = (
        *("bleu", "nist", "meteor", "rouge_l", "cider"),
        *("slot_error", "slot_added", "slot_missing", "slot_wrong", "slot_repeated"),
    )
    primary = "bleu"
    baseline = "template"
    clusters = "meaning representations"
    instruction = (
        "Facts: {text}\n\n"
        "Describe this restaurant in one or two sentences. State all of these facts and no other. "
        "Reply with the description alone."
    )
    test_sets = _TEST_SETS
    criteria = _CRITERIA
    options = Options
    input_options = InputOptions
    real_data = "bench prepare e2e"
    official_credit = f"The official files of {_CREDIT}"

    def prepare(self, options: Options, files: Path, progress: Progress) -> Prepared:
        from nlgbench_tasks.e2e.sources import read

        splits, official = read(options.folder, options.encoding, progress)
        splits = {
            name: [Example(example.input, tuple(map(self.normalise, example.references))) for example in examples]
            for name, examples in splits.items()
        }
        trained = {example.input.id for example in splits["train"]}
        notes = [
            f"{seen} of the meaning representations in {name} are also in the training set."
            for name in ("dev", "test")
            if (seen := sum(example.input.id in trained for example in splits[name]))
        ]
        credit = self.official_credit if official else f"Files that differ from, but are laid out as, {_CREDIT}"
        return Prepared(splits, card(splits), notes, credit)

    def demo(self, files: Path, progress: Progress, *, tiny: bool = False) -> Prepared:
        splits = demo.splits(tiny=tiny)
        return Prepared(splits, card(splits), credit="Synthetic restaurant descriptions, written by a small grammar.")

    def make_input(self, options: InputOptions) -> Input:
        return meaning.as_input(options.mr.strip())

    def display(self, input: Input) -> list[tuple[str, str]]:
        return [(meaning.LABELS.get(slot, slot.capitalize()), value) for slot, value in input.fields.items()]

    def mask(self, example: Example) -> Example:
        return placeholders.mask(example)

    def unmask(self, input: Input, output: str) -> str:
        return placeholders.unmask(input.fields, output)


@hookimpl
def tasks() -> list[Task]:
    return [E2E()]
