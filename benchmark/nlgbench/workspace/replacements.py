"""What the user is told when a new entry takes a row's place."""

from nlgbench.formats.wording import counted
from nlgbench.workspace.dataset import Dataset
from nlgbench.workspace.entries import Entry, History, same_runs
from nlgbench.workspace.folder import command_for


def replacement(earlier: Entry | None, history: History, dataset: Dataset) -> str:
    """A message on what a new entry did to the `earlier` row. It is empty where the two were merged."""
    if not earlier:
        return ""
    place = f"{history.name} on {dataset.name}"
    if history.trial(dataset):
        return f'{place} keeps its row. This run is less complete, and is shown beside it as "{history.name} (trial)".'
    if not (standing := history.standing(dataset)) or same_runs(standing.runs, earlier.runs, dataset):
        return ""
    if earlier.completeness(dataset) < standing.completeness(dataset):
        return f"{place} replaces {described(earlier)}, which was less complete."
    command = command_for(dataset, "restore", history.name)
    return f"{place} replaces {described(earlier)}, which can be brought back until `bench clean`:\n  {command}"


def described(entry: Entry) -> str:
    if not entry.source:
        return f"the outputs from `{entry.command}`"
    seeds = counted(str(len(entry.runs)), "seed")
    return f"the run with {seeds} and {entry.note}" if entry.note else f"the run with {seeds}"
