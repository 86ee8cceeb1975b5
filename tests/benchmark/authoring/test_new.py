import json
import os
import site
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

import nlgbench
from nlgbench import BenchError

ROOT = Path(__file__).parents[3]


def test_from_a_built_wheel_a_new_plugin_reaches_a_board(tmp_path):
    def run(*command, cwd=tmp_path):
        environment = {key: value for key, value in os.environ.items() if key not in ("PYTHONPATH", "BENCH_WORKSPACE")}
        result = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path, cwd=ROOT)
    # The new environment borrows this one's libraries, but not its .pth files, which lead to the checkout.
    home = tmp_path / "environment"
    venv.create(home, symlinks=True)
    libraries = Path(sysconfig.get_path("purelib", "venv", vars={"base": home}))
    (libraries / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    python, bench = home / "bin/python", home / "bin/bench"
    install = [python, "-m", "pip", "install", "--no-deps", "--no-index", "--no-build-isolation", "--ignore-installed"]
    run(*install, *tmp_path.glob("*.whl"))
    assert run(python, "-c", "import nlgbench; print(nlgbench.__file__)").startswith(str(home))

    run(bench, "new", "my-gru")
    run(*install, "-e", "./my-gru")
    assert "my-gru" in run(bench, "list")
    run(bench, "run", "my-gru", "--dataset", "demo-e2e", "--set", "max_epochs=3")
    board = json.loads(run(bench, "leaderboard", "--format", "json"))["boards"][0]
    assert board["systems"]["my-gru"]["bleu"]["score"] > 10


@pytest.mark.parametrize("name", ["lstm-att", "tasks", "two words", "../out", "9lives"])
def test_a_name_that_is_taken_or_cannot_be_a_package_is_refused(empty_lab, name):
    with pytest.raises(BenchError):
        nlgbench.new(name)


def test_new_overwrites_nothing(empty_lab):
    module = nlgbench.new("mine")
    module.write_text("my work")
    with pytest.raises(BenchError, match="exists already"):
        nlgbench.new("mine")
    assert module.read_text() == "my work"
