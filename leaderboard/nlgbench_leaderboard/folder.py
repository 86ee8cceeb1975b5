"""Writing into a folder that may hold other people's files too."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from nlgbench import BenchError
from nlgbench.files import write_whole

#: Lists the pages that publishing wrote, and may therefore replace or remove.
MANIFEST = ".nlgbench-files"
#: Anyone can edit that list, so it has no power over other files, and least of all over rows.
_PAGE = re.compile(
    r"README\.md|index\.html|[\w-]+/(README\.md|boards\.(json|tex)|(scores|pairs)\.csv|plots/[\w-]+\.svg)"
)


def update_folder(
    folder: Path,
    pages: Mapping[str, bytes],
    added: Mapping[Path, bytes] | None = None,
    deleted: Sequence[Path] = (),
    datasets: Collection[str] = (),
) -> None:
    """Add records, write `pages` in place of the earlier ones, and delete records: in that order, so none is lost.

    The pages in the folders of `datasets` that have records are replaced even where a merge has cut the list.
    """
    try:
        owned = _owned(folder, datasets)
        for name, content in pages.items():
            _check_free(folder, name, content, owned)
        for path in (path for path in added or () if path.is_relative_to(folder)):
            _check_free(folder, path.relative_to(folder).as_posix(), None, owned)
        for path, content in (added or {}).items():
            write_whole(path, content)
        # Listed before they are written, so that the next try can replace what an interrupted one left.
        _record(folder, owned | pages.keys())
        for name, content in pages.items():
            if not _holds(folder / name, content):
                write_whole(folder / name, content)
        for path in (*(folder / name for name in owned - pages.keys()), *deleted):
            path.unlink(missing_ok=True)
            for parent in path.relative_to(folder).parents[:-1]:
                with suppress(OSError):  # it still holds something
                    (folder / parent).rmdir()
        _record(folder, pages)
    except OSError as error:
        raise BenchError(f"cannot publish into {folder}: {error}.\nMend that, or name another folder.") from error


def file_names(names: Iterable[str]) -> list[str]:
    """For each name, a different one that is safe in a path or a link on any system."""
    made: list[str] = []
    for name in names:
        made.append(re.sub(r"[^a-z0-9_]+", "-", name.lower())[:80].strip("-_") or "unnamed")
        while made[-1] in made[:-1]:
            made[-1] += "-2"
    return made


def _owned(folder: Path, datasets: Collection[str]) -> set[str]:
    """The pages that exist. A name that leads elsewhere, through a link, is not one of them."""
    listed = folder / MANIFEST
    names = listed.read_text("utf-8", errors="replace").splitlines() if listed.is_file() else []
    for dataset in (folder / name for name in datasets if (folder / name / "about").is_dir()):
        names += [path.relative_to(folder).as_posix() for path in (*dataset.glob("*.*"), *dataset.glob("plots/*"))]
    return {name for name in names if _PAGE.fullmatch(name) and (folder / name).is_file() and _inside(folder, name)}


def _inside(folder: Path, name: str) -> bool:
    return not Path(name).is_absolute() and (folder / name).resolve() == folder.resolve() / name


def _check_free(folder: Path, name: str, content: bytes | None, owned: Collection[str]) -> None:
    """A record, which has no `content` to compare, may replace what an interrupted command left under its name."""
    path = folder / name
    blocking = [parent for parent in path.parents if parent.exists() and not parent.is_dir()]
    is_taken = content is not None and path.exists() and name not in owned and not _holds(path, content)
    if is_taken or not _inside(folder, name):
        blocking.append(path)
    if blocking:
        raise BenchError(
            f"{blocking[0]} is in the way, and bench publish did not write it. Nothing was changed.\n"
            "Move it, or publish into a folder of its own."
        )


def _holds(path: Path, content: bytes) -> bool:
    return path.is_file() and path.stat().st_size == len(content) and path.read_bytes() == content


def _record(folder: Path, names: Collection[str]) -> None:
    write_whole(folder / MANIFEST, "".join(f"{name}\n" for name in sorted(names)))
