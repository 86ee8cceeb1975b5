"""Errors that are the user's to fix, which the command line prints without a traceback."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches
from pathlib import Path


class BenchError(Exception):
    """Bad usage or input. The message names the place, the cause and the way out."""


class Inapplicable(BenchError):
    """A metric cannot score this test set. It is left out, or reported if the user asked for it by name."""


class RunFailed(Exception):
    """A plugin failed where there are no other runs to go on with."""

    def __init__(self, reason: str, log: Path) -> None:
        super().__init__(f"{reason}\nlog: {log}")
        self.reason, self.log = reason, log


def unknown(kind: str, name: str, known: Iterable[str]) -> BenchError:
    """The error for a misspelt name, with the nearest right one."""
    names = sorted(known)
    nearest = get_close_matches(name.lower(), names, n=1, cutoff=0.5)
    hint = f' Did you mean "{nearest[0]}"?' if nearest else ""
    choices = f"Choose from: {', '.join(names)}." if names else "There are none to choose from."
    return BenchError(f'there is no {kind} "{name}".{hint}\n{choices}')


def require_known(kind: str, names: Iterable[str], known: Collection[str]) -> None:
    """Raise `unknown` for the first of `names` that is not among the `known`."""
    for name in names:
        if name not in known:
            raise unknown(kind, name, known)
