import os
import subprocess
import sys

SOURCE = """
from nlgbench import compiled

@compiled()
def double(x):
    return 2 * x

@compiled(nogil=True)
def unused(x):
    return x

print(double(21))
"""


def run(folder):
    (folder / "script.py").write_text(SOURCE)
    homes = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(folder / "home"))
    command = [sys.executable, folder / "script.py"]
    return subprocess.run(command, env=os.environ | homes, capture_output=True, text=True, check=True)


def test_compiled_code_is_kept_between_commands(tmp_path):
    done = run(tmp_path)
    assert (done.stdout, done.stderr) == ("42\n", "")
    assert list(tmp_path.rglob("*double*.nbc"))


def test_with_nowhere_for_a_cache_it_runs_and_says_once_what_to_set(tmp_path):
    for name in ["home", "__pycache__"]:
        (tmp_path / name).write_text("a file in the way, which stops root too")
    done = run(tmp_path)
    assert done.stdout == "42\n"
    assert done.stderr.count("NUMBA_CACHE_DIR") == 1
