"""The GitHub Actions workflow that verifies a pull request, and rebuilds the pages once it is merged."""

from __future__ import annotations

import json
import shlex
from collections.abc import Iterator, Sequence
from importlib.resources import files
from pathlib import Path
from textwrap import indent

from nlgbench import BenchError
from nlgbench_leaderboard.shared.parts import About


def workflow_file(folder: Path, datasets: Sequence[About], resamples: int) -> tuple[Path, bytes]:
    """The workflow's path and content. It goes in the git repository that holds the folder, or else in the folder."""
    folder = folder.resolve()
    root = next((each for each in (folder, *folder.parents) if (each / ".git").exists()), folder)
    if not _is_plain(inside := folder.relative_to(root).as_posix()):
        raise BenchError(f"a workflow cannot name the folder {inside!r}. Rename it.")
    lines = [line for about in datasets for line in _preparing(about)]
    values = {
        "folder": json.dumps(inside),
        "resamples": f" --resamples {resamples}" if resamples != 1000 else "",
        "prepare": indent("\n".join(lines), " " * 10),
    }
    text = files(__package__).joinpath("workflow.yml").read_text("utf-8")
    for key, value in values.items():
        text = text.replace(f"<<{key}>>", value)
    path = root / ".github" / "workflows" / "leaderboard.yml"
    if path.exists() and path.read_bytes() != text.encode():
        raise BenchError(f"{path} is there already, and may have edits. Nothing was changed.\nDelete it for a new one.")
    return path, text.encode()


def _preparing(about: About) -> Iterator[str]:
    source = about.source
    if not _is_plain(source.command + about.task):
        yield "# One dataset's command cannot be written here. Add it."
    elif about.synthetic:
        yield shlex.join(["bench", "run", "constant", "--dataset", "demo"])
    elif source.is_public:
        yield source.command
    else:
        yield "# Fetch the files that this command reads, and then enable it:"
        yield f"# {source.command}"


def _is_plain(text: str) -> bool:
    """GitHub expands `${{ }}` before the shell sees any quotes."""
    return text.isprintable() and "${{" not in text and "<<" not in text
