"""The workspace's own pages, which hold everything: logs, settings and all the examples."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from hashlib import blake2b
from pathlib import Path

from nlgbench import Results
from nlgbench.files import replacing, write_whole
from nlgbench_leaderboard.markdown_pages import workspace_page
from nlgbench_leaderboard.own_code import code_digest

WEB_PAGE = "leaderboard.html"


def refresh(results: Sequence[Results], folder: Path) -> None:
    """Write LEADERBOARD.md, and the web page unless it already shows these results."""
    markdown = workspace_page([dataset for dataset in results if dataset.boards or dataset.sweeps], WEB_PAGE)
    write_whole(folder / "LEADERBOARD.md", markdown)

    page, stamp = folder / WEB_PAGE, f"<!-- {_digest(results, markdown)} -->\n".encode()
    if page.is_file():
        with page.open("rb") as file:
            if file.read(len(stamp)) == stamp:
                return

    from nlgbench_leaderboard.pair_limit import with_fewer_pairs
    from nlgbench_leaderboard.report import Report
    from nlgbench_leaderboard.web import web_page

    shown = [replace(dataset, boards=with_fewer_pairs(dataset.boards)) for dataset in results if dataset.boards]
    with replacing(page) as temporary, temporary.open("wb") as file:
        file.write(stamp)
        file.writelines(web_page(list(map(Report.complete, shown))))


def _digest(results: Sequence[Results], markdown: str) -> str:
    """Changes with what the page shows, and with the code that shows it."""
    digest = blake2b((code_digest() + markdown).encode(), digest_size=16)
    for dataset in results:
        behind = [dataset.fingerprint, dataset.revision, dataset.runs, dataset.sweeps]
        digest.update(repr(behind).encode())
    return digest.hexdigest()
