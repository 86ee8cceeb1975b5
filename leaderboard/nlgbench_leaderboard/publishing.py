"""The pages of a published leaderboard."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from nlgbench import BenchError
from nlgbench.formats import render
from nlgbench.formats.spreadsheet import pairs_csv
from nlgbench_leaderboard.folder import file_names
from nlgbench_leaderboard.markdown_pages import dataset_page, index_page
from nlgbench_leaderboard.pair_limit import with_fewer_pairs
from nlgbench_leaderboard.report import Report
from nlgbench_leaderboard.shared.records import Records
from nlgbench_leaderboard.shared.reports import examples_of, results_of, sentiment_of
from nlgbench_leaderboard.web import web_page

_DOWNLOADS = ("boards.tex", "scores.csv", "pairs.csv", "boards.json")


def report_of(records: Records, resamples: int) -> Report:
    results = results_of(records, resamples)
    results = replace(results, boards=with_fewer_pairs(results.boards))
    return Report.of(results, examples_of(records), sentiment_of(records))


def site(reports: Mapping[str, Report]) -> dict[str, bytes]:
    """Each page's path and content, from each dataset's folder and report. The same reports give the same bytes."""
    if not (reports := {folder: report for folder, report in reports.items() if report.results.boards}):
        raise BenchError("there are no results to publish.\nMake some with: bench run --all")
    texts = {"README.md": index_page({folder: report.results for folder, report in reports.items()})}
    for folder, report in reports.items():
        texts |= {f"{folder}/{path}": text for path, text in _dataset_files(report).items()}
    downloads = {r.results.dataset: [f"{folder}/{name}" for name in _DOWNLOADS] for folder, r in reports.items()}
    page = b"".join(web_page(list(reports.values()), downloads))
    return {path: text.encode() for path, text in texts.items()} | {"index.html": page}


def _dataset_files(report: Report) -> dict[str, str]:
    boards = report.results.boards
    contents = render(boards, "latex"), render(boards, "csv"), pairs_csv(boards), render(boards, "json")
    downloads = dict(zip(_DOWNLOADS, contents, strict=True))
    names = file_names(plot.name for plot in report.plots)
    plots = {f"plots/{name}.svg": plot for name, plot in zip(names, report.plots, strict=True)}
    return {
        "README.md": dataset_page(report, plots, list(downloads)),
        **{name: f"{text}\n" for name, text in downloads.items()},
        **{path: plot.svg for path, plot in plots.items()},
    }
