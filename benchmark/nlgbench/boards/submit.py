"""`bench submit`: outputs made elsewhere join a board."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from nlgbench.api.board import Board
from nlgbench.api.errors import BenchError, unknown
from nlgbench.api.hashing import fingerprint
from nlgbench.api.limits import check_outputs
from nlgbench.api.system import checked_name
from nlgbench.boards.leaderboard import Assembler, chosen
from nlgbench.discovery.config import plugin_files
from nlgbench.files import UTF8
from nlgbench.formats.display import Display
from nlgbench.tables.texts import read_outputs
from nlgbench.workspace.dataset import group_of
from nlgbench.workspace.entries import Row, Run, load_rows, save_row
from nlgbench.workspace.folder import Workspace


def submit(
    files: Path | str | Sequence[Path | str],
    *,
    dataset: str | None = None,
    split: str = "test",
    name: str | None = None,
    pretrained: bool = False,
    encoding: str = UTF8,
    workspace: Path | str | None = None,
    plugins: Sequence[Path | str] = (),
    quiet: bool = False,
) -> list[Board]:
    """Put each file's outputs on the boards of `split`, and give those boards. If one file is bad, none is taken."""
    space = Workspace(workspace)
    target, *others = chosen(space, dataset)
    if others:
        raise BenchError(f"name the dataset with --dataset: {', '.join(each.name for each in (target, *others))}")
    if split not in ("dev", "test"):
        raise unknown("split to submit to called", split, ["dev", "test"])
    paths = [Path(file) for file in ([files] if isinstance(files, Path | str) else files)]
    if name and len(paths) > 1:
        raise BenchError("--name is for one file at a time")
    named: dict[str, Path] = {}
    rows = load_rows(target)
    for path in paths:
        own = checked_name(name or Path(path.name.removesuffix(".gz")).stem)
        if named.setdefault(own, path) != path or (own in rows and rows[own].source):
            raise BenchError(f"{path} would be called {own}, as another system is. Submit it alone, with --name.")
    inputs = target.inputs(split)
    against, way_out = f"{target.name}/{split}", f"List the inputs with: bench export {target.name} {split}"
    outputs = {
        own: read_outputs(path, inputs, against=against, encoding=encoding, way_out=way_out)
        for own, path in named.items()
    }
    for own, texts in outputs.items():
        check_outputs(texts, str(named[own]))
    assembler = Assembler(space, plugin_files(plugins), Display(quiet))
    if target.task not in assembler.tasks:
        raise BenchError(f"{target.name} needs the task {target.task}. Install it, or name its file with --plugin.")

    with space.in_use():
        for own, texts in outputs.items():
            key = fingerprint(target.fingerprint, split, texts)
            target.save_outputs(key, inputs, texts)
            earlier = rows[own] if own in rows and rows[own].data == target.fingerprint else None
            words = ["bench", "submit", named[own].name, "--dataset", target.name, *["--name", own] * bool(name)]
            command = shlex.join(words + ["--split", split] * (split != "test") + ["--pretrained"] * pretrained)
            if earlier and split == "dev" and "test" in earlier.runs[0].outputs:
                command = earlier.command
            run = Run(1, None, {**(earlier.runs[0].outputs if earlier else {}), split: key})
            save_row(target, Row(own, target.fingerprint, [run], pretrained=pretrained, command=command))
        [results] = assembler.finish([target])
    return [board for board in results.boards if group_of(board.test_set) == split]
