"""What a workspace knows about an entry, in the records that boards and pages take."""

from collections import Counter
from statistics import mean

from nlgbench.api.board import Entrant
from nlgbench.api.results import RunRecord
from nlgbench.api.system import HUMAN
from nlgbench.workspace.dataset import Dataset
from nlgbench.workspace.entries import Entry

HUMAN_ENTRANT = Entrant(
    HUMAN,
    "control",
    note="one reference of each item, scored against the others, so it has one reference fewer than the systems.",
    description="One of the texts that people wrote for each item.",
)


def entrant_of(entry: Entry, dataset: Dataset, group: str) -> Entrant:
    runs = entry.runs_with(dataset, group)
    models = [model for run in runs if (model := dataset.model_record(run.model or ""))]
    outputs = [record for run in runs if (record := dataset.outputs_record(run.outputs[group]))]
    likelihoods = [dataset.outputs_record(run.outputs.get(f"{group}-likelihood", "")) for run in runs[:1]]
    sizes = [model.facts["parameters"] for model in models if "parameters" in model.facts]
    seconds = [model.seconds for model in models if model.trained]
    tallies = sum((Counter(record.tallies) for record in (*models[:1], *outputs, *likelihoods) if record), Counter())
    return Entrant(
        name=entry.name,
        role=entry.role,
        seeds=tuple(run.seed for run in runs if run.model),
        submitted=entry.source is None,
        pretrained=entry.pretrained,
        parameters=round(mean(sizes)) if sizes else None,
        train_seconds=mean(seconds) if seconds else None,
        note=with_tallies(entry.note, tallies),
        samples=min(record.samples for record in outputs),
        description=entry.description,
    )


def with_tallies(note: str, tallies: Counter[str]) -> str:
    """A row's note, followed by what its run or its metrics counted."""
    counted = [f"{what}: {count:,}" for what, count in tallies.items()]
    return "; ".join(filter(None, [note.removesuffix(".") if tallies else note, *counted]))


def run_records(entry: Entry, dataset: Dataset) -> list[RunRecord]:
    records = []
    for run in entry.runs:
        if entry.plugin and (model := dataset.model_record(run.model or "")):
            generated = [r for group in ("dev", "test") if (r := dataset.outputs_record(run.outputs.get(group, "")))]
            records.append(
                RunRecord(
                    name=entry.name,
                    plugin=entry.plugin,
                    seed=run.seed,
                    settings=entry.settings,
                    versions=model.versions,
                    hardware=model.hardware,
                    train_seconds=model.seconds,
                    generate_seconds=sum(record.seconds for record in generated),
                    peak_memory_mb=max(record.peak_memory_mb for record in (model, *generated)),
                    facts={key: value for record in (*generated, model) for key, value in record.facts.items()},
                    curves=model.curves,
                )
            )
    return records


def command_of(entry: Entry, dataset: Dataset) -> str:
    """What gives all of an entry's outputs, however many commands made them."""
    if entry.source is None:
        return entry.command
    group = "test" if entry.runs_with(dataset, "test") else "dev"
    seeds = max((run.seed for run in entry.runs_with(dataset, group)), default=1)
    swapped = bool(entry.runs_with(dataset, f"{group}-swap"))
    return entry.command + f" --seeds {seeds}" * (seeds > 1) + " --dev-only" * (group == "dev") + " --swap" * swapped
