"""How a reader gets a board's data: by a download, or only from files that its owner has."""

from __future__ import annotations

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

from nlgbench import Results, Task
from nlgbench.boards.published import HIDDEN, load_tasks

_FILE_NAME = re.compile(r"[^=:]+\.[a-z][a-z0-9]{1,6}", re.IGNORECASE)
#: These say something about the data, and never where it is.
_PROSE_FLAGS = ("--name", "--credit", "--description")


@dataclass(frozen=True)
class DataSource:
    """`command` prepares the dataset, and is empty where none is recorded."""

    command: str
    #: What the command reads and a stranger lacks: the names of local files, and values that were not published.
    needs: Sequence[str] = ()

    @classmethod
    def of(cls, results: Results) -> DataSource:
        command = next(filter(prepares, results.commands), "")
        return cls.of_command(command, results.task, results.dataset, results.credit)

    @classmethod
    def of_command(cls, command: str, task_name: str, dataset: str, credit: str) -> DataSource:
        """A dataset that was prepared from a local copy of the official files gets the command that downloads them."""
        task = installed_task(task_name)
        if task and task.official_credit and credit.startswith(task.official_credit):
            return cls(f"{task.real_data} --name {shlex.quote(dataset)}")
        needs = []
        for flag, value in pairwise(shlex.split(command)):
            if value in (HIDDEN, "URL") and flag not in _PROSE_FLAGS:
                needs.append(f"a private value of {flag}")
            elif _names_a_file(flag, value, task):
                needs.append(value)
        return cls(command, list(dict.fromkeys(needs)))

    @property
    def is_public(self) -> bool:
        return bool(self.command) and not self.needs


def prepares(command: str) -> bool:
    return command.startswith("bench prepare ")


def installed_task(name: str) -> Task | None:
    return _installed_tasks().get(name)


_installed_tasks = cache(load_tasks)


def _names_a_file(flag: str, value: str, task: Task | None) -> bool:
    """The options of a task that is not installed are unknown, so there the value's form decides."""
    if task:
        return flag in {"--plugin", *task.file_flags}
    return flag == "--from" or (flag not in _PROSE_FLAGS and bool(_FILE_NAME.fullmatch(value)))
