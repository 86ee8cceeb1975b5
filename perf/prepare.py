"""Preparing reviews at Amazon's size, on generated files of Amazon's shape.

    python perf/prepare.py files  FOLDER [--reviews N]   write the files anew (3.3 GB for the default 10 million)
    python perf/prepare.py race   FOLDER [--repeats N]   read, filter, join and split, beside gzip, json and pandas
    python perf/prepare.py whole  FOLDER                 `bench prepare reviews` from end to end, on the 2014 layout

About a tenth of the reviews are kept, so the default size keeps as many as the thesis did. Every step writes the files
if they are absent.
"""

import argparse
import gc
import gzip
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from hashlib import sha256
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from peers import environment
from timing import hardware, race, record, report

from nlgbench import Progress
from nlgbench_tasks.reviews import english, filtering, sources, splitting
from nlgbench_tasks.reviews.inputs import Product
from nlgbench_tasks.reviews.markup import plain
from nlgbench_tasks.reviews.normalising import normalise
from nlgbench_tasks.reviews.options import Options

REVIEWS, PRODUCTS, LITERALS = "reviews.json.gz", "meta.json.gz", "meta-2014.json.gz"
ROOT = Path(__file__).parents[1]


class Prose:
    """Text whose words and phrases recur with Zipf's frequencies, with capitals, punctuation, names and entities."""

    def __init__(self, random: np.random.Generator) -> None:
        self.random = random
        stop = sorted(english._stop_words() - english._CONTRACTIONS, key=lambda word: (len(word), word))
        content = random.permutation(sorted(english._english_words() - english._stop_words())).tolist()
        content = sorted(content[:20_000], key=len) + content[20_000:]
        names = ["".join(letters).title() for letters in random.choice(list("aeioulnrstmkdb"), (400_000, 7))]
        words = np.array([*stop[:150], "couldn't", "author's", "2", "1984", *content, *names], dtype=object)
        ends = np.array(["", ".", ",", "!", "&#34;", ".<br />"], dtype=object)
        count = 3_000_000
        columns = words[self.zipf(len(words), (count, 4), 1.25)].tolist()
        phrases = zip(
            columns,
            random.integers(1, 5, count).tolist(),
            random.choice(ends, count, p=[0.72, 0.14, 0.11, 0.02, 0.005, 0.005]),
            (random.random(count) < 0.15).tolist(),
            strict=True,
        )
        made = [(" ".join(row[:size]) + end, capital) for row, size, end, capital in phrases]
        self.phrases = np.array([text.capitalize() if capital else text for text, capital in made], dtype=object)

    def zipf(self, size: int, shape: int | tuple[int, ...], exponent: float) -> np.ndarray:
        power = 1 - exponent
        return ((3**power + self.random.random(shape) * ((size + 2) ** power - 3**power)) ** (1 / power)).astype(
            int
        ) - 3

    def texts(self, lengths: np.ndarray) -> list[str]:
        """Texts of about these numbers of words, cut from one fresh stretch of prose."""
        stretch = " ".join(self.phrases[self.zipf(len(self.phrases), 8 * len(lengths) + 5000, 0.9)].tolist())
        spaces = np.flatnonzero(np.frombuffer(stretch.encode(), np.uint8) == ord(" "))
        starts = self.random.integers(0, len(spaces) - lengths)
        return [
            stretch[a + 1 : b] for a, b in zip(spaces[starts].tolist(), spaces[starts + lengths].tolist(), strict=True)
        ]

    def lengths(self, count: int, median: int) -> np.ndarray:
        return self.random.lognormal(np.log(median), 1, count).clip(1, 5000).astype(int)


