"""`bench export`: a split's examples, and a system's outputs with each item's scores."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from nlgbench.api.data import Example
from nlgbench.api.errors import unknown
from nlgbench.api.results import Items
from nlgbench.discovery.config import plugin_files
from nlgbench.formats.display import Display
from nlgbench.workspace.dataset import group_of
from nlgbench.workspace.folder import Workspace
from nlgbench.workspace.histories import shown_entries


@dataclass(frozen=True)
class StoredOutputs:
    """What a dataset's rows wrote, with no scores."""

    dataset: str
    #: Where plugins keep their own files about this dataset, as `Results.folder`.
    folder: Path
    #: The test sets that have outputs, and `dev`.
    splits: Sequence[str]
    #: The rows that are neither controls nor trials.
    ranked: Sequence[str]
    items: Callable[[str], Items]


def export(dataset: str, split: str, *, references: bool = True, workspace: Path | str | None = None) -> list[Example]:
    """A split's examples."""
    examples = Workspace(workspace).dataset(dataset).examples(split)
    return examples if references else [replace(example, references=()) for example in examples]


def export_outputs(
    dataset: str, split: str, system: str, *, workspace: Path | str | None = None, plugins: Sequence[Path | str] = ()
) -> list[dict[str, Any]]:
    """A record for each seed and item: the input, the references, the first sample's output, and its scores."""
    from nlgbench.boards.results import WorkspaceResults

    space = Workspace(workspace)
    chosen = space.dataset(dataset)
    if split not in chosen.scored_splits:
        raise unknown(f"split of {dataset} with outputs called", split, chosen.scored_splits)
    entries = {entry.name: entry for entry in shown_entries(chosen) if entry.runs_with(chosen, group_of(split))}
    if system not in entries:
        raise unknown(f"row on {dataset}/{split} called", system, entries)
    with space.reading():
        builder = WorkspaceResults(space, plugin_files(plugins), Display()).builder(chosen)
        measured = list(builder.rows(split, [entries[system]], with_human=False)[system].measured.counts)
    return [
        {"seed": run.seed, **record}
        for index, run in enumerate(entries[system].runs_with(chosen, group_of(split)))
        for record in builder.items(split, [entries[system]], measured, index).records()
        if record["system"] == system
    ]


def stored_outputs(
    dataset: str | None = None, *, workspace: Path | str | None = None, plugins: Sequence[Path | str] = ()
) -> StoredOutputs:
    """One dataset's outputs. Nothing is measured, and no leaderboard's hook is called."""
    from nlgbench.boards.results import WorkspaceResults

    space = Workspace(workspace)
    chosen = space.only(dataset)
    builder = WorkspaceResults(space, plugin_files(plugins), Display()).builder(chosen)
    entries = shown_entries(chosen)
    splits = [split for split in chosen.scored_splits if any(e.runs_with(chosen, group_of(split)) for e in entries)]
    ranked = [entry.name for entry in entries if entry.role == "system"]
    return StoredOutputs(
        chosen.name, chosen.folder / "extras", splits, ranked, lambda split: builder.items(split, entries)
    )
