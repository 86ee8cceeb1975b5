"""Kill `bench run` at seeded moments, run it again, and compare its models, outputs and boards with an unbroken run's.

    python tests/drills/kill_and_resume.py [TRIALS]

Each trial starts from an empty workspace, and aims at the stage that has had the fewest kills.
"""

import json
import os
import random
import signal
import subprocess
import sys
import time
from collections import Counter
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory

BENCH = [sys.executable, "-m", "nlgbench"]
SETTINGS = ["max_epochs=3", "min_epochs=1", "units=16", "embedding=16", "max_length=12", "checkpoint_seconds=0.1"]
RUN = ["run", "lstm2lstm", "--dataset", "demo-e2e", "--limit", "200", *(f"--set={setting}" for setting in SETTINGS)]
#: Each stage, and the files whose presence shows that it has begun, with their number.
STAGES = {
    "preparing": ("*", 1),
    "starting": ("datasets/*/dataset.json", 1),
    "training": ("datasets/*/models/*", 1),
    "generating": ("datasets/*/models/*/record.json", 1),
    "likelihoods": ("datasets/*/outputs/[!.]*", 2),
    "scoring": ("datasets/*/outputs/[!.]*", 4),
    "writing": ("datasets/*/boards/[!.]*", 2),
}


def start(workspace):
    return subprocess.Popen(
        [*BENCH, *RUN],
        env={**os.environ, "BENCH_WORKSPACE": str(workspace)},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


def has_begun(stage, workspace):
    pattern, number = STAGES[stage]
    return len(list(workspace.glob(pattern))) >= number


def wait_for(stage, workspace, process):
    while not has_begun(stage, workspace):
        assert process.poll() is None or has_begun(stage, workspace), process.communicate()[1]
        time.sleep(0.01)
    return time.monotonic()


def result(workspace, process):
    """Let a run end, and give all that must be the same."""
    messages = process.communicate()[1]
    assert process.returncode == 0, messages
    shown = subprocess.check_output([*BENCH, "leaderboard", "--format", "json", "--workspace", workspace])
    boards = [{key: board[key] for key in ("test_set", "systems", "pairs")} for board in json.loads(shown)["boards"]]
    models = sorted(sha256(path.read_bytes()).hexdigest() for path in workspace.rglob("files/[!.]*.safetensors"))
    curves = [json.loads(path.read_text())["curves"] for path in workspace.rglob("record.json")]
    outputs = {path.name: json.loads(path.read_text())["digest"] for path in workspace.rglob("outputs/[!.]*")}
    assert boards and models and curves and outputs and (workspace / "leaderboard.html").exists()
    return boards, models, curves, outputs


def survivors(workspace):
    """Processes that were started with this workspace in their environment."""
    mark = f"BENCH_WORKSPACE={workspace}".encode()
    found = []
    for path in Path("/proc").glob("[0-9]*/environ"):
        try:
            found += [path.parent.name] * (mark in path.read_bytes().split(b"\0"))
        except OSError:
            continue
    return found


def unbroken_run(workspace):
    """Its result, and the seconds that each stage took."""
    process = start(workspace)
    begun = [wait_for(stage, workspace, process) for stage in STAGES]
    process.wait()
    ended = [*begun[1:], time.monotonic()]
    return result(workspace, process), {stage: ended[i] - begun[i] for i, stage in enumerate(STAGES)}


def interrupt(workspace, aim, delay, how):
    """Signal a run `delay` seconds into a stage. Give the stage that it was in by then, or None if it had ended."""
    process = start(workspace)
    wait_for(aim, workspace, process)
    time.sleep(delay)
    stage = next(stage for stage in reversed(STAGES) if has_begun(stage, workspace))
    process.send_signal(how)
    process.communicate()
    deadline = time.monotonic() + 5
    while survivors(workspace):
        assert time.monotonic() < deadline, "a process was left behind"
        time.sleep(0.1)
    return stage if process.returncode else None


def main(trials):
    moments, kills = random.Random(0), Counter()
    with TemporaryDirectory() as folder:
        os.chdir(folder)
        Path("bench.toml").write_text("controls = []")
        unbroken, lengths = unbroken_run(Path(folder, "unbroken"))
        while (trial := kills.total() + 1) <= trials:
            with TemporaryDirectory() as scratch:
                workspace, aim = Path(scratch, "runs"), min(STAGES, key=kills.__getitem__)
                how = signal.SIGKILL if trial % 3 else signal.SIGINT
                stage = interrupt(workspace, aim, delay := moments.uniform(0, lengths[aim]), how)
                if stage != aim:  # the stage is shorter than it was in the first run
                    lengths[aim] = delay
                if stage:
                    checkpoint = ", with a checkpoint" * any(workspace.rglob("checkpoint/[!.]*"))
                    assert result(workspace, start(workspace)) == unbroken, f"{how.name} in {stage} changed the result"
                    kills[stage] += 1
                    print(f"{trial:2}. {how.name} in {stage}{checkpoint}: the same.", flush=True)
    print(f"All {trials} resumed runs equal the unbroken one: {', '.join(f'{kills[s]} in {s}' for s in STAGES)}.")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 30)
