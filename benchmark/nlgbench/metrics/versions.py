"""What decides a metric's counts, beside the texts: its code, and the files that it reads."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from nlgbench.api.hashing import fingerprint
from nlgbench.api.metric import Metric
from nlgbench.discovery.fingerprints import code_of_class, home_of, modules_of
from nlgbench.discovery.opened_files import OWN_PACKAGES, Opened, digests_of, watching
from nlgbench.discovery.sources import opened_on_import, source_of
from nlgbench.files import write_json
from nlgbench.workspace.dataset import file_name
from nlgbench.workspace.stored import read_record


class MetricVersions:
    """Which files a metric reads is learnt as it measures, and remembered in `folder`."""

    def __init__(self, folder: Path, writable: bool) -> None:
        self.folder, self.writable = folder, writable
        self._files: dict[type[Metric], set[Path]] = {}
        self._versions: dict[type[Metric], str] = {}

    def of(self, kind: type[Metric]) -> str:
        if kind not in self._versions:
            files = digests_of(self._known(kind), home_of(source_of(kind))) if not is_built_in(kind) else {}
            self._versions[kind] = fingerprint(code_of_class(kind), files)
        return self._versions[kind]

    @contextmanager
    def watching(self, kind: type[Metric]) -> Iterator[None]:
        if is_built_in(kind):
            yield
            return
        with watching() as opened:
            yield
        if new := self._inputs(kind, opened) - self._known(kind):
            self._files[kind] |= new
            self._versions.pop(kind, None)
            if self.writable:
                write_json(self._memo(kind), sorted(digests_of(self._files[kind], home_of(source_of(kind)))))

    def _known(self, kind: type[Metric]) -> set[Path]:
        if kind not in self._files:
            remembered = read_record(self._memo(kind), list[str], "The metric measures again.") or []
            on_import = opened_on_import.get(kind.__module__.partition(".")[0], Opened())
            self._files[kind] = {home_of(source_of(kind)) / path for path in remembered} | self._inputs(kind, on_import)
        return self._files[kind]

    def _inputs(self, kind: type[Metric], opened: Opened) -> set[Path]:
        source = source_of(kind)
        paths = opened.inputs(home_of(source), [self.folder])
        return paths and paths - {path.resolve() for _, path, _ in modules_of(source)}

    def _memo(self, kind: type[Metric]) -> Path:
        return self.folder / "metric-files" / f"{file_name(kind.name)}.json"


def is_built_in(kind: type[Metric]) -> bool:
    return kind.__module__.partition(".")[0] in OWN_PACKAGES
