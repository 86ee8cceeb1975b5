"""`bench restore`: bring back a row or a dataset that was replaced."""

from pathlib import Path

from nlgbench.api.errors import BenchError, unknown
from nlgbench.files import read_json, write_whole
from nlgbench.workspace.dataset import Dataset
from nlgbench.workspace.folder import Workspace
from nlgbench.workspace.histories import changing, load_histories
from nlgbench.workspace.replacements import described


def restore(row: str | None = None, *, dataset: str | None = None, workspace: Path | str | None = None) -> str:
    """Bring back what a row replaced; or with no row, what the dataset replaced. Gives a sentence on what came back."""
    space = Workspace(workspace)
    target = space.only(dataset)
    with space.in_use():
        if row is None:
            return _restore_dataset(target)
        if row not in (histories := load_histories(target)):
            raise unknown(f"row of {target.name} called", row, histories)
        with changing(target, row) as history:
            standing = history.standing(target)
            level = standing and standing.completeness(target)
            replaced = [e for e in history.entries if e is not standing and e.completeness(target) == level]
            if not (standing and replaced):
                raise BenchError(f"{row} has replaced no row of {target.name} since the last `bench clean`.")
            # The present row goes last, so that repeated restores cycle through all the entries.
            rest = [entry for entry in history.entries if entry is not standing and entry is not replaced[0]]
            history.entries = [replaced[0], *rest, standing]
    return f"{row} on {target.name} is again {described(replaced[0])}."


def _restore_dataset(dataset: Dataset) -> str:
    current, previous = dataset.folder / "dataset.json", dataset.folder / "replaced.json"
    if not previous.exists():
        raise BenchError(
            f"{dataset.name} has replaced no dataset since the last `bench clean`. To restore a row, name it."
        )
    now = current.read_bytes()
    write_whole(current, previous.read_bytes())
    write_whole(previous, now)
    return f"{dataset.name} is again the dataset from `{read_json(current)['command']}`."