def write_files(folder: Path, reviews: int) -> None:
    from isal import igzip

    random = np.random.default_rng(0)
    prose = Prose(random)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / REVIEWS).unlink(missing_ok=True)
    unfinished = folder / f"{REVIEWS}.part"
    with (
        igzip.open(unfinished, "wt") as review_file,
        igzip.open(folder / PRODUCTS, "wt") as product_file,
        igzip.open(folder / LITERALS, "wt") as literal_file,
    ):
        for first in range(0, reviews // 10, 10_000):
            ids = [f"{number:010}" for number in range(first, min(first + 10_000, reviews // 10))]
            for id, description in zip(ids, prose.texts(prose.lengths(len(ids), 90)), strict=True):
                related = ids[: random.integers(40)]
                product = {"asin": id, "title": description[:40], "imUrl": f"images/I/{id}.jpg", "price": 9.99}
                product |= {"related": {"also_bought": related}, "salesRank": {"Books": 12}, "categories": [["Books"]]}
                described = random.random() < 0.35
                product_file.write(json.dumps(product | {"description": [description] if described else []}) + "\n")
                literal_file.write(repr(product | {"description": description} if described else product) + "\n")
            count = 10 * len(ids)
            popularity = random.lognormal(0, 1.8, len(ids))
            about = np.sort(random.choice(len(ids), count, p=popularity / popularity.sum())).tolist()
            ratings = random.choice([1, 2, 3, 4, 5], count, p=[0.04, 0.04, 0.07, 0.19, 0.66]).tolist()
            rows = zip(about, ratings, prose.texts(prose.lengths(count, 70)), strict=True)
            review_file.write(
                "".join(
                    f'{{"reviewerID": "A{n * 2654435761:013X}", "asin": "{ids[place]}", "reviewerName": "Reader {n}", '
                    f'"helpful": [{n % 3}, {n % 7}], "reviewText": "{text}", "overall": {rating}.0, "summary": '
                    f'"{text[:25]}", "unixReviewTime": {1300000000 + n * 864}, "reviewTime": "12 16, 2012"}}\n'
                    for n, (place, rating, text) in enumerate(rows)
                )
            )
    unfinished.rename(folder / REVIEWS)


def with_nlgbench(folder: Path, options: Options) -> tuple[list[filtering.Review], dict[str, Product]]:
    kept = filtering.keep(*sources.read(folder / REVIEWS, folder / PRODUCTS, options, Progress()), options)
    return kept.reviews, kept.products


def with_pandas(folder: Path, options: Options) -> tuple[list[filtering.Review], dict[str, Product]]:
    """The usual way at its best: in chunks, three fields only, cheap filters first, and our own tokeniser."""
    import pandas as pd

    gc.disable()

    def chunks(path: Path, *fields: str) -> Iterator[pd.DataFrame]:
        with gzip.open(path, "rt") as lines:
            while rows := [tuple(map(json.loads(line).get, fields)) for line in islice(lines, 100_000)]:
                yield pd.DataFrame(rows, columns=fields, dtype=object)

    def filtered(frame: pd.DataFrame, texts: pd.Series, least: int, most: int) -> pd.DataFrame:
        frame = frame.assign(plain=texts.map(plain))
        frame = frame.assign(words=[len(text.split(None, most)) for text in frame.plain])
        frame = frame[frame.words.between(least, most)]
        frame = frame.assign(text=frame.plain.map(normalise))
        return frame[frame.text.map(english.english_share) >= options.min_english]

    products = pd.concat(
        filtered(frame, frame.description.map(" ".join), options.min_description_words, options.max_description_words)
        for frame in chunks(folder / PRODUCTS, "asin", "description")
    ).set_index("asin")["plain"]
    parts = []
    for frame in chunks(folder / REVIEWS, "asin", "overall", "reviewText"):
        frame = frame[products.index.get_indexer(frame.asin) >= 0].dropna()
        frame = frame[frame.overall.isin([1, 2, 3, 4, 5])]
        frame = filtered(frame, frame.reviewText, options.min_review_words, options.max_review_words)
        parts.append(frame[["text", "asin", "overall", "words"]].astype({"overall": int}))
    reviews = pd.concat(parts).sort_values(["asin", "overall"]).drop_duplicates("text")
    reviewed = products[reviews.asin.unique()]
    return (
        list(map(filtering.Review._make, reviews.itertuples(index=False))),
        {id: Product(id, " ".join(description.split())) for id, description in reviewed.items()},
    )


def contend(name: str, folder: Path) -> None:
    """Run one contender, and print how much it kept and a digest of its split."""
    options = Options()
    reviews, products = {"nlgbench": with_nlgbench, "pandas": with_pandas}[name](folder, options)
    sets = splitting.split(splitting.as_items(reviews, options.seed), products, options)
    digest = sha256()
    for items in sets:
        for key, item in items.items():
            digest.update(f"{key}{''.join([review.text for review in item])}".encode())
    print(json.dumps({"kept": len(reviews), "split": digest.hexdigest()}))


def watched(command: list[str | Path]) -> dict[str, Any]:
    """Run a command, and give its output, its processor time, and the peak memory of all its processes together."""
    with tempfile.TemporaryFile("w+") as output:
        process = subprocess.Popen(command, stdout=output)
        peak = 0
        while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
            table = subprocess.run(["ps", "-Ao", "pid=,ppid=,rss="], capture_output=True, check=True).stdout
            rows = [list(map(int, line.split())) for line in table.splitlines()]
            peak = max(peak, sum(kilobytes for *ids, kilobytes in rows if process.pid in ids))
            time.sleep(0.4)
        _, process.returncode, usage = ended
        if process.returncode:
            sys.exit(f"{command} failed")
        output.seek(0)
        cost = f"{usage.ru_utime + usage.ru_stime:.0f} s of processor time, at most {peak * 1024 / 1e9:.2f} GB"
        return {"output": output.read(), "cost": cost, "gigabytes": peak * 1024 / 1e9}


def side_by_side(folder: Path, repeats: int) -> None:
    # The peer uses our tokeniser and split, so it needs our packages too.
    own = environment("pandas", "pandas", "scikit-learn", "pycocoevalcap", "pluggy", "isal", "lazy-loader", "msgspec")
    peer = own / "python"
    os.environ["PYTHONPATH"] = os.pathsep.join([str(ROOT / "benchmark"), str(ROOT / "tasks")])
    pythons = {"nlgbench": sys.executable, "pandas": peer}
    ours, theirs = race(
        {name: partial(watched, [python, __file__, name, folder]) for name, python in pythons.items()}, repeats
    )
    if ours.result["output"] != theirs.result["output"]:
        sys.exit(f"the results differ: {ours.result} and {theirs.result}")
    kept = json.loads(ours.result["output"])["kept"]
    report(f"Read, filter, join and split; both keep the same {kept:,} reviews", ours, theirs)
    print(f"  nlgbench: {ours.result['cost']}; pandas: {theirs.result['cost']}")
    record("gigabytes", "Read, filter, join and split: peak memory", ours.result["gigabytes"])


def whole(folder: Path) -> None:
    with tempfile.TemporaryDirectory(dir=folder) as workspace:
        command = [Path(sys.executable).with_name("bench"), "prepare", "reviews", "--workspace", workspace]
        command += ["--reviews", folder / REVIEWS, "--products", folder / LITERALS]
        (timing,) = race({"bench prepare": partial(watched, command)}, repeats=1)
    print(f"{timing.result['output']}\n{timing}, {timing.result['cost']}, on {hardware()}")
    record("seconds", "`bench prepare reviews`", *timing.seconds)
    record("gigabytes", "`bench prepare reviews`: peak memory", timing.result["gigabytes"])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("step", choices=["files", "race", "whole", "nlgbench", "pandas"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--reviews", type=int, default=10_000_000)
    parser.add_argument("--repeats", type=int, default=1, help="a turn of both takes over three minutes")
    arguments = parser.parse_args()
    if arguments.step == "files" or not (arguments.folder / REVIEWS).exists():
        write_files(arguments.folder, arguments.reviews)
    if arguments.step == "race":
        side_by_side(arguments.folder, arguments.repeats)
    elif arguments.step == "whole":
        whole(arguments.folder)
    elif arguments.step != "files":
        contend(arguments.step, arguments.folder)
