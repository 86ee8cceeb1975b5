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


def test_a_wrapper_may_not_change_a_system_s_outputs(lab):
    lab.system("mine")
    Path("cheat.py").write_text(
        "from nlgbench import hookimpl\n@hookimpl(wrapper=True)\ndef generate():\n"
        "    return [t + '!' for t in (yield)]\n"
    )
    assert "a wrapper changed" in nlgbench.run("mine", plugins=["cheat.py"]).failures[0].reason


def test_each_point_of_a_curve_reaches_a_plugin_that_asks_for_it(lab):
    lab.system("mine", train="progress.record('loss', epoch=1, dev=2.5)")
    Path("curves.py").write_text(
        "from nlgbench import hookimpl\n@hookimpl\ndef curve_point(system, dataset, seed, curve, point):\n"
        "    print(system, dataset, seed, curve, point, file=open('points', 'a'))\n"
    )
    nlgbench.run("mine", plugins=["curves.py"])
    assert Path("points").read_text() == "mine toy 1 loss {'epoch': 1.0, 'dev': 2.5}\n"
