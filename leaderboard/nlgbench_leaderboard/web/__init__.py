"""One self-contained web page for all the datasets."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from jinja2 import Environment, PackageLoader, StrictUndefined

from nlgbench.formats import document, wording
from nlgbench_leaderboard import glossary, instructions, sections
from nlgbench_leaderboard.plots import canvas, scores
from nlgbench_leaderboard.report import Report
from nlgbench_leaderboard.web.parcels import script_elements, script_json, summary


def web_page(reports: Sequence[Report], downloads: Mapping[str, Sequence[str]] | None = None) -> Iterator[bytes]:
    """The page, in pieces. The boards come first, so that a browser shows them while it reads the examples.

    A published page has `downloads`: each dataset's files, relative to the page. It also says how to add a row.
    """
    templates = Environment(
        loader=PackageLoader(__name__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {
        "kind": lambda value: type(value).__name__,
        "line": document.one_line,
    }
    page = templates.get_template("page.html").render(
        reports=reports,
        summaries=script_json([summary(report) for report in reports]),
        downloads=downloads,
        canvas=canvas,
        glossary=glossary,
        instructions=instructions,
        wins_caption=scores.wins_caption,
        wins_key=scores.WINS_KEY,
        sections=sections,
        wording=wording,
    )
    yield page.encode()
    yield from script_elements(reports)
    yield b"</body>\n</html>\n"
