"""What a choice of system amounts to on a dataset: the keys of its models and outputs, and why any must be made."""

import shlex
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import count
from math import inf
from pathlib import Path

from msgspec.structs import replace

from nlgbench.api.hashing import fingerprint
from nlgbench.api.settings import check_range, shown
from nlgbench.api.task import Task
from nlgbench.discovery.catalogue import Choice
from nlgbench.discovery.fingerprints import code_seen_by_system, home_of, system_code, task_code
from nlgbench.discovery.opened_files import changed_files
from nlgbench.runs.job import SystemJob
from nlgbench.workspace.dataset import Dataset
from nlgbench.workspace.entries import Entry, History, Run
from nlgbench.workspace.histories import load_history, load_sweeps
from nlgbench.workspace.staleness import changes
from nlgbench.workspace.stored import StepRecord
from nlgbench.workspace.tuning import tuning_note

GROUPS = [f"{split}{kind}" for kind in ("", "-swap", "-likelihood") for split in ("dev", "test")]
#: Sampling's share of a difference's variance falls as 1 / samples, however many items there are. With one sample it
#: is most of the variance on reviews; with eight, the lesser part.
USUAL_SAMPLES = 8
_CHOICES_FOR_SYSTEMS = ("description", "instruction", "case", "tokeniser")


@dataclass(frozen=True)
class Request:
    """What a command asks of each system. With no `seeds` or `samples`, a row gets as many as it had before."""

    seeds: int | None = None
    samples: int | None = None
    limit: int | None = None
    dev_only: bool = False
    swap: bool = False
    likelihoods: bool = True
    force: bool = False
    #: For a trial on only so many items.
    items: int | None = None
    device: str = "auto"

    def __post_init__(self) -> None:
        check_range("--seeds", self.seeds, above=0)
        check_range("--samples", self.samples, above=0, at_most=100)
        check_range("--limit", self.limit, above=0)
        check_range("--items", self.items, above=0)


@dataclass(frozen=True)
class Plan:
    """An entry to be, and the groups of outputs that each of its runs needs."""

    dataset: Dataset
    choice: Choice
    entry: Entry
    #: The row that it takes over from.
    earlier: Entry | None
    groups: Sequence[str]
    samples: int


def plan(choice: Choice, dataset: Dataset, task: Task, request: Request, history: History, name: str = "") -> Plan:
    declaration, earlier = choice.declaration, history.standing(dataset)
    limit = request.limit if choice.asked and "train" in declaration.hooks else None
    if limit and limit >= sum(len(example.references) for example in dataset.examples("train")):
        limit = None
    seeds, samples = request.seeds, request.samples if choice.asked else None
    if earlier and (not request.dev_only, True, limit or inf) >= earlier.completeness(dataset)[:3]:
        seeds = seeds or max(run.seed for run in earlier.runs_with(dataset, "test") or earlier.runs)
    samples = samples or (earlier.samples if earlier else None)

    entry = Entry(
        name=name or choice.name,
        data=dataset.fingerprint,
        test_data=dataset.test_data,
        runs=[],
        plugin=declaration.name,
        source=declaration.source,
        code=system_code(declaration.source, code_seen_by_system(task, declaration.takes_task)),
        takes_task=declaration.takes_task,
        choices={k: v for k, v in dataset.choices.items() if k in _CHOICES_FOR_SYSTEMS and declaration.takes_task},
        settings=dict(choice.settings),
        limit=limit,
        samples=samples,
        variant=None if choice.variant is None or name else dict(choice.variant),
        role=declaration.role,
        pretrained=declaration.pretrained,
        description=declaration.description,
    )
    _describe(entry, choice, dataset)
    groups = ["dev"] * bool(dataset.sizes["dev"]) + ["test"] * (not request.dev_only)
    kinds = ["-swap"] * request.swap + ["-likelihood"] * (
        request.likelihoods and "log_probabilities" in declaration.hooks
    )
    usual = USUAL_SAMPLES if declaration.samples and not declaration.costly else 1
    planned = Plan(dataset, choice, entry, earlier, groups + [g + k for k in kinds for g in groups], samples or usual)
    if not declaration.error:
        wanted = range(1, 1 + (1 if declaration.role == "control" else seeds or 1))
        entry.runs = _runs(planned, task, wanted, request, history)
    return planned


def explain(plan: Plan, job: SystemJob, trained_first: bool) -> str:
    """What a job does, and why the earlier result does not serve."""
    dataset, earlier = plan.dataset, plan.earlier
    if trained_first or dataset.model_is_whole(job.model):
        missing = job.missing(dataset, "generate")
        action = "reusing its model, " + (f"generating {' and '.join(missing)}" if missing else "for likelihoods")
    else:
        action = "resuming" if dataset.unfinished(job.model).exists() else "starting"
    reasons = list(changes(earlier, plan.entry, dataset)) if earlier else []
    if earlier and not reasons and all(run.seed != job.seed for run in earlier.runs):
        reasons = ["this seed is new"]
    return f"{action}, because {' and '.join(reasons)}" if reasons else action


