from pathlib import Path

import nlgbench

LOGGER = """
from nlgbench import hookimpl

@hookimpl(wrapper=True)
def train(seed=0):
    print("before", seed, file=open("calls", "a"))
    result = yield
    print("after", file=open("calls", "a"))
    return result
"""


def test_a_wrapper_in_a_file_of_its_own_runs_round_any_system_s_hook(lab):
    lab.system("mine")
    Path("logger.py").write_text(LOGGER)
    assert not nlgbench.run("mine", plugins=["logger.py"]).failures
    assert lab.calls()[:3] == ["before 1", "mine train", "after"]
