"""One more row on a board of 200, and the sizes of its published files.

python perf/one_more_row.py E2E_FOLDER FOLDER [--rows N]

The rows are mixtures of the E2E challenge's outputs. FOLDER keeps the workspaces for the next run.
"""

import argparse
import random
import shutil
from itertools import count
from pathlib import Path

from timing import hardware, race, record, run

TARGET = 3


def mixture(source: Path, folder: Path, number: int) -> Path:
    draw = random.Random(number)
    files = draw.sample(sorted(source.glob("outputs/*.tsv")), 3)
    systems = [[line for line in file.read_text("utf-8").splitlines() if line.strip()][-630:] for file in files]
    lines = [draw.choice(choices).rstrip().split("\t")[-1] for choices in zip(*systems, strict=True)]
    (path := folder / f"system-{number}.txt").write_text("\n".join(lines), "utf-8")
    return path


def main(source: Path, folder: Path, rows: int) -> None:
    owner, guest, site = (folder / name for name in ("owner", "guest", "site"))
    if not site.exists():
        for workspace, numbers in ((owner, range(rows)), (guest, [rows])):
            run(["bench", "prepare", "e2e", "--from", source, "--workspace", workspace])
            run(["bench", "submit", *(mixture(source, folder, n) for n in numbers), "--workspace", workspace])
        run(["bench", "publish", site, "--workspace", owner])

    repeats = 3
    for turn in range(repeats):
        for kept in (site, owner):
            shutil.rmtree(folder / f"{kept.name}-{turn}", ignore_errors=True)
            shutil.copytree(kept, folder / f"{kept.name}-{turn}")
    sites, owners, new = count(), count(), folder / f"system-{rows}.txt"
    contenders = {
        "bench publish": lambda: run(["bench", "publish", folder / f"site-{next(sites)}", "--workspace", guest]),
        "bench submit": lambda: run(["bench", "submit", new, "--workspace", folder / f"owner-{next(owners)}"]),
    }
    for timing in race(contenders, repeats):
        print(f"one more row on a board of {rows}, {timing}; the target is {TARGET} s")
        record("seconds", f"One more row on a board of {rows}: {timing.name}", *timing.summary())
    for path in sorted((path for path in site.rglob("*") if path.is_file()), key=lambda path: -path.stat().st_size)[:4]:
        print(f"{path.relative_to(site)}: {path.stat().st_size / 1e6:.1f} MB")
    print(f"on {hardware()}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("source", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rows", type=int, default=200)
    main(**vars(parser.parse_args()))
