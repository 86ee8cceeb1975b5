"""Messages and progress, on standard error."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock

from rich import progress as bars
from rich.console import Console

from nlgbench.api.progress import Progress
from nlgbench.formats.wording import duration

SECONDS_BETWEEN_LINES = 30


class Display:
    """Live bars on a terminal, and an occasional line in a log. Several threads may use one."""

    def __init__(self, quiet: bool = False) -> None:
        self.console = Console(stderr=True, quiet=quiet, markup=False, highlight=False, emoji=False, soft_wrap=True)
        self.bars = bars.Progress(
            bars.TextColumn("{task.description}", markup=False),
            bars.BarColumn(),
            bars.TaskProgressColumn(),
            bars.TextColumn("{task.fields[rate]}"),
            bars.TimeRemainingColumn(),
            console=self.console,
            transient=True,
            redirect_stdout=False,
        )
        self.live = not quiet and sys.stderr.isatty()
        self._lock = Lock()

    def say(self, message: str) -> None:
        self.console.print(message)

    @contextmanager
    def bar(self, label: str) -> Iterator[Progress]:
        with self._lock:
            bar = _Bar(self, label)
            if self.live:
                self.bars.start()
        try:
            yield bar
        finally:
            with self._lock:
                self.bars.remove_task(bar.task)
                if self.live and not self.bars.tasks:
                    self.bars.stop()


class _Bar(Progress):
    def __init__(self, display: Display, label: str) -> None:
        super().__init__()
        self.display, self.label = display, label
        self.task = display.bars.add_task(label, total=None, rate="")
        self.stage: str | None = None
        self.since = self.printed = time.monotonic()
        self.first = 0.0

    def __call__(self, done: float, total: float | None = None, stage: str = "") -> None:
        now, title = time.monotonic(), f"{self.label}: {stage}" if stage else self.label
        if stage != self.stage or done < self.first:
            self.stage, self.since, self.first = stage, now, done
            self.display.bars.reset(self.task, total=total, completed=int(done), description=title, rate="")
        rate = (done - self.first) / (now - self.since) if now > self.since else 0.0
        speed = f"{rate:,.1f}/s" if rate else ""
        self.display.bars.update(self.task, total=total, completed=done, rate=speed)
        if not self.display.live and now - self.printed > SECONDS_BETWEEN_LINES:
            self.printed = now
            left = f", {duration((total - done) / rate)} left" if total and rate else ""
            self.display.say(f"{title} {done:,.0f}{f'/{total:,.0f}' if total else ''} {speed}{left}")
