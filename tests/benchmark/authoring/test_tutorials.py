"""Each tutorial is followed as written: its files are saved under the names that it gives, and its commands run."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

TUTORIALS = Path(__file__).parents[3] / "docs" / "tutorials"


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("system", ["ok      reviews: the same seed", "among=5", "lookup ", "\nThe Anchor"]),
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
