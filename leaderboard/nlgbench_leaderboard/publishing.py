"""The files of a published leaderboard."""

from __future__ import annotations

from collections.abc import Sequence

from nlgbench import BenchError, Results
from nlgbench.formats import render
from nlgbench.formats.spreadsheet import pairs_csv
from nlgbench_leaderboard.markdown_pages import dataset_page, index_page
from nlgbench_leaderboard.privacy import public
from nlgbench_leaderboard.report import Report, file_names
from nlgbench_leaderboard.web import web_page


def site(results: Sequence[Results], examples: int = 0) -> dict[str, bytes]:
    """Each file's path and content. The same results give the same bytes."""
    if examples < 0:
        raise BenchError(f"the number of examples must be 0 or more, not {examples}.")
    shown = [public(dataset) for dataset in results if any(board.entrants for board in dataset.boards)]
    if not shown:
        raise BenchError("there are no results to publish.\nMake some with: bench run --all")
    reports = [Report.sampled(dataset, examples) for dataset in shown]
    folders = file_names(dataset.dataset for dataset in shown)

    texts = {"README.md": index_page(dict(zip(folders, shown, strict=True)))}
    for folder, report in zip(folders, reports, strict=True):
        texts |= {f"{folder}/{path}": text for path, text in _dataset_files(report).items()}
    return {path: text.encode() for path, text in texts.items()} | {"index.html": b"".join(web_page(reports))}


def _dataset_files(report: Report) -> dict[str, str]:
    boards = report.results.boards
    downloads = {
        "boards.tex": render(boards, "latex"),
        "scores.csv": render(boards, "csv"),
        "pairs.csv": pairs_csv(boards),
        "boards.json": render(boards, "json"),
    }
    names = file_names(plot.name for plot in report.plots)
    plots = {f"plots/{name}.svg": plot for name, plot in zip(names, report.plots, strict=True)}
    return {
        "README.md": dataset_page(report, plots, list(downloads)),
        **{name: f"{text}\n" for name, text in downloads.items()},
        **{path: plot.svg for path, plot in plots.items()},
    }
