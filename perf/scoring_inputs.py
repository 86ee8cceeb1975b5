"""Inputs and commands that the scoring benchmarks share."""

import gzip
import json
import random
import sys
from collections import defaultdict
from functools import cache
from pathlib import Path


def review_texts(
    source: Path, items: int = 10_000, references: int = 7, systems: int = 5
) -> tuple[dict[str, list[str]], list[list[str]]]:
    """Each system's outputs, and each item's references. An item's texts review one product with one rating."""
    draw, size = random.Random(0), references + systems
    groups = [group for group in _reviews(source) if len(group) >= size]
    rows = [draw.sample(group, size) for group in draw.choices(groups, [len(group) for group in groups], k=items)]
    return {f"s{k}": [row[references + k] for row in rows] for k in range(systems)}, [row[:references] for row in rows]


def review_files(
    source: Path, folder: Path, items: int = 10_000, references: int = 7, systems: int = 5
) -> tuple[list[Path], list[Path]]:
    """The same as files of outputs and of references, with a text on each line."""
    outputs, rows = review_texts(source, items, references, systems)
    columns = {f"reference{k}": texts for k, texts in enumerate(zip(*rows, strict=True))} | outputs
    paths = [folder / f"{name}.txt" for name in columns]
    for path, texts in zip(paths, columns.values(), strict=True):
        path.write_text("".join(f"{text}\n" for text in texts))
    return paths[references:], paths[:references]


def bench_score(outputs: list[Path], references: list[Path], *options: str) -> list[str | Path]:
    flags = [part for path in references for part in ("--refs", path)]
    return [Path(sys.executable).with_name("bench"), "score", *outputs, *flags, "--format", "json", *options]


def scores(printed: str) -> dict[str, dict[str, float]]:
    """Each system's scores, from what `bench_score` printed."""
    systems = json.loads(printed)["boards"][0]["systems"]
    return {name: {metric: cell["score"] for metric, cell in row.items()} for name, row in systems.items()}


@cache
def _reviews(source: Path) -> list[list[str]]:
    groups = defaultdict(list)
    with gzip.open(source, "rt", encoding="utf-8") as file:
        for review in map(json.loads, file):
            groups[review["product_id"], review["rating"]].append(" ".join(review["text"].split()))
    return list(groups.values())
