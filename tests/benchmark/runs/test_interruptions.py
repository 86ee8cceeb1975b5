import os
import resource
import signal
import subprocess
import time
from pathlib import Path

import pytest

import nlgbench
from nlgbench import BenchError

# Counts to three with a checkpoint at each step. While the file `hold` exists it stops at step 2, with a child.
RESUMABLE = """
from nlgbench.files import write_whole
state = checkpoint_dir / "step"
for step in range(int(state.read_text()) if state.exists() else 0, 3):
    called(f"step {step}")
    (model_dir / f"part{step}").write_text("half")
    progress.record("loss", epoch=step, train=1 / (step + 1))
    write_whole(state, str(step + 1))
    if step == 1 and Path("hold").exists():
        child = subprocess.Popen(["sleep", "600"])
        write_whole(Path("pids"), f"{os.getpid()} {child.pid}")
        while Path("hold").exists():
            time.sleep(0.02)
"""


def eventually(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def alive(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True).stdout.strip()
    return state and not state.startswith("Z")


def held_run(lab, *systems):
    lab.system("mine", train=RESUMABLE)
    Path("hold").touch()
    # A shell's background job ignores Ctrl-C, and so would its children.
    command = lab.start(
        "run", *systems, "mine", "--jobs", "1", preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    )
    eventually(Path("pids").exists)
    return command


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_command_leaves_no_process_loses_nothing_and_resumes(lab, how):
    lab.system("early")
    command = held_run(lab, "early")
    eventually(Path("runs/datasets/toy/rows/early.json").exists)
    command.send_signal(how)
    _, messages = command.communicate()
    assert command.returncode not in (0, 1, 2) and "Traceback" not in messages
    eventually(lambda: not any(map(alive, Path("pids").read_text().split())))
    assert set(lab.board().systems) == {"early", "human"}

    Path("hold").unlink()
    lab.calls()
    outcome = nlgbench.run(["early", "mine"])
    assert lab.calls() == ["mine train", "mine step 2", "mine generate", "mine generate"]
    record = next(record for record in outcome.results[0].runs if record.name == "mine")
    assert [point["epoch"] for point in record.curves["loss"]] == [0, 1, 2]
    assert not list(Path("runs").rglob("part0")), "what the broken try wrote into model_dir must not count"


def test_two_commands_train_a_model_once_and_cleaning_waits_for_them(lab):
    first = held_run(lab)
    second = lab.start("run", "mine")
    assert any("resuming" in line for line in second.stderr)
    with pytest.raises(BenchError, match="another command"):
        nlgbench.clean()
    Path("hold").unlink()
    assert first.communicate()[0] == second.communicate()[0]
    assert first.returncode == second.returncode == 0
    assert lab.calls().count("mine train") == 1
    eventually(lambda: not any(map(alive, Path("pids").read_text().split())))


@pytest.mark.parametrize("room", [0, 300, 700, 2500])
def test_a_disk_that_takes_no_more_is_an_error_and_the_next_run_is_whole(lab, room):
    lab.system("mine", train="(model_dir / 'w').write_text('!' * 500)")
    nlgbench.inventory("mine")

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    result = lab.bench("run", "mine", preexec_fn=limit, env={**os.environ, "PYTHONDONTWRITEBYTECODE": "1"})
    assert result.returncode == 1 and "Traceback" not in result.stderr
    outcome = nlgbench.run("mine")
    assert not outcome.failures and outcome.boards[0].systems["mine"]["exact"].score == 100
    assert [path.stat().st_size for path in Path("runs").rglob("w")] == [500]
