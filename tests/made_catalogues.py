"""Small catalogues whose every row is known."""

import csv
import random

from nlgbench import Progress
from nlgbench_tasks.reviews.filtering import keep
from nlgbench_tasks.reviews.options import Options
from nlgbench_tasks.reviews.sources import read

NOUNS = ["apple", "river", "stone", "cloud", "garden", "window", "letter", "forest", "candle", "bridge", "mirror"]


def english(seed, words=30):
    return " ".join(random.Random(str(seed)).choices(NOUNS, k=words))


def catalogue(products=20, reviews=6):
    """Rows of (id, description) and (id, rating, text). Each product has `reviews` with each of two ratings."""
    ids = [f"{number:04}" for number in range(products)]
    rows = [
        (id, str(rating), english((id, rating, n)))
        for id in ids
        for rating in (1 + int(id) % 4, 5)
        for n in range(reviews)
    ]
    return [(id, english(id)) for id in ids], rows


def write(path, header, rows, **dialect):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, **dialect).writerows([header, *rows])
    return path


def files(folder, products, reviews):
    return {
        "reviews": write(folder / "reviews.csv", ["product_id", "rating", "text"], reviews),
        "products": write(folder / "products.csv", ["product_id", "description"], products),
    }


def kept_from(reviews, products=None, **settings):
    options = Options(**settings)
    return keep(*read(reviews, products, options, Progress()), options)


def counts(kept, table):
    """The steps that are not zero, by their words before any flag."""
    return {
        step.removeprefix("dropped: ").split(" (")[0]: count
        for name, step, count in kept.table.rows
        if name == table and count
    }
