"""The `progress` that a hook is handed inside a run."""

import time
from pathlib import Path
from typing import Any

from nlgbench.api.progress import Progress
from nlgbench.files import read_json, write_json
from nlgbench.parallel.machine import peak_memory_mb
from nlgbench.parallel.processes import Channel


class Reporter(Progress):
    """Sends progress to the command, and keeps curves and time beside the checkpoints, for a resumed run to go on."""

    def __init__(self, channel: Channel, folder: Path, stage: str) -> None:
        super().__init__()
        self.channel, self.folder, self.stage = channel, folder, stage
        self.checkpoints = folder / "checkpoint"
        self.checkpoints.mkdir(parents=True, exist_ok=True)
        self.earlier = read_json(folder / "progress.json") or self._nothing_yet()
        self.curves, self.facts = self.earlier["curves"], self.earlier["facts"]
        self.started = self.sent = self.saved = time.monotonic()

    def start(self) -> None:
        self.started = time.monotonic()
        self.channel.send(progress=[0, None, self.stage])

    def __call__(self, done: float, total: float | None = None, stage: str = "") -> None:
        now = time.monotonic()
        if now - self.sent > 0.1:
            self.sent = now
            self.channel.send(progress=[float(done), total and float(total), stage or self.stage])
        if now - self.saved > 10:
            self._save()

    def record(self, curve: str, /, **point: float) -> None:
        super().record(curve, **point)
        print(f"{curve}:", ", ".join(f"{name} {float(value):.5g}" for name, value in point.items()))
        self._save()

    def note(self, **facts: Any) -> None:
        # `item` turns numpy's and torch's numbers into Python's.
        super().note(**{name: value.item() if hasattr(value, "item") else value for name, value in facts.items()})
        self._save()

    def summary(self) -> dict[str, Any]:
        return {
            "seconds": self.earlier["seconds"] + time.monotonic() - self.started,
            "peak_memory_mb": max(self.earlier["peak_memory_mb"], peak_memory_mb()),
            "curves": self.curves,
            "facts": self.facts,
        }

    def _save(self) -> None:
        self.saved = time.monotonic()
        write_json(self.folder / "progress.json", self.summary())

    @staticmethod
    def _nothing_yet() -> dict[str, Any]:
        return {"seconds": 0.0, "peak_memory_mb": 0.0, "curves": {}, "facts": {}}
