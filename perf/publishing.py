"""Publishing at the thesis's size: about 15,000 test items with 112,000 references, and their three thirds.

python perf/publishing.py prepare FOLDER                write and prepare a generated catalogue, once
python perf/publishing.py submit  FOLDER [--systems N]  score N more systems (10), and write the workspace's pages
python perf/publishing.py publish FOLDER                time `bench publish` and the workspace's pages
python perf/publishing.py browse  FOLDER                time the workspace's web page in headless Chromium
python perf/publishing.py open    FOLDER [--dataset D]  time a published FOLDER's page, from nothing to its board (e2e)
"""

import argparse
import json
import resource
import shutil
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from urllib.parse import urlencode

import numpy as np
from playwright.sync_api import Browser, Playwright, sync_playwright
from prepare import Prose
from timing import hardware, race, run

PRODUCTS, RATINGS, WORDS = 4690, (1, 2, 4, 5), 50


def bench(folder: Path, *words: str | Path) -> list[str | Path]:
    return ["bench", *words, "--workspace", folder / "runs"]


def prepare(folder: Path) -> None:
    prose = Prose(np.random.default_rng(0))
    descriptions = prose.texts(np.full(PRODUCTS, 70))
    keys = [(product, rating) for product in range(PRODUCTS) for rating in RATINGS for _ in range(7 + rating % 2)]
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "reviews.jsonl").open("w") as file:
        for (product, rating), text in zip(keys, prose.texts(np.full(len(keys), WORDS)), strict=True):
            row = {"product_id": f"p{product}", "rating": rating, "text": text, "description": descriptions[product]}
            print(json.dumps(row), file=file)
    shares = ["--test-share", "0.8", "--dev-share", "0.01", "--min-english", "0", "--merges", "100"]
    print(run(bench(folder, "prepare", "reviews", "--reviews", folder / "reviews.jsonl", *shares)))


def submit(folder: Path, systems: int) -> None:
    items = [json.loads(line) for line in run(bench(folder, "export", "reviews", "test")).splitlines()]
    first = len(list(folder.glob("system-*.txt")))
    paths = [folder / f"system-{number}.txt" for number in range(first, first + systems)]
    for number, path in enumerate(paths, first):
        # Halves of two reviews, so that no two outputs are alike. Later systems more often take the item's own.
        random = np.random.default_rng(number)
        with path.open("w") as file:
            for item in items:
                sources = [item if random.random() < number / 200 else items[random.integers(len(items))] for _ in "ab"]
                start, end = (source["references"][random.integers(4)].split() for source in sources)
                print(*start[: len(start) // 2], *end[len(end) // 2 :], file=file)
    print(f"{len(items):,} items, {sum(len(item['references']) for item in items):,} references")
    print(*race({f"bench submit of {systems} systems": bench(folder, "submit", *paths)}, repeats=1))
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(f"{usage.ru_utime + usage.ru_stime:.0f} s of CPU, peak memory {usage.ru_maxrss / 2**20:.1f} GB")


def publish(folder: Path) -> None:
    page, site = folder / "runs" / "leaderboard.html", folder / "site"

    def afresh(stale: Path, *words: str | Path) -> Callable[[], str]:
        return lambda: stale.unlink(missing_ok=True) or run(bench(folder, *words))

    contenders = {
        "bench publish": afresh(site / "index.html", "publish", site),
        "bench leaderboard, writing the page with every example": afresh(page, "leaderboard"),
        "bench leaderboard, nothing changed": bench(folder, "leaderboard"),
    }
    print(*race(contenders, repeats=2), sep="\n")
    print(f"peak memory {resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 2**20:.1f} GB")
    print(f"published page {(site / 'index.html').stat().st_size / 1e6:.1f} MB, own {page.stat().st_size / 1e6:.0f} MB")


def chromium(driver: Playwright) -> Browser:
    offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ^NOTFOUND"]
    return driver.chromium.launch(executable_path=shutil.which("chromium"), args=offline)


def open_page(folder: Path, dataset: str) -> None:
    """By the page's own clock, up to a frame after its script has drawn the view. Each try has a fresh profile."""
    address = f"{(folder / 'index.html').resolve().as_uri()}#{urlencode({'dataset': dataset})}"
    painted = "new Promise((done) => requestAnimationFrame(() => setTimeout(() => done(performance.now() / 1000))))"
    seconds = []
    with sync_playwright() as driver:
        browser = chromium(driver)
        for _ in range(7):
            page = browser.new_page()
            page.goto(address, wait_until="commit")
            page.wait_for_function("document.querySelector('article:not([hidden]) .compare td')")
            seconds.append(page.evaluate(painted))
            name = page.locator("article:visible").get_attribute("data-name")
            rows = page.locator(".board table:visible").first.locator("tbody tr:has(td)").count()
            page.close()
    spread = f"{min(seconds):.2f} to {max(seconds):.2f}"
    print(f"{name}: {rows} rows show in {statistics.median(seconds):.2f} s ({spread}); the target is 30 rows in 0.5 s")


def browse(folder: Path) -> None:
    with sync_playwright() as driver:
        page = chromium(driver).new_page()
        ready = ".explorer[aria-busy=false]"

        def timed(name: str, action: Callable[[], object], until: str = ready) -> None:
            start = time.perf_counter()
            action()
            page.wait_for_function("selector => document.querySelector(selector)", arg=until, timeout=120_000)
            print(f"{name}: {time.perf_counter() - start:.2f} s")

        address = (folder / "runs" / "leaderboard.html").resolve().as_uri()
        timed("the board shows", lambda: page.goto(address, wait_until="commit"), ".board table")
        timed("then the examples", lambda: None)
        timed("sort by difference", lambda: page.select_option("[name=order]", "differ"))
        timed("choose another system", lambda: page.select_option(".explorer [name=b]", index=5))
        timed("search two systems", lambda: page.fill("[name=search]", "no such words"))
        timed("open every system", lambda: page.select_option("[name=show]", "all"))
        timed("search every system", lambda: page.fill("[name=search]", "nor these"))
        timed("search, with many hits", lambda: page.fill("[name=search]", "the"))
        timed("next page", lambda: page.click(".next"))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("step", choices=["prepare", "submit", "publish", "browse", "open"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--systems", type=int, default=10)
    parser.add_argument("--dataset", default="e2e")
    options = parser.parse_args()
    steps = {
        "prepare": prepare,
        "submit": lambda folder: submit(folder, options.systems),
        "publish": publish,
        "browse": browse,
        "open": lambda folder: open_page(folder, options.dataset),
    }
    steps[options.step](options.folder)
    print(f"on {hardware()}")
