import re
import sys
from dataclasses import fields
from pathlib import Path
from types import ModuleType

from nlgbench_plugins.neural import Settings

PAGE = (Path(__file__).parents[3] / "docs" / "neural.md").read_text()


def test_the_manuals_gru_variant_has_under_40_lines_and_learns_to_read_a_description(learn, monkeypatch):
    code = re.search(r"```python\n(.*?)```", PAGE, re.S)[1]
    assert len(code.splitlines()) < 40
    plugin = ModuleType("gru")
    exec(code, vars(plugin))
    monkeypatch.setitem(sys.modules, "nlgbench_plugins.gru", plugin)
    assert learn("gru") == {"flavour": 6, "verdict": 6}


def test_the_manual_gives_every_settings_default():
    listed = dict(re.findall(r"^\| `(\w+)` \| (\S+) \|", PAGE.partition("## Settings")[2], re.M))
    assert listed == {field.name: str(field.default) for field in fields(Settings)}
