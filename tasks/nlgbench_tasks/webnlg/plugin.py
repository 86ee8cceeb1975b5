"""The task, as the harness sees it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from nlgbench import BenchError, Board, Example, Input, Prepared, Progress, Table, Task, fingerprint, hookimpl, option
from nlgbench_tasks.cards import sizes
from nlgbench_tasks.remarks import remarks
from nlgbench_tasks.webnlg import demo
from nlgbench_tasks.webnlg.triples import as_input

#: The fingerprint of the release's entries. An archive's own checksum can change when its server packs it again.
_OFFICIAL = "69ee52db898fbd6e"
_CREDIT = (
    "WebNLG 3.0 in English, by Thiago Castro Ferreira, Claire Gardent, Nikolai Ilinykh, Chris van der Lee, "
    "Simon Mille, Diego Moussallem and Anastasia Shimorina (WebNLG+ 2020), under CC BY-NC-SA 4.0, "
    "from gitlab.com/shimorina/webnlg-dataset."
)
_TEST_SETS = {
    "dev": "Sets of facts held out for choosing settings, about things that training has seen.",
    "test": "The 2020 challenge's whole test set, which the three further sets divide between them.",
    "test-seen": "New combinations of facts about things that training has seen.",
    "test-unseen-entities": "Things that training never saw, of kinds that it did.",
    "test-unseen-categories": "Facts from three kinds of thing that training never saw: films, music and scientists.",
}
_CRITERIA = {
    "correctness": "Where the text states one of the facts, does it get the subject, property and value right?",
    "coverage": "Does the text state all of the facts?",
    "relevance": "Does the text state nothing but these facts?",
    "structure": "Is the text grammatical and well put together?",
    "fluency": "Does the text read naturally, as a whole that is easy to follow?",
}


@dataclass(frozen=True)
class Options:
    source: Path | None = option(
        None, "The release's folder or zip file. Without it the release is downloaded.", flag="--from"
    )


@dataclass(frozen=True)
class InputOptions:
    triples: str = option(help='Facts, with " ; " between them: "Ada | birthPlace | Oslo ; Ada | occupation | Pilot".')


class WebNLG(Task):
    name = "webnlg"
    description = "Write a short text that states a set of facts, each a subject, a property and a value (WebNLG 3.0)"
    metrics = ("bleu", "bleu_webnlg", "chrfpp", "meteor", "specificity", "copied", "length")
    primary = "bleu"
    baseline = "template"
    clusters = "sets of facts"
    case = "keep"  # as the challenge's scorer does
    instruction = (
        "Facts: {text}\n\n"
        "Write a short text in English that states all of these facts and no other. Reply with the text alone."
    )
    test_sets = _TEST_SETS
    criteria = _CRITERIA
    options = Options
    input_options = InputOptions
    real_data = "bench prepare webnlg"
    official_credit = _CREDIT

    def prepare(self, options: Options, files: Path, progress: Progress) -> Prepared:
        from nlgbench_tasks.webnlg.sources import TYPES, read

        splits = read(options.source, progress)
        entries = [
            [each.input.fields["triples"], each.references]
            for name in ("train", "dev", "test")
            for each in splits[name]
        ]
        credit = (
            _CREDIT if fingerprint(entries) == _OFFICIAL else f"Files that differ from, but are laid out as, {_CREDIT}"
        )
        notes = []
        if not any(name.startswith("test-") for name in splits):
            notes.append(
                f"The folder test has no {TYPES}, so `test` is not divided into seen and unseen items. "
                "Put that file of the 2020 challenge there, and prepare again with --from."
            )
        return Prepared(splits, _card(splits), notes, credit)

    def demo(self, files: Path, progress: Progress, *, tiny: bool = False) -> Prepared | None:
        if not tiny:
            return None
        splits = demo.splits()
        return Prepared(splits, _card(splits), credit="Synthetic facts about people, worded by a small grammar.")

    def make_input(self, options: InputOptions) -> Input:
        triples = [triple for triple in options.triples.replace(" ; ", "\n").splitlines() if triple.strip()]
        if not triples or any(triple.count("|") > 2 for triple in triples):
            raise BenchError('--triples takes facts as "subject | property | value", with " ; " between them.')
        return as_input(options.triples, triples)

    def display(self, input: Input) -> list[tuple[str, str]]:
        return [(subject, f"{property}: {value}") for subject, property, value in input.fields["facts"]]

    def remarks(self, board: Board) -> list[str]:
        return remarks(board)


def _card(splits: Mapping[str, Sequence[Example]]) -> list[Table]:
    def values(examples: Sequence[Example], part: slice) -> list[tuple[str, ...]]:
        return [tuple(triple[part]) for example in examples for triple in example.input.fields["triples"]]

    parts = {"Whole triple": slice(0, 3), "Subject": slice(0, 1), "Property": slice(1, 2)}
    trained = {label: set(values(splits["train"], part)) for label, part in parts.items()}
    seen: list[list[str | float]] = []
    for name, examples in splits.items():
        if name != "train":
            found = [[value in trained[label] for value in values(examples, part)] for label, part in parts.items()]
            seen.append([name, *(round(100 * sum(each) / len(each), 1) for each in found)])
    return [
        sizes(splits, "Sets of facts", "Triples", lambda input: len(input.fields["triples"])),
        Table("Seen in training", ["Split", *parts], seen, "The per cent of each split's triples."),
    ]


@hookimpl
def tasks() -> list[Task]:
    return [WebNLG()]
