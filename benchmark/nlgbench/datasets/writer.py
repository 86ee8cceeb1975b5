"""Checking what a task has prepared, and putting it into the workspace whole or not at all."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from hashlib import file_digest
from pathlib import Path
from tempfile import TemporaryDirectory

from nlgbench.api.data import Input
from nlgbench.api.errors import BenchError
from nlgbench.api.hashing import fingerprint
from nlgbench.api.limits import check_references
from nlgbench.api.progress import Progress
from nlgbench.api.task import Prepared, Task
from nlgbench.files import flush, write_json, write_whole
from nlgbench.formats.display import Display
from nlgbench.formats.wording import listing
from nlgbench.workspace.dataset import Dataset, DatasetRecord, example_record, json_line
from nlgbench.workspace.folder import Workspace, command_for
from nlgbench.workspace.histories import load_histories
from nlgbench.workspace.locks import locked


def make_dataset(
    space: Workspace,
    name: str,
    task: Task,
    make: Callable[[Path, Progress], Prepared | None],
    display: Display,
    command: str = "",
    demo: str | None = None,
    may_replace: bool = True,
) -> Dataset | None:
    """Store what `make` gives as the dataset `name`, and give it; None where `make` gives nothing.

    New test data takes the dataset's rows off their boards, so it is refused unless `may_replace` is set.
    """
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
                file.writelines(json_line(example_record(example)) for example in examples)
        files = {str(path.relative_to(staged)): path for path in staged.rglob("*") if path.is_file()}
        record = DatasetRecord(
            task=task.name,
            fingerprint=fingerprint(task.name, {name: _flushed_digest(path) for name, path in files.items()}),
            sizes={split: len(examples) for split, examples in prepared.splits.items()},
            card=prepared.card,
            notes=prepared.notes,
            credit=prepared.credit,
            command=command,
            demo=demo,
            choices=prepared.choices,
            file_sizes={name: path.stat().st_size for name, path in files.items()},
        )
        splits = {split: list(examples) for split, examples in prepared.splits.items()}
        if earlier and not demo and earlier.fingerprint != record.fingerprint:
            _announce_replacing(earlier, Dataset(folder=folder, _loaded=splits, **vars(record)), may_replace, display)
        space.create()
        with space.in_use(), locked(space.lock(f"dataset-{name}")):
            # File by file, since the same version may be there already, and damaged.
            (folder / "versions" / record.fingerprint / "files").mkdir(parents=True, exist_ok=True)
            for relative, path in files.items():
                (place := folder / "versions" / record.fingerprint / relative).parent.mkdir(parents=True, exist_ok=True)
                path.replace(place)
            if earlier and earlier.fingerprint != record.fingerprint:
                write_whole(folder / "replaced.json", (folder / "dataset.json").read_bytes())
            write_json(folder / "dataset.json", record)
            return Dataset.open(folder)


def _announce_replacing(earlier: Dataset, new: Dataset, may_replace: bool, display: Display) -> None:
    histories = load_histories(earlier).values()
    shown = {h.name: entry for h in histories if (entry := h.standing(earlier))}
    lost = [name for name, entry in shown.items() if entry.completeness(new) < entry.completeness(earlier)]
    if lost and not may_replace:
        raise BenchError(
            f"{earlier.name} is a dataset with other test data, and with rows: {listing(lost)}. Nothing was changed.\n"
            f"Keep both by adding --name {earlier.name}-2, or replace it with --name {earlier.name}."
        )
    display.say(
        f"This replaces the earlier {earlier.name}, which can be brought back until `bench clean`: "
        f"{command_for(earlier, 'restore')}"
    )
    if lost:
        display.say(f"Its test data differs, so {listing(lost)} left the boards.")
    elif shown:
        display.say("Its rows stay.")


@contextmanager
def _staging(space: Workspace) -> Iterator[Path]:
    """A folder on the workspace's own disk. If nothing comes of it, nothing is left, not even a new workspace."""
    made = [folder for folder in (space.root, *space.root.parents) if not folder.exists()]
    space.root.mkdir(parents=True, exist_ok=True)
    try:
        with (
            space.in_use() if space.exists else nullcontext(),
            TemporaryDirectory(prefix=".preparing-", dir=space.root) as folder,
        ):
            yield Path(folder, "dataset")
    finally:
        with suppress(OSError):
            for empty in made:
                empty.rmdir()


def _flushed_digest(path: Path) -> str:
    flush(path)
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()


def _check(task: Task, prepared: Prepared) -> None:
    """Check what `Prepared` promises, since everything later relies on it."""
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
