"""The parts of a dataset's page that Markdown and the web page share."""

from __future__ import annotations

import json
from collections.abc import Sequence

from nlgbench import Results, RunRecord
from nlgbench.formats import wording
from nlgbench.formats.document import Block, Grid, Notes, Paragraph
from nlgbench.formats.layout import signature_grid, table_grid


def title(results: Results) -> str:
    return wording.labelled(results.dataset, results.synthetic)


def card(results: Results) -> list[Block]:
    about = f"Task: {results.task}. Fingerprint: {results.fingerprint}. {results.credit}"
    notes = [Notes(results.notes)] if results.notes else []
    return [Paragraph(about), *notes, *map(table_grid, results.card)]


def provenance(results: Results) -> list[Block]:
    """What decides the numbers, beside the commands: signatures, and how each system was run."""
    systems: dict[str, list[RunRecord]] = {}
    for run in sorted(results.runs, key=lambda run: (run.name, run.seed)):
        systems.setdefault(run.name, []).append(run)
    blocks: list[Block] = [signature_grid([*results.boards, *(sweep.board for sweep in results.sweeps)])]
    if systems:
        rows = [
            [name, runs[0].plugin, ", ".join(str(run.seed) for run in runs), _settings(runs[0]) or wording.DASH]
            for name, runs in systems.items()
        ]
        hardware = _distinct([run.hardware for run in results.runs])
        versions = _distinct([f"{name} {version}" for run in results.runs for name, version in run.versions.items()])
        note = (
            f"Hardware: {hardware}. Versions: {versions}. A trained model repeats exactly only on such hardware, "
            "with as many threads (OMP_NUM_THREADS); elsewhere it differs as another seed does."
        )
        if any(name != runs[0].plugin for name, runs in systems.items()):
            note += " A system that is not named after its plugin needs its table in bench.toml."
        blocks.append(Grid("Runs", ["System", "Plugin", "Seeds", "Settings"], rows, note=note))
    return blocks


def _settings(run: RunRecord) -> str:
    values = {key: v if isinstance(v, str) else json.dumps(v, default=str) for key, v in run.settings.items()}
    return ", ".join(f"{key}={value}" for key, value in sorted(values.items()))


def _distinct(texts: Sequence[str]) -> str:
    return "; ".join(sorted(set(texts)))
