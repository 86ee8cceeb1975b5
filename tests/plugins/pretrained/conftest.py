import pytest

from nlgbench import Progress
from nlgbench.discovery.registry import call
from nlgbench_tasks.e2e.plugin import E2E


@pytest.fixture
def hook(tmp_path):
    """Call a plugin's hook as a run does, on folders that last for the test."""

    def run(function, config, **arguments):
        for folder in ("model", function.__name__):
            (tmp_path / folder).mkdir(exist_ok=True)
        folders = {"model_dir": tmp_path / "model", "checkpoint_dir": tmp_path / function.__name__}
        usual = {"train_set": [], "dev_set": [], "task": E2E(), "device": "cpu", "seed": 1, "progress": Progress()}
        return call(function, **{**usual, **folders, "config": config, **arguments})

    return run
