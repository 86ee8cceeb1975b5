"""Checking what a task has prepared, and putting it into the workspace whole or not at all."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from hashlib import file_digest
from pathlib import Path
from tempfile import TemporaryDirectory

from nlgbench.api.data import Input
from nlgbench.api.errors import BenchError
from nlgbench.api.hashing import fingerprint
from nlgbench.api.limits import check_references
from nlgbench.api.progress import Progress
from nlgbench.api.task import Prepared, Task
from nlgbench.files import flush, write_json
from nlgbench.formats.display import Display
from nlgbench.workspace.dataset import Dataset, example_to_line
from nlgbench.workspace.folder import Workspace
from nlgbench.workspace.records import locked


def make_dataset(
    space: Workspace,
    name: str,
    task: Task,
    make: Callable[[Path, Progress], Prepared | None],
    display: Display,
    command: str = "",
    demo: str | None = None,
) -> Dataset | None:
    folder = space.folder_of(name)
    if (earlier := Dataset.open(folder)) and earlier.task != task.name:
        raise BenchError(f"{name} is already a dataset of the task {earlier.task}. Choose another --name.")
    with _staging(space) as staged, display.bar(f"preparing {name}") as progress:
        (staged / "files").mkdir(parents=True)
        if (prepared := make(staged / "files", progress)) is None:
            return None
        _check(task, prepared)
        for split, examples in prepared.splits.items():
            with (staged / f"{split}.jsonl").open("w", encoding="utf-8") as file:
                file.writelines(map(example_to_line, examples))
        digests = {str(path.relative_to(staged)): _seal(path) for path in staged.rglob("*") if path.is_file()}
        record = {
            "task": task.name,
            "fingerprint": fingerprint(task.name, digests),
            "sizes": {split: len(examples) for split, examples in prepared.splits.items()},
            "card": prepared.card,
            "notes": prepared.notes,
            "credit": prepared.credit,
            "command": command,
            "demo": demo,
        }
        space.create()
        with space.in_use(), locked(space.lock(f"dataset-{name}")):
            version = folder / "versions" / str(record["fingerprint"])
            version.parent.mkdir(parents=True, exist_ok=True)
            if not version.exists():
                staged.rename(version)
            write_json(folder / "dataset.json", record)
            return Dataset.open(folder)


@contextmanager
def _staging(space: Workspace) -> Iterator[Path]:
    """A folder on the workspace's own disk. If nothing comes of it, nothing is left, not even a new workspace."""
    made = [folder for folder in (space.root, *space.root.parents) if not folder.exists()]
    space.root.mkdir(parents=True, exist_ok=True)
    try:
        with TemporaryDirectory(prefix=".preparing-", dir=space.root) as folder:
            yield Path(folder, "dataset")
    finally:
        with suppress(OSError):
            for empty in made:
                empty.rmdir()


def _seal(path: Path) -> str:
    flush(path)
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()


def _check(task: Task, prepared: Prepared) -> None:
    """Hold a task to what `Prepared` promises, since everything later relies on it."""
    for split in ("train", "test"):
        if not prepared.splits.get(split):
            raise BenchError(f"the task {task.name} made no `{split}` examples")
    if "dev" not in prepared.splits:
        raise BenchError(f"the task {task.name} made no `dev` split")
    tested: dict[str, Input] = {}
    for split, examples in prepared.splits.items():
        if not re.fullmatch(r"train|dev|dev-all|test(-[\w-]+)?", split):
            raise BenchError(
                f'the task {task.name} made a split "{split}". Use train, dev, dev-all, test or test-NAME.'
            )
        ids: set[str] = set()
        for example in examples:
            id = example.input.id
            if not isinstance(id, str) or id in ids:
                raise BenchError(f"the task {task.name} gave `{split}` the id {id!r}. Ids are text, each used once.")
            if isinstance(example.references, str) or not example.references:
                raise BenchError(f"the task {task.name} gave {id!r} no tuple of references")
            if split.startswith("test") and tested.setdefault(id, example.input) != example.input:
                raise BenchError(f"the task {task.name} uses the id {id!r} for two different test inputs")
            ids.add(id)
        if split not in ("train", "dev-all"):
            check_references(examples, f"the split {split}")
