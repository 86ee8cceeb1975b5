"""What `bench check` finds."""

from dataclasses import dataclass
from pathlib import Path

from nlgbench.api.errors import RunFailed


@dataclass(frozen=True)
class Finding:
    passed: bool
    message: str


def with_trace(failure: RunFailed) -> str:
    """The reason, and the last place in the traceback, since the log goes with the temporary folder."""
    lines = failure.log.read_text(errors="replace").splitlines() if failure.log.exists() else []
    places = [line.strip() for line in lines if line.startswith('  File "')]
    own = [place for place in places if "site-packages" not in place and str(Path(__file__).parents[1]) not in place]
    return "\n".join([failure.reason, *own[-1:]])
