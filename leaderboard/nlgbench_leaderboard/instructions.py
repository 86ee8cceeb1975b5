"""Who can add a row to a published leaderboard, how they do it, and how a reader reproduces the rows."""

from __future__ import annotations

import shlex
from collections.abc import Sequence
from dataclasses import dataclass

from nlgbench import Results
from nlgbench.formats import wording
from nlgbench.formats.document import printable
from nlgbench_leaderboard.data_source import DataSource, prepares


@dataclass(frozen=True)
class Step:
    text: str
    commands: Sequence[str] = ()

    @property
    def script(self) -> str:
        """The commands, for pasting. In a stranger's row, a control code such as Ctrl-C could end the quotes early."""
        return printable("\n".join(self.commands))


def anyone_can_join(results: Results) -> bool:
    return results.synthetic or DataSource.of(results).is_public


def who_can_join(results: Results) -> Step:
    """With the command that gets the data, or else with where the data came from."""
    source = DataSource.of(results)
    if results.synthetic:
        return Step("Anyone can join this board: nlgbench makes its synthetic data when it is first used.")
    if source.is_public:
        return Step("Anyone can join this board. This command gets the same data:", [source.command])
    needs = f": it was prepared from {wording.listing(source.needs)}" if source.needs else ""
    return Step(
        "Only someone who already has its data can join this board. The data is not redistributed here, and nlgbench "
        f"cannot download it{needs}. {_origin(results)}"
    )


def add_a_row(results: Results) -> list[Step]:
    dataset = shlex.quote(results.dataset)
    return [
        Step("Clone nlgbench's repository, and install it from there.", ["pip install ."]),
        _prepare(results),
        Step(
            "Run your system, which is a plugin. Or score a file of outputs that you made elsewhere.",
            [f"bench run NAME --dataset {dataset}", f"bench submit FILE --dataset {dataset} --name NAME"],
        ),
        Step(
            "Clone this leaderboard, and publish into its folder, DIR. The other rows stay as they are.",
            [f"bench publish DIR --dataset {dataset} --systems NAME --outputs"],
        ),
        Step(
            "Check that the outputs give the scores. Commit only the records, since the pages are drawn from them "
            "again after the merge, and open a pull request.",
            [f"bench verify DIR --dataset {dataset}", "git add 'DIR/*/rows/*' 'DIR/*/about/*'"],
        ),
    ]


def reproduce(results: Results) -> list[Step]:
    if not (commands := [command for command in results.commands if not prepares(command)]):
        return [_prepare(results)]
    words = {word for command in commands for word in shlex.split(command)}
    sentences = ["Make the rows."]
    if any(command.startswith("bench submit") for command in commands):
        sentences.append("A submitted row needs its authors' file of outputs.")
    if "--plugin" in words:
        sentences.append("Ask a row's authors for the file that --plugin names.")
    if any(word.endswith(("=HIDDEN", "=URL")) for word in words):
        sentences.append("Replace HIDDEN and URL with your own values.")
    return [_prepare(results), Step(" ".join(sentences), commands)]


def _prepare(results: Results) -> Step:
    source = DataSource.of(results)
    if not source.command:
        made = "nlgbench makes it when it is first used" if results.synthetic else "ask the leaderboard's owner for it"
        return Step(f"No command is recorded for this dataset: {made}.")
    if source.is_public:
        return Step(f"Prepare the dataset. {results.credit}".strip(), [source.command])
    return Step(
        f"Get the data, and prepare it. The command reads {wording.listing(source.needs)}, which you must supply: "
        f"“bench prepare {results.task} --help” describes what it takes. {_origin(results)}",
        [source.command],
    )


def _origin(results: Results) -> str:
    return results.credit or "The leaderboard's owner has not said where the data comes from."
