"""The `progress` that a hook is handed inside a run."""

import shutil
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from nlgbench.api.progress import Progress
from nlgbench.api.secrets import hidden_table
from nlgbench.discovery.opened_files import FileDigests
from nlgbench.files import DamagedFile, read_json, write_json
from nlgbench.parallel.machine import peak_gpu_memory_mb, peak_memory_mb
from nlgbench.workspace.stored import StepRecord

Send = Callable[[float, float | None, str], None]


class Throttled(Progress):
    """Sends progress to the command, ten times a second at most."""

    def __init__(self, send: Send, stage: str) -> None:
        super().__init__()
        self.send, self.stage, self.sent = send, stage, time.monotonic()
        send(0, None, stage)

    def __call__(self, done: float, total: float | None = None, stage: str = "") -> None:
        if (now := time.monotonic()) - self.sent > 0.1:
            self.sent = now
            self.send(float(done), total and float(total), stage or self.stage)


class Reporter(Throttled):
    """Keeps curves and time beside the checkpoints, for a resumed run to go on."""

    def __init__(
        self,
        send: Send,
        stage: str,
        folder: Path,
        device: str,
        *,
        files: Callable[[], FileDigests],
        resumable: Callable[[StepRecord], bool],
        on_point: Callable[[str, Mapping[str, float]], None],
        clock: Callable[[], float],
    ) -> None:
        """`files` gives those that the plugin has read so far. Checkpoints that are not `resumable` are deleted."""
        super().__init__(send, stage)
        self.folder, self.device, self.files, self.on_point = folder, device, files, on_point
        self.earlier = StepRecord()
        with suppress(DamagedFile):
            self.earlier = read_json(folder / "progress.json", StepRecord) or self.earlier
        if not resumable(self.earlier):
            shutil.rmtree(folder)
            self.earlier = StepRecord()
        self.curves, self.facts = self.earlier.curves, self.earlier.facts
        self.clock, self.started = clock, clock()
        self._save()

    def checkpoints(self, sample: int = 0) -> Path:
        folder = self.folder / ("checkpoint" + f"-{sample}" * bool(sample))
        folder.mkdir(exist_ok=True)
        return folder

    def __call__(self, done: float, total: float | None = None, stage: str = "") -> None:
        super().__call__(done, total, stage)
        if time.monotonic() - self.saved > 10:
            self._save()

    def record(self, curve: str, /, **point: float) -> None:
        super().record(curve, **point)
        print(f"{curve}:", ", ".join(f"{name} {float(value):.5g}" for name, value in point.items()))
        self._save()
        self.on_point(curve, self.curves[curve][-1])

    def note(self, **facts: Any) -> None:
        # `item` turns numpy's and torch's numbers into Python's.
        super().note(**hidden_table({name: v.item() if hasattr(v, "item") else v for name, v in facts.items()}))
        self._save()

    def summary(self) -> StepRecord:
        if on_gpu := peak_gpu_memory_mb():
            self.facts["peak_gpu_memory_mb"] = max(self.facts.get("peak_gpu_memory_mb", 0), round(on_gpu))
        return StepRecord(
            seconds=self.earlier.seconds + self.clock() - self.started,
            peak_memory_mb=max(self.earlier.peak_memory_mb, peak_memory_mb()),
            curves=self.curves,
            facts=self.facts,
            tallies=self.tallies,
            files=self.earlier.files | self.files(),
            device=self.device,
            finished=time.time(),
        )

    def _save(self) -> None:
        self.saved = time.monotonic()
        write_json(self.folder / "progress.json", self.summary())
