"""Each tutorial is followed as written: its files are saved under the names that it gives, and its commands run."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from nlgbench import Example, Input, Progress

TUTORIALS = Path(__file__).parents[2] / "docs" / "tutorials"


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("system", ["ok      reviews: the same seed", "among=5", "lookup ", "\nThe Anchor"]),
        ("pytorch", ["ok      e2e: the same seed", "ok      e2e: its log-probabilities could", "Input gain ↑"]),
        ("metric", ["Loops % ↓", "50.00"]),
        ("task", ["headlines / test", "lead scores 87.98 on ROUGE-L"]),  # P = 3/4, R = 1: 2.44 P R / (R + 1.44 P)
    ],
)
def test_a_tutorial_works_as_written(tmp_path, name, expected):
    environment = {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    environment.pop("BENCH_WORKSPACE", None)
    output = ""
    for file, language, code in re.findall(
        r"(?:`(\S+)`:\n\n)?```(\w+)\n(.*?)```", (TUTORIALS / f"{name}.md").read_text(), re.S
    ):
        if language == "sh":
            result = subprocess.run(["sh", "-ec", code], cwd=tmp_path, env=environment, capture_output=True, text=True)
            assert result.returncode == 0, result.stdout + result.stderr
            output += result.stdout
        else:
            (tmp_path / file).write_text(code)
    for text in expected:
        assert text in output


class InterruptedInEpoch2(Progress):
    def __call__(self, done, total=None, stage=""):
        if stage == "epoch 2" and done == 2:
            raise KeyboardInterrupt


def test_the_pytorch_tutorials_training_resumes_to_the_same_model(tmp_path):
    plugin = {"__name__": __name__}
    exec(re.search(r"```python\n(.*?)```", (TUTORIALS / "pytorch.md").read_text(), re.S)[1], plugin)
    config = plugin["Settings"](units=8, epochs=3, batch_size=2)
    examples = [Example(Input(word, word, {}), (f"It is {word}.",)) for word in ("red", "wet", "old", "far", "café")]

    def train(folder, progress):
        folder.mkdir(exist_ok=True)
        plugin["train"](examples, examples, folder, folder, config, "cpu", 1, progress)
        return (folder / "model.safetensors").read_bytes()

    with pytest.raises(KeyboardInterrupt):
        train(tmp_path / "resumed", InterruptedInEpoch2())
    resumed = Progress()
    assert train(tmp_path / "resumed", resumed) == train(tmp_path / "unbroken", Progress())
    assert [point["epoch"] for point in resumed.curves["loss"]] == [2, 3]
