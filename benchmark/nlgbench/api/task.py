"""What a task plugin provides."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from itertools import cycle
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from nlgbench.api.data import Example, Input, Table
from nlgbench.api.errors import require_known
from nlgbench.api.hashing import item_seed
from nlgbench.api.options import file_flags
from nlgbench.api.progress import Progress
from nlgbench.api.settings import option

if TYPE_CHECKING:
    from nlgbench.api.board import Board
    from nlgbench.api.metric import Case

#: The attributes of a task that a dataset may set for itself.
CHOICES = {
    *("metrics", "primary", "baseline", "case", "tokeniser"),
    *("description", "instruction", "clusters", "test_sets", "criteria"),
}


@dataclass(frozen=True)
class Prepared:
    """A dataset, as a task hands it over.

    Attributes:
        splits: `train`, `dev`, `test`, and any more test sets named `test-…`, which may be empty. Where only a part of
            the development data is scored, `dev` is that part and `dev-all` is the whole, which `train` hooks get.
            An id means the same input in every split. References are normalised already.
        card: tables that describe the data. They may be published, so they hold no dataset text and no local path.
        notes: what the user should know about this dataset, such as an empty test set.
        credit: the data's origin and licence, in a sentence.
        choices: the attributes of `Task` that this dataset sets for itself, as values that JSON can hold.
    """

    splits: Mapping[str, Sequence[Example]]
    card: Sequence[Table] = ()
    notes: Sequence[str] = ()
    credit: str = ""
    choices: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class NoOptions:
    """For a task that needs no options."""


@dataclass(frozen=True)
class TextInput:
    """An input that is one piece of text."""

    text: str = option(help="The input to generate from.")


class Task:
    """A kind of problem. A subclass sets `name`, `metrics` and `primary`, and writes `prepare`; the rest has defaults.

    Its module is imported by every run, so it imports what only `prepare` needs inside `prepare`.
    """

    name: str
    description: str = ""
    #: The names of the metrics on its boards.
    metrics: Sequence[str]
    #: The metric that ranks the systems.
    primary: str
    #: The row that the mark * compares each system with.
    baseline: str | None = None
    #: What a cluster is, in the plural, for the sentence that states a board's size.
    clusters: str = "inputs"
    #: True where `normalise` gives final tokens between spaces, which metrics then leave as they are.
    tokenised: bool = False
    #: Whether metrics keep or lower the case. With None, each does as its official tool does.
    case: Case | None = None
    #: The tokeniser of every metric that counts words, such as "intl" or "zh". With None, each uses its official one.
    tokeniser: str | None = None
    #: What a pretrained model is asked, with `{text}` or a field's name in braces.
    #: Where this is empty, it gets the description and then the input's text.
    instruction: str = ""
    #: For readers of a board: what each test set holds.
    test_sets: Mapping[str, str] = {}
    #: For raters: each criterion's question, where the general ones do not suit.
    criteria: Mapping[str, str] = {}
    #: Dataclasses of `option` fields: for `bench prepare`, and for `bench generate`.
    options: type = NoOptions
    input_options: type = TextInput
    #: The command that prepares real data, shown after a run on the demo.
    real_data: str = ""
    #: The `Prepared.credit` of the data that `real_data` downloads. Pages offer that download for any dataset with this
    #: credit, so that others can join a board which was prepared from a local copy.
    official_credit: str = ""

    @property
    def file_flags(self) -> set[str]:
        """The flags of `bench prepare` that name a file or a folder."""
        return file_flags(self.options)

    def prepare(self, options: Any, files: Path, progress: Progress) -> Prepared:
        """Read the sources and split them. What it writes into `files` reaches metrics as `TestSet.files`."""
        raise NotImplementedError(f"the task {self.name} has no prepare method")

    def configured(self, choices: Mapping[str, Any]) -> Self:
        """A copy of this task with the attributes that a dataset set in its `Prepared.choices`."""
        require_known("choice of a dataset called", choices, CHOICES)
        task = copy(self)
        vars(task).update(choices)
        return task

    def default_name(self, options: Any) -> str:
        """The dataset's name where the user gives none."""
        return self.name

    def demo(self, files: Path, progress: Progress, *, tiny: bool = False) -> Prepared | None:
        """A small, seeded, synthetic dataset. A `tiny` one trains in seconds, and is what `bench check` uses."""
        return None

    def make_input(self, options: Any) -> Input:
        """An input from the user's own values, an instance of `input_options`."""
        return Input(id=options.text, text=options.text, fields={"text": options.text})

    def normalise(self, text: str) -> str:
        """What every output and reference passes through before scoring. It must be idempotent."""
        return " ".join(text.split())

    def display(self, input: Input) -> list[tuple[str, str]]:
        """The input as raters and readers see it: a label and a text for each part."""
        return [("Input", input.text)]

    def content(self, input: Input) -> str:
        """What an output is to be about, with no label or instruction round it. The `copy` control gives it back."""
        return input.text

    def cluster(self, input: Input) -> str:
        """The item's cluster. The scores of one cluster's items are correlated, so they are resampled together."""
        return input.id

    def mask(self, example: Example) -> Example:
        """The example as systems see it, with placeholders for values that they need only copy. The id stays."""
        return example

    def unmask(self, input: Input, output: str) -> str:
        """Put the real input's values back into what a system wrote for the masked one."""
        return output

    def swap(self, inputs: Sequence[Input], seed: int) -> list[Input]:
        """The inputs of the swap test: each keeps its id, and takes the content of an item of another cluster."""
        return [self.exchange(own, other) for own, other in zip(inputs, self._partners(inputs, seed), strict=True)]

    def exchange(self, own: Input, other: Input) -> Input:
        """`own`, with the part that the swap test asks about taken from `other`."""
        return replace(other, id=own.id)

    def human(self, example: Example) -> int | None:
        """Which reference the `human` control holds out as its output; None leaves this item out of its score."""
        count = len(example.references)
        return item_seed(0, example.input.id) % count if count > 1 else None

    def remarks(self, board: Board) -> list[str]:
        """Sentences to put under a board."""
        return []

    def _partners(self, inputs: Sequence[Input], seed: int) -> list[Input]:
        # Each cluster takes from the next in a shuffled ring, so none keeps its own content.
        members: dict[str, list[Input]] = defaultdict(list)
        for input in sorted(inputs, key=lambda input: input.id):
            members[self.cluster(input)].append(input)
        ring = sorted(members, key=lambda cluster: item_seed(seed, cluster))
        partner = {
            own.id: other
            for cluster, following in zip(ring, ring[1:] + ring[:1], strict=True)
            for own, other in zip(members[cluster], cycle(members[following]))
        }
        return [partner[input.id] for input in inputs]
