"""`bench submit`: outputs made elsewhere join a board."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from nlgbench.api.board import Board
from nlgbench.api.errors import BenchError, unknown
from nlgbench.api.hashing import fingerprint
from nlgbench.api.system import checked_name
from nlgbench.boards.external import read_system
from nlgbench.boards.results import WorkspaceResults
from nlgbench.discovery.config import plugin_files
from nlgbench.files import UTF8
from nlgbench.formats.display import Display
from nlgbench.tables.texts import Items, system_names
from nlgbench.workspace.dataset import Dataset, group_of
from nlgbench.workspace.entries import Entry, History, Run
from nlgbench.workspace.folder import Workspace
from nlgbench.workspace.histories import changing, load_history
from nlgbench.workspace.replacements import replacement
from nlgbench.workspace.stored import StepRecord


def submit(
    files: Path | str | Sequence[Path | str],
    *,
    dataset: str | None = None,
    split: str = "test",
    name: str | None = None,
    pretrained: bool = False,
    key: str | None = None,
    output_column: str | None = None,
    encoding: str = UTF8,
    workspace: Path | str | None = None,
    plugins: Sequence[Path | str] = (),
    quiet: bool = False,
) -> list[Board]:
    """Put each file's outputs on the boards of `split`, and give those boards. If one file is bad, none is taken.

    Outputs replace others only under a `name` that is given.
    """
    space, display = Workspace(workspace), Display(quiet)
    target = space.only(dataset)
    if split not in ("dev", "test"):
        raise unknown("split to submit to called", split, ["dev", "test"])
    paths = list(dict.fromkeys(map(Path, [files] if isinstance(files, Path | str) else files)))
    if name and len(paths) > 1:
        raise BenchError("--name is for one file at a time")
    results = WorkspaceResults(space, plugin_files(plugins), display)
    target.task_among(results.tasks)

    examples = {e.input.id: e for each in reversed(target.splits_of(split)) for e in target.examples(each)}
    ids = [input.id for input in target.inputs(split)]
    way_out = f"List the inputs with: bench export {target.name} {split}"
    items = Items([examples[id] for id in ids], name=f"{target.name}/{split}", way_out=way_out)
    flags = {"--name": name, "--split": split != "test" and split, "--key": key, "--output-column": output_column}
    flags["--encoding"] = encoding != UTF8 and encoding
    options = [word for flag, value in flags.items() if value for word in (flag, str(value))] + [
        "--pretrained"
    ] * pretrained

    entries = []
    for own, path in zip(map(checked_name, [name] if name else system_names(paths)), paths, strict=True):
        read = read_system(path, own, items, encoding=encoding, key=key, output_column=output_column, quiet=quiet)
        texts, notes = dict(zip(ids, read[0], strict=True)), read[1]
        entry = Entry(
            name=own,
            data=target.fingerprint,
            test_data=target.test_data,
            runs=[Run(1, None, {split: fingerprint(target.test_data[split], split, texts)})],
            pretrained=pretrained,
            notes=notes,
            command=shlex.join(["bench", "submit", path.name, "--dataset", target.name, *options]),
        )
        _check_free(load_history(target, own), target, path, split, texts, may_replace=bool(name))
        entries.append((entry, texts))

    with space.in_use():
        for entry, texts in entries:
            target.save_outputs(entry.runs[0].outputs[split], StepRecord(), texts=texts)
            with changing(target, entry.name) as history:
                earlier = history.standing(target)
                if earlier and earlier.runs_with(target, other := "dev" if split == "test" else "test"):
                    entry.runs[0].outputs[other] = earlier.runs[0].outputs[other]
                    entry.pretrained |= earlier.pretrained
                    entry.notes = list(dict.fromkeys([*earlier.notes * (other == "test"), *entry.notes]))
                    entry.command = earlier.command if other == "test" else entry.command
                history.add(entry, target)
                if message := replacement(earlier, history, target):
                    display.say(message)
        [done] = results.write_pages([target])
    return [board for board in done.boards if group_of(board.test_set) == split]


def _check_free(
    history: History, dataset: Dataset, path: Path, split: str, texts: dict[str, str], may_replace: bool
) -> None:
    if not (earlier := history.standing(dataset)):
        return
    if earlier.source:
        raise BenchError(
            f"{path} would be called {history.name}, as a system that ran here is. Give it another --name."
        )
    same = all(dataset.outputs(run.outputs[split]).texts == texts for run in earlier.runs_with(dataset, split))
    if not same and not may_replace:
        name = shlex.quote(history.name)
        raise BenchError(
            f"{path} would be called {history.name}, as other outputs on {dataset.name} are. Nothing was changed.\n"
            f"Keep both by adding --name with another name, or replace those with --name {name}."
        )
