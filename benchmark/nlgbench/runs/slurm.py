"""Running jobs on a Slurm cluster, through submitit. The workspace must be on a disk that the nodes share."""

import getpass
import json
import os
import shutil
import subprocess
import time
from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path

import msgspec

from nlgbench.api.errors import BenchError
from nlgbench.api.hashing import fingerprint
from nlgbench.api.progress import Progress
from nlgbench.discovery.config import SlurmConfig
from nlgbench.files import cache_folder, read_json, write_json
from nlgbench.formats.display import Display
from nlgbench.runs.job import Job
from nlgbench.runs.local import supervise
from nlgbench.workspace.folder import Workspace
from nlgbench.workspace.locks import locked

#: The keys of [slurm] in bench.toml that submitit has other names for.
RENAMED = {"gpus": "gpus_per_node", "cpus": "cpus_per_task", "memory": "mem", "sbatch": "additional_parameters"}
DEFAULT_MINUTES = 240
MOST_TIME_OUTS = 20
#: How long a shared disk may take to show what a node has written.
SECONDS_FOR_THE_DISK = 30
#: Secrets reach a node in the environment, since submitit writes a job to the disk.
SECRETS = "NLGBENCH_SECRETS"


class Slurm:
    """The `Executor` for a cluster. Jobs are found again by name, so a second command submits none twice."""

    def __init__(self, config: SlurmConfig) -> None:
        if not find_spec("submitit"):
            raise BenchError('--on slurm needs submitit. In a clone of nlgbench, run: pip install ".[slurm]"')
        if not shutil.which("sbatch"):
            raise BenchError("--on slurm needs sbatch, which is not on PATH. Run this on the cluster's login node.")
        self.parameters = {
            "time": DEFAULT_MINUTES,
            **{RENAMED.get(key, key): v for key, v in msgspec.to_builtins(config).items()},
        }
        if config.cpus:  # srun, from Slurm 22.05 to 23.11, does not inherit it
            self.parameters["srun_args"] = [f"--cpus-per-task={config.cpus}"]
        # submitit passes work as pickles, which are kept out of the workspace.
        self.folder = Path(self.parameters.pop("folder", cache_folder() / "slurm")).expanduser().resolve()

    def __call__(self, jobs: Sequence[tuple[Job, str]], display: Display) -> Iterator[tuple[Job, str | None]]:
        waiting = {_name(job): job for job, _ in jobs}
        own = self._submit(jobs, display)
        display.say("The jobs go on if this command is left. Run it again to collect them.")
        with display.bar("on Slurm") as progress:
            pause, left_at = 1.0, dict[str, float]()
            while waiting:
                time.sleep(pause := min(pause * 1.1, 30))
                queue = _queue()
                for name, job in list(waiting.items()):
                    if name in queue:
                        continue
                    outcome = read_json(_outcome(job))
                    succeeded = not job.steps() or (outcome == {"failure": None} and name in own)
                    if not succeeded and outcome == {"failure": None}:
                        own |= self._submit([(job, "the job that was queued did only a part")], display)
                    elif (
                        succeeded
                        or outcome
                        or time.monotonic() - left_at.setdefault(name, time.monotonic()) > SECONDS_FOR_THE_DISK
                    ):
                        killed = f"its Slurm job was killed, or could not start. See the logs in {self.folder}"
                        _outcome(job).with_suffix(".keys").unlink(missing_ok=True)
                        yield waiting.pop(name), None if succeeded else outcome["failure"] if outcome else killed
                states = sorted({queue[name] for name in waiting if name in queue})
                progress(len(jobs) - len(waiting), len(jobs), ", ".join(states).lower())

    def _submit(self, jobs: Sequence[tuple[Job, str]], display: Display) -> set[str]:
        """Submit those that are not in the queue, and give their names."""
        import submitit

        submitted = set()
        with locked(Workspace(jobs[0][0].workspace).lock("slurm")):
            queue = _queue()
            for job, why in jobs:
                if (name := _name(job)) in queue:
                    display.say(f"{job.label}: already in the queue")
                    continue
                _outcome(job).unlink(missing_ok=True)
                executor = submitit.SlurmExecutor(self.folder, max_num_timeout=MOST_TIME_OUTS)
                executor.update_parameters(**self.parameters, job_name=name, stderr_to_stdout=True)
                write_json(_outcome(job).with_suffix(".keys"), job.stored_keys)  # for `bench clean` to spare
                os.environ[SECRETS] = json.dumps(job.secrets)
                try:
                    number = executor.submit(_OnNode(), msgspec.structs.replace(job, secrets={})).job_id
                except submitit.core.utils.FailedJobError as error:
                    raise BenchError(
                        f"Slurm refused the job: {str(error).strip()}\nCheck [slurm] in bench.toml."
                    ) from None
                finally:
                    del os.environ[SECRETS]
                display.say(f"{job.label}: {why}, as Slurm job {number}")
                submitted.add(name)
        return submitted


class _OnNode:
    def __call__(self, job: Job) -> None:
        _outcome(job).unlink(missing_ok=True)
        whole = msgspec.structs.replace(job, secrets=json.loads(os.environ.get(SECRETS, "{}")))
        write_json(_outcome(job), {"failure": supervise(whole, Progress())})

    def checkpoint(self, job: Job) -> object:
        """What submitit requeues on pre-emption or time-out: the same job, which resumes from its own checkpoints."""
        from submitit.helpers import DelayedSubmission

        return DelayedSubmission(self, job)


def _name(job: Job) -> str:
    return f"bench-{fingerprint(job.workspace, job.dataset, job.name, job.lock, job.settings)}"


def _outcome(job: Job) -> Path:
    return Path(job.workspace, "slurm", f"{_name(job)}.json")


def _queue() -> dict[str, str]:
    """The state of each of this user's jobs, by name. submitit's own answer needs accounting, which not all have."""
    command = ["squeue", "--noheader", "--all", "--user", getpass.getuser(), "--format", "%T (%r)|%j"]
    answer = subprocess.run(command, capture_output=True, text=True, check=False)
    if answer.returncode:
        raise BenchError(
            f"squeue failed: {answer.stderr.strip()}\nJobs that were submitted go on. Run this again later."
        )
    pairs = (line.partition("|") for line in answer.stdout.splitlines())
    return {name: state.removesuffix(" (None)") for state, _, name in pairs}
