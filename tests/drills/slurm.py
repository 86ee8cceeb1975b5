"""Put runs and a costly metric through a real one-node Slurm, and compare their scores with a local run's.

    python tests/drills/slurm.py [SYSTEM…]

One job is requeued and one is killed, `bench clean` runs meanwhile, and a secret must reach the node. Any named
systems then run on the demos too. It needs root, and Debian's slurm-wlm and munge. The daemons listen on loopback,
and write in a scratch folder.
"""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from hashlib import sha256
from pathlib import Path
from secrets import token_hex
from tempfile import TemporaryDirectory

BENCH = [sys.executable, "-m", "nlgbench"]
KEY = token_hex(12)
GATED = ["run", "gated", "--dataset", "demo-e2e", "--seeds", "2", "--set", f"api_key={KEY}"]
LETTERS = ["leaderboard", "--metrics", "letters", "--set", f"letters.api_key={KEY}"]
ON_SLURM = ["--on", "slurm", "--workspace", "cluster"]
CONFIGURATION = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket={folder}/munge/sock,cred_expire=10
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=2
SlurmdParameters=config_overrides
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
SlurmctldLogFile={folder}/slurmctld.log
SlurmdLogFile={folder}/slurmd.log
NodeName={host} NodeAddr=127.0.0.1 CPUs=2 RealMemory=8000
PartitionName=main Nodes={host} Default=YES State=UP
"""


def output(*command):
    return subprocess.run(command, capture_output=True, text=True).stdout


def until(condition, what):
    deadline = time.monotonic() + 300
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.1)
    return result


@contextmanager
def cluster(folder):
    folder.chmod(0o755)
    munge = folder / "munge"
    for each in (munge, folder / "state", folder / "spool"):
        each.mkdir(0o755)
    (folder / "slurm.conf").write_text(CONFIGURATION.format(host=socket.gethostname().split(".")[0], folder=folder))
    os.environ["SLURM_CONF"] = str(folder / "slurm.conf")
    subprocess.run(["mungekey", "-c", "-k", munge / "key"], check=True)
    files = [f"--{name}-file={munge / name}" for name in ("key", "pid", "seed")]
    with ExitStack() as running:
        for daemon in (["munged", "-F", *files, f"--socket={munge}/sock"], ["slurmctld", "-D"], ["slurmd", "-D"]):
            process = running.enter_context(
                subprocess.Popen(daemon, stdout=subprocess.DEVNULL, stderr=subprocess.STDOUT)
            )
            running.callback(process.terminate)
            until((munge / "sock").exists, "munge")
        until(lambda: "idle" in output("sinfo", "--noheader"), "the node")
        running.callback(until, lambda: not output("squeue", "--noheader"), "the jobs to end")
        running.callback(output, "scancel", "--user", "root")
        yield


def scores(workspace):
    boards = json.loads(output(*BENCH, "leaderboard", "--format", "json", "--workspace", workspace))["boards"]
    return {(board["dataset"], board["test_set"]): (board["systems"], board["pairs"]) for board in boards}


def bench(*words, status=0):
    done = subprocess.run([*BENCH, *words], capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    return done.stderr


def submit(*words):
    """Start a command, and give it with the numbers of the jobs that it has submitted."""
    command = subprocess.Popen(
        [*BENCH, *words, *ON_SLURM], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    )
    said = ""
    while "Run it again to collect" not in said:
        said += (line := command.stderr.readline())
        assert line, said
    return command, [line.split()[-1] for line in said.splitlines() if "as Slurm job" in line]


def configure(cpus, more=""):
    slurm = f'partition = "main"\ncpus = {cpus}\ntime = 60\nfolder = "submitit"\n{more}'
    Path("bench.toml").write_text(f'plugins = ["gated.py"]\ncontrols = []\n[slurm]\n{slurm}')


def log(name):
    path = Path("cluster/datasets/demo-e2e/logs", f"{name}.log")
    return path.read_text() if path.exists() else ""


def leave_and_clean():
    first, jobs = submit(*GATED)
    first.kill()
    first.wait()
    until(lambda: "beginning" in log("gated-1") and "beginning" in log("gated-2"), "both jobs to train")
    assert "another command is using" in bench("clean", "--workspace", "cluster", status=2)
    output("scontrol", "requeuehold", ",".join(jobs))
    until(lambda: output("squeue", "--noheader", "--format", "%T").split() == ["PENDING"] * 2, "both jobs to wait")
    bench("clean", "--workspace", "cluster")
    assert len(list(Path("cluster").rglob("checkpoint/begun"))) == 2, "a queued job's checkpoint was deleted"
    print("The command was left. `bench clean` refused while its jobs ran, and spared their files while they waited.")
    return jobs


def start_now(job):
    """A requeued job would wait for two minutes."""
    until(lambda: "PENDING" in output("squeue", "--noheader", "--format", "%T", "--jobs", job), "a job to be requeued")
    time.sleep(3)  # the node refuses a job in the second in which it revoked that job's credential
    output("scontrol", "release", job)
    output("scontrol", "update", f"JobId={job}", "StartTime=now")


def requeue_and_kill(requeued, killed):
    second, again = submit(*GATED)
    assert not again, "a job was submitted twice"
    start_now(requeued)
    start_now(killed)
    until(lambda: "resuming" in log("gated-1") and "resuming" in log("gated-2"), "both jobs to resume")
    output("scancel", "--signal=USR2", requeued)
    output("scancel", "--signal=KILL", killed)
    start_now(requeued)
    until(lambda: log("gated-1").count("resuming") == 2, "the pre-empted job to resume")
    Path("open-1").touch()
    messages = second.communicate()[1]
    assert second.returncode == 1 and messages.count(" failed: ") == 1 and "gated-2.log" in messages, messages
    Path("open-2").touch()
    assert bench(*GATED, *ON_SLURM).count("as Slurm job") == 1
    print("Run again, it submitted no job twice. A pre-empted job resumed; a killed one failed, and then resumed.")


def measure():
    configure(cpus=2, more='sbatch = { export = "PATH,SLURM_CONF" }')
    assert "api_key did not reach the node" in bench(*LETTERS, *ON_SLURM, status=1)
    configure(cpus=2)
    assert bench(*LETTERS, *ON_SLURM).count("as Slurm job") == 1
    assert "with 2 CPUs per task" in log("metric.letters")
    assert "as Slurm job" not in bench(*LETTERS, *ON_SLURM)
    print("A costly metric ran once, as a job with its two CPUs.")
    ours = [path for folder in ("cluster", "submitit") for path in Path(folder).rglob("*") if path.is_file()]
    assert "the key is HIDDEN" in log("gated-1") and not [path for path in ours if KEY.encode() in path.read_bytes()]
    print(f"The key reached the nodes, and is in none of the {len(ours)} files of the workspace and submitit.")


def main(systems):
    # One thread everywhere, since the number of threads changes rounding.
    os.environ |= {"OMP_NUM_THREADS": "1", "KEY_HASH": sha256(KEY.encode()).hexdigest()}
    with TemporaryDirectory() as scratch, cluster(Path(scratch)):
        shutil.copy(Path(__file__).with_name("gated.py"), scratch)
        os.chdir(scratch)
        configure(cpus=1)
        requeue_and_kill(*leave_and_clean())
        measure()
        for words in (GATED, LETTERS):
            bench(*words, "--workspace", "local")
        for place in (ON_SLURM, ["--workspace", "local"]) if systems else ():
            bench("run", *systems, *place)
        local = scores("local")
        assert local and scores("cluster") == local
        print(f"All {len(local)} boards equal the local run's.")


if __name__ == "__main__":
    main(sys.argv[1:])
