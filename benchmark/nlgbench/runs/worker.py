"""The process of one step of a job."""

import sys
import time
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any, TextIO

from nlgbench.api.errors import BenchError
from nlgbench.api.secrets import redacted
from nlgbench.discovery.registry import describe
from nlgbench.parallel.processes import Channel
from nlgbench.runs.job import Job, MetricJob, SystemJob
from nlgbench.runs.reporter import Send
from nlgbench.runs.system_steps import SystemSteps


def work(job: Job, step: str, slot: int, send: Send) -> str | None:
    """Do the step, and give the reason if it failed."""
    secrets = list(job.secrets.values())
    with _hiding(secrets):
        try:
            if (dataset := job.open_dataset()).fingerprint != job.data:
                raise BenchError("the dataset was prepared again while this run waited. Run it again.")
            if isinstance(job, MetricJob):
                from nlgbench.runs.measure import score_texts

                score_texts(job, dataset, slot, send)
                return None
            steps = SystemSteps(job, dataset, slot, send)
            secrets += steps.secrets
            if not dataset.model_is_whole(job.model):
                steps.train()
            for group, key in job.missing(dataset, step).items():
                (steps.generate if step == "generate" else steps.likelihoods)(group, key)
        except (Exception, SystemExit) as error:
            traceback.print_exc()
            reason = redacted(describe(error), secrets).encode(errors="replace").decode()
            return f"its likelihoods: {reason}" if step == "likelihood" else reason
    return None


class _Redacting:
    """A stream that hides secrets. The list of them may grow."""

    def __init__(self, stream: TextIO, secrets: list[Any]) -> None:
        self._stream, self._secrets = stream, secrets

    def write(self, text: str) -> int:
        self._stream.write(redacted(text, self._secrets))
        return len(text)

    def writelines(self, lines: Iterable[str]) -> None:
        self.write("".join(lines))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


@contextmanager
def _hiding(secrets: list[Any]) -> Iterator[None]:
    output: Any = _Redacting(sys.stdout, secrets)
    errors: Any = _Redacting(sys.stderr, secrets)
    with redirect_stdout(output), redirect_stderr(errors):
        yield


def main() -> None:
    channel = Channel(tuple[SystemJob | MetricJob, str, int])
    job, step, slot = channel.request
    print(f"--- {job.label}, {time.ctime()}")
    if failure := work(job, step, slot, lambda *progress: channel.send(progress=progress)):
        channel.send(error=failure)
    channel.send(done=True)


if __name__ == "__main__":
    main()
