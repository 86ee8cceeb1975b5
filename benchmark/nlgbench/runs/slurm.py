"""Running jobs on a Slurm cluster, through submitit. The workspace must be on a disk that the nodes share."""

import getpass
import json
import os
import shutil
import subprocess
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import msgspec
from msgspec.structs import replace

from nlgbench.api.errors import BenchError
from nlgbench.api.hashing import fingerprint
from nlgbench.api.progress import Progress
from nlgbench.discovery.config import SlurmConfig
from nlgbench.files import cache_folder, read_json, write_json
from nlgbench.formats.display import Display
from nlgbench.runs.job import Job, MetricJob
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
        given = {RENAMED.get(key, key): value for key, value in msgspec.to_builtins(config).items()}
        # srun inherits a limit on what sbatch exports, which would hide the job's own variables from submitit; and
        # from Slurm 22.05 to 23.11 it does not inherit the CPUs.
        srun_args = ["--export=ALL"]
        if config.cpus:
            srun_args.append(f"--cpus-per-task={config.cpus}")
        self.parameters = {"time": DEFAULT_MINUTES, "srun_args": srun_args, **given}
        # submitit passes work as pickles, which are kept out of the workspace.
        self.folder = Path(self.parameters.pop("folder", cache_folder() / "slurm")).expanduser().resolve()

    def __call__(self, jobs: Sequence[tuple[Job, str]], display: Display) -> Iterator[tuple[Job, str | None]]:
        waiting = self._enqueue(jobs, display)
        display.say("The jobs go on if this command is left. Run it again to collect them.")
        with display.bar("on Slurm") as progress:
            pause = 1.0
            while waiting:
                time.sleep(pause := min(pause * 1.1, 30))
                queue = _queue()
                for name, queued in list(waiting.items()):
                    if not queued.has_ended(in_queue=name in queue):
                        continue
                    if queued.did_only_a_part():
                        waiting |= self._enqueue([(queued.job, "the job that was queued did only a part")], display)
                    else:
                        _keys_path(queued.job).unlink(missing_ok=True)
                        yield waiting.pop(name).job, queued.failure(self.folder)
                states = sorted({queue[name] for name in waiting if name in queue})
                progress(len(jobs) - len(waiting), len(jobs), ", ".join(states).lower())

    def _enqueue(self, jobs: Sequence[tuple[Job, str]], display: Display) -> dict[str, "_Queued"]:
        """Submit those that are not in the queue already."""
        with locked(Workspace(jobs[0][0].workspace).lock("slurm")):
            queue = _queue()
            for job, why in jobs:
                state = "already in the queue" if _name(job) in queue else f"{why}, as Slurm job {self._submit(job)}"
                display.say(f"{job.label}: {state}")
        return {_name(job): _Queued(job, own=_name(job) not in queue) for job, _ in jobs}

    def _submit(self, job: Job) -> str:
        """Submit the job, and give its Slurm job id."""
        import submitit

        executor = submitit.SlurmExecutor(self.folder, max_num_timeout=MOST_TIME_OUTS)
        executor.update_parameters(**self.parameters, job_name=_name(job), stderr_to_stdout=True)
        _outcome_path(job).unlink(missing_ok=True)
        write_json(_keys_path(job), job.stored_keys)
        os.environ[SECRETS] = json.dumps(job.secrets)
        try:
            return executor.submit(_OnNode(), replace(job, secrets=dict.fromkeys(job.secrets))).job_id
        except submitit.core.utils.FailedJobError as error:
            _keys_path(job).unlink()
            raise BenchError(f"Slurm refused the job: {str(error).strip()}\nCheck [slurm] in bench.toml.") from None
        finally:
            del os.environ[SECRETS]


class _Outcome(msgspec.Struct):
    """What a node writes last. A job that was killed leaves none."""

    failure: str | None


@dataclass
class _Queued:
    """A job that a command waits for."""

    job: Job
    #: This command submitted it. Another's job of the same name may have been asked for fewer outputs.
    own: bool
    left_queue_at: float | None = None

    @property
    def outcome(self) -> _Outcome | None:
        return read_json(_outcome_path(self.job), _Outcome)

    @property
    def has_results(self) -> bool:
        """Whether the results are on the disk. For a metric, whose scores are slow to look up, the outcome decides."""
        if isinstance(self.job, MetricJob):
            return self.own and self.outcome == _Outcome(None)
        return not self.job.steps()

    def has_ended(self, in_queue: bool) -> bool:
        """It has left the queue, and the shared disk has shown how it ended, or has had the time to."""
        self.left_queue_at = None if in_queue else self.left_queue_at or time.monotonic()
        if self.left_queue_at is None:
            return False
        shown = self.has_results or self.did_only_a_part() or bool(self.outcome and self.outcome.failure)
        return shown or time.monotonic() - self.left_queue_at > SECONDS_FOR_THE_DISK

    def did_only_a_part(self) -> bool:
        return not self.own and self.outcome == _Outcome(None) and not self.has_results

    def failure(self, logs: Path) -> str | None:
        if self.has_results:
            return None
        if not (outcome := self.outcome):
            return f"its Slurm job was killed, or could not start. See the logs in {logs}"
        return outcome.failure or "its Slurm job ended well, but the shared disk does not show its results yet"


class _OnNode:
    def __call__(self, job: Job) -> None:
        _outcome_path(job).unlink(missing_ok=True)
        secrets = json.loads(os.environ.pop(SECRETS, "{}"))
        if lost := job.secrets.keys() - secrets.keys():
            failure: str | None = (
                f"{', '.join(sorted(lost))} did not reach the node, since Slurm did not pass on the environment. "
                'Add sbatch = { export = "ALL" } to [slurm] in bench.toml'
            )
        else:
            failure = supervise(replace(job, secrets=secrets), Progress())
        write_json(_outcome_path(job), _Outcome(failure))

    def checkpoint(self, job: Job) -> object:
        """What submitit requeues on pre-emption or time-out: the same job, which resumes from its own checkpoints."""
        from submitit.helpers import DelayedSubmission

        return DelayedSubmission(self, job)


def _name(job: Job) -> str:
    return f"bench-{fingerprint(job.workspace, job.dataset, job.name, job.lock, job.settings)}"


def _outcome_path(job: Job) -> Path:
    return Path(job.workspace, "slurm", f"{_name(job)}.json")


def _keys_path(job: Job) -> Path:
    """Names the job's model and outputs, which `bench clean` spares though no row has them yet."""
    return _outcome_path(job).with_suffix(".keys")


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
