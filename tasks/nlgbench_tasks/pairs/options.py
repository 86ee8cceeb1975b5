"""The flags of `bench prepare pairs` and `bench generate`."""

from dataclasses import dataclass
from pathlib import Path

from nlgbench import option
from nlgbench.files import UTF8

METRICS = ("bleu", "chrfpp", "rouge_l", "specificity", "copied", "repetition", "length")


@dataclass(frozen=True)
class Options:
    train: Path = option(help="A table with the columns input and reference. Given alone, it is split in three.")
    dev: Path | None = option(None, "The development table. Without it, a share of --train is held out.")
    test: Path | None = option(None, "The test table. Without it, a share of --train is held out.")
    test_set: tuple[Path, ...] = option((), "A further test table: hard.csv becomes the set test-hard. Repeatable.")

    input_column: tuple[str, ...] = option((), "The column of inputs. Repeat it to join several into one input.")
    reference_column: tuple[str, ...] = option((), "A column of references. Repeatable.")
    id_column: str | None = option(None, "The column of ids, where it is not named id.")
    ids: bool = option(True, "With --no-ids, ids are ignored, and rows with one input make one item.")
    cluster_column: str | None = option(None, "The column that says which items belong together, if not named cluster.")
    split_column: str | None = option(None, "The column that gives each row's split, where it is not named split.")
    field: tuple[str, ...] = option((), "A further column for prompts to use, as {NAME}. Repeatable.")
    encoding: str = option(UTF8, "The encoding of the tables.")

    dev_share: float = option(0.1, "The share of items held out where there is no --dev.", above=0, below=1)
    test_share: float = option(0.1, "The share of items held out where there is no --test.", above=0, below=1)
    seed: int = option(0, "Decides which items are held out.")
    drop_overlap: bool = option(False, "Drop the training items whose inputs are also in dev or a test set.")

    metrics: str = option(",".join(METRICS), "The board's metrics, between commas. The first ranks the systems.")
    case: str | None = option(None, "keep or lower, for the metrics. By default each does as its official tool does.")
    tokeniser: str | None = option(None, "The metrics' tokeniser, such as intl or zh. By default each has its own.")
    description: str | None = option(None, "The task in a sentence, for readers of the board and pretrained models.")
    credit: str = option("", "The data's origin and licence, for the board.")


@dataclass(frozen=True)
class InputOptions:
    text: str = option(help="The input to generate from.")
    field: tuple[str, ...] = option((), "NAME=VALUE, for a field that the prompt uses. Repeatable.")
