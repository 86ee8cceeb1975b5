import lzma
from types import SimpleNamespace

import msgspec
import pytest

import nlgbench
from nlgbench_leaderboard import publish, report

#: A mean, a metric with its own way to score, and three built-in ones: of counts, of a mean and of a corpus.
METRICS = """
import numpy as np
from nlgbench import CountMetric


class Odd(CountMetric):
    name, tasks = "odd", ["shout"]

    def counts(self, outputs):
        return np.array([[len(text) ** 0.5, 1, text.isupper()] for text in outputs])

    def score(self, totals):
        return np.log(totals[..., 0] + totals[..., 2]) / totals[..., 1] ** 0.1
"""
#: Each item's text depends on the seed, the sample and the rate.
WRITING = """
return [
    (i.text.upper() if item_seed(seed, i.id + "{name}") % 100 < 100 * config.rate else i.text + " so") + config.suffix
    for i in inputs
]
"""


@pytest.fixture
def people(empty_lab, monkeypatch):
    """Workspaces by their owners' names, on a test set large enough for its counts to be rounded."""
    monkeypatch.setattr(report, "draw", lambda results, sentiment=None: [])
    lab, task = empty_lab, empty_lab.folder / "task.py"
    source = task.read_text().replace('["exact"]', '["exact", "nist", "length", "vocabulary"]')
    source = source.replace("return [Exact]", "return [Exact, Odd]")
    source = source.replace("split, options.size)", "split, options.size + (split == 'train') * options.more)")
    task.write_text(
        source.replace("    size: int", "    more: int = option(0, 'More training.')\n    size: int") + METRICS
    )
    for name in ("quiet", "loud"):
        path = lab.system(name, generate=WRITING.format(name=name))
        path.write_text(path.read_text().replace("settings=Config", "settings=Config, samples=True"))

    def run(who, name, size=20, more=0, samples=2, **options):
        if not (lab.folder / who).exists():
            nlgbench.prepare("shout", name="toy", size=size, more=more, workspace=who, quiet=True)
        nlgbench.run([name], workspace=who, samples=samples, quiet=True, **options)

    def share(who, folder="site", **options):
        return publish(folder, workspace=who, **options)

    def contents(folder="site"):
        files = (path for path in (lab.folder / folder).rglob("*") if path.is_file() and ".git" not in path.parts)
        return {path.relative_to(lab.folder / folder).as_posix(): path.read_bytes() for path in files}

    def edit(pattern, change):
        """Change what a row's file holds, as its author could."""
        [path] = lab.folder.glob(f"site/toy/rows/{pattern}")
        codec, packed = msgspec.msgpack if "counts" in pattern else msgspec.json, path.suffix == ".xz"
        change(held := codec.decode(lzma.decompress(path.read_bytes()) if packed else path.read_bytes()))
        path.write_bytes(lzma.compress(codec.encode(held), preset=0) if packed else codec.encode(held))

    return SimpleNamespace(lab=lab, run=run, share=share, contents=contents, edit=edit)
