"""Whether a row is still what a run would give now."""

from nlgbench.api.board import Absent
from nlgbench.api.task import Task
from nlgbench.discovery.config import Config
from nlgbench.discovery.fingerprints import code_of, masking_code, stamp_of
from nlgbench.workspace.dataset import Dataset
from nlgbench.workspace.entries import Row


def absence(dataset: Dataset, row: Row, task: Task | None, config: Config) -> Absent | None:
    """Why the row may not be shown, or None where it may.

    Code that is not on this machine cannot have been edited here, so a copied workspace keeps its rows.
    """
    if row.failure:
        return Absent(row.name, "failed", row.failure, row.log)
    if row.data != dataset.fingerprint:
        reason = "it was made from an earlier version of the dataset"
    elif row.source is None:
        return None
    elif code_of(row.source) not in (row.code, None):
        reason = "its code has changed since it ran"
    elif task and masking_code(task) != row.task_code:
        reason = "the task's code has changed since it ran"
    elif any(stamp_of(row.settings[key], dataset.workspace) not in (was, None) for key, was in row.stamps.items()):
        reason = "a file that its settings name has changed since it ran"
    elif config.systems.get(row.name, row.variant) != row.variant:
        reason = "its settings in bench.toml have changed since it ran"
    else:
        return None
    return Absent(row.name, "stale", f"{reason}. {'Run' if row.source else 'Submit'} it again")


def has_outputs(dataset: Dataset, row: Row, group: str) -> bool:
    return all(
        group in run.outputs
        and dataset.outputs(run.outputs[group]).exists()
        and (run.model is None or dataset.model_record(run.model))
        for run in row.runs
    )