def _describe(entry: Entry, choice: Choice, dataset: Dataset) -> None:
    """Write the note for readers, and a command that needs no bench.toml."""
    source = choice.declaration.source
    settings = {key: f"{key}={shown(value)}" for key, value in choice.changed.items()}
    words = ["bench", "run", choice.declaration.name, "--dataset", dataset.name]
    flags = {
        "--as": entry.name != choice.declaration.name and entry.name,
        "--plugin": source.is_file and Path(source.target).name,
        "--preset": choice.preset,
        "--limit": entry.limit,
        "--samples": entry.samples,
    }
    words += [word for flag, value in flags.items() if value for word in (flag, str(value))]
    entry.command = shlex.join(words + [word for setting in settings.values() for word in ("--set", setting)])
    deciding = [
        _brief(settings[s.name]) for s in choice.declaration.settings if s.affects_result and s.name in settings
    ]
    cut = entry.limit and f"training cut to {entry.limit:,} texts"
    notes = [choice.preset and f"preset {choice.preset}", *deciding, cut, tuning_note(dataset, entry)]
    entry.note = ", ".join(str(note) for note in notes if note)


def _brief(setting: str) -> str:
    return setting if len(setting) <= 80 else f"{setting.partition('=')[0]} changed"


def _runs(plan: Plan, task: Task, seeds: Iterable[int], request: Request, history: History) -> list[Run]:
    dataset, entry, declaration = plan.dataset, plan.entry, plan.choice.declaration
    assert entry.code
    deciding = {s.name: s.decoding for s in declaration.settings if s.affects_result}
    values = entry.settings | {s.name: plan.choice.secrets.get(s.name) for s in declaration.settings if s.secret}
    training, decoding = ({k: v for k, v in values.items() if deciding.get(k) is kind} for kind in (False, True))
    model_basis = (
        dataset.fingerprint,
        entry.plugin,
        entry.code.train,
        entry.code.task,
        entry.choices,
        training,
        entry.limit,
    )
    swap_code = task_code(task, "swap", "exchange", "cluster", "_partners")
    generating = entry.code.generate, plan.samples, *filter(None, [request.items])
    bases = {"": generating, "swap": (generating, swap_code), "likelihood": (entry.code.log_probabilities, swap_code)}
    home, in_use = home_of(declaration.source), plan.earlier.stored_keys if plan.earlier else set()
    # Workspaces of format 1 made their keys otherwise, so theirs are found through the entries that hold them.
    sweeps = [row for sweep in load_sweeps(dataset) if sweep.system == plan.choice.name for row in sweep.rows]
    olds = [old for each in (history, load_history(dataset, plan.choice.name), *sweeps) for old in each.entries]
    same_training = _runs_alike(olds, replace(entry, settings=training), dataset)
    same_decoding = _runs_alike(olds, replace(entry, settings=training | decoding), dataset) * (
        not (entry.samples or request.items)
    )

    def key_for(recipe: str, folder: str, record_of: Callable[[str], StepRecord | None], known: Iterable[str]) -> str:
        """The key of a stored result that still holds; or else a free one, so that none is overwritten."""
        found = [path.stem for path in (dataset.folder / folder).glob(f"{recipe}*")]
        stored = {key: record for key in found if (record := record_of(key))}
        stored |= {key: record for key in known if (record := record_of(key)) and not record.finished}
        usable = [key for key, record in stored.items() if _holds(record, home, request.device)]
        if usable and not (request.force and plan.choice.asked and folder == "models"):
            return max(usable, key=lambda key: (key in in_use, stored[key].finished))
        return next(key for number in count() if (key := recipe + f"-{number}" * bool(number)) not in stored)

    runs = []
    for seed in seeds:
        earlier = (run.model or "" for run in same_training if run.seed == seed)
        model = key_for(fingerprint(model_basis, seed), "models", dataset.model_record, earlier)
        outputs = {
            group: key_for(
                fingerprint(model, decoding, group, bases[group.partition("-")[2]]),
                "outputs",
                dataset.outputs_record,
                (run.outputs.get(group, "") for run in same_decoding if run.model == model),
            )
            for group in GROUPS
        }
        runs.append(Run(seed, model, outputs))
    return runs


def _runs_alike(olds: Iterable[Entry], entry: Entry, dataset: Dataset) -> list[Run]:
    """The runs of those that differ from the entry only in samples, or in settings that it leaves out."""
    alike = (old for old in olds if not any(changes(replace(old, samples=entry.samples), entry, dataset)))
    return [run for old in alike if old.plugin == entry.plugin for run in old.runs]


def _holds(record: StepRecord, home: Path, device: str) -> bool:
    on_device = device == "auto" or record.device in ("", device.partition(":")[0])
    return on_device and not changed_files(record.files, home)
