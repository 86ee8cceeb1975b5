"""What a leaderboard plugin needs to take rows out of a workspace, store them, read them back and check them."""

from nlgbench.api.secrets import HIDDEN, hidden, is_secret_name
from nlgbench.api.system import HUMAN
from nlgbench.boards.row_files import (
    COUNTS,
    OUTPUTS,
    RECORD,
    checking,
    plain_command,
    read_bounded,
    read_outputs,
    read_row,
    row_files,
)
from nlgbench.boards.rows import Row, RowCounts, Selection, TestData, board_of
from nlgbench.boards.verify import Verifier
from nlgbench.boards.workspace_rows import DatasetRows, dataset_names, workspace_rows
from nlgbench.discovery.registry import load_metrics, load_tasks
from nlgbench.workspace.dataset import file_name

__all__ = [
    "COUNTS",
    "HIDDEN",
    "HUMAN",
    "OUTPUTS",
    "RECORD",
    "DatasetRows",
    "Row",
    "RowCounts",
    "Selection",
    "TestData",
    "Verifier",
    "board_of",
    "checking",
    "dataset_names",
    "file_name",
    "hidden",
    "is_secret_name",
    "load_metrics",
    "load_tasks",
    "plain_command",
    "read_bounded",
    "read_outputs",
    "read_row",
    "row_files",
    "workspace_rows",
]
