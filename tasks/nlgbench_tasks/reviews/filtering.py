"""Which products and reviews are kept, with a count of each reason to drop one.

Rows stream through the cheap tests first, so few reviews are tokenised, and only those that are kept stay in memory.
"""

import gc
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

from nlgbench import BenchError, Table
from nlgbench_tasks.reviews.inputs import Product
from nlgbench_tasks.reviews.options import Options
from nlgbench_tasks.reviews.ratings import Ratings
from nlgbench_tasks.reviews.text_filter import TextFilter

_NO_ID = "no product id"
_REPEATED_ID = "id listed more than once"
_UNREVIEWED = "no review kept"
_NO_RATING = "no whole rating from 1 to 5"
_UNLISTED = "product not listed"
_UNDESCRIBED = "product's description dropped"
_DUPLICATE = "same text as another review"


class Review(NamedTuple):
    """`text` is normalised; `words` is its length before that."""

    text: str
    product_id: str
    rating: int
    words: int


@dataclass(frozen=True)
class Catalogue:
    """The reviews that passed, each text once, the products that they are about, and the count of what did not."""

    products: dict[str, Product]
    reviews: list[Review]
    table: Table
    notes: list[str]


@contextmanager
def _collecting_only_new_objects() -> Iterator[None]:
    """Python would search the millions of kept rows for cycles again and again, for a tenth of the time."""
    thresholds = gc.get_threshold()
    gc.set_threshold(100_000, 1_000_000)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


@_collecting_only_new_objects()
def keep(products: Iterable[tuple[str, str]], reviews: Iterable[tuple[str, str, str]], options: Options) -> Catalogue:
    """Filter rows of (id, description) and (id, rating, text), and join them. Row order does not matter."""
    english = options.min_english
    for_products = TextFilter("description", options.min_description_words, options.max_description_words, english)
    for_reviews = TextFilter("review", options.min_review_words, options.max_review_words, english)
    no_text, *text_reasons = for_reviews.reasons
    ratings = Ratings(options.rating_scale)

    descriptions, lost_products = _descriptions(products, for_products)
    lost_reviews: Counter[str] = Counter()
    kept, filtered_out = _distinct(for_reviews.apply(_joined(reviews, descriptions, ratings, no_text, lost_reviews)))
    reviewed = {id: Product(id, descriptions[id]) for id in sorted({review.product_id for review in kept})}
    lost_products[_UNREVIEWED] = sum(map(bool, descriptions.values())) - len(reviewed)

    product_steps = [_NO_ID, *for_products.reasons, _REPEATED_ID, _UNREVIEWED]
    review_steps = [no_text, _NO_RATING, _UNLISTED, _UNDESCRIBED, *text_reasons, _DUPLICATE]
    rows = [
        *_tally("products", product_steps, lost_products, len(reviewed)),
        *_tally("reviews", review_steps, lost_reviews + filtered_out, len(kept)),
    ]
    note = "A row is counted under the first reason that applies."
    table = Table("What the filters dropped", ["Table", "Step", "Rows"], rows, note)
    return Catalogue(reviewed, kept, table, ratings.notes())


def _tally(name: str, reasons: Sequence[str], lost: Counter[str], kept: int) -> list[list[str | int]]:
    dropped = [(f"dropped: {reason}", lost[reason]) for reason in reasons]
    return [[name, step, count] for step, count in [("read", lost.total() + kept), *dropped, ("kept", kept)]]


def _descriptions(rows: Iterable[tuple[str, str]], text_filter: TextFilter) -> tuple[dict[str, str], Counter[str]]:
    """Every listed id with its description: the longest where several passed, and empty where none did."""
    descriptions: dict[str, str] = {}
    lost: Counter[str] = Counter()
    for id, words, text in text_filter.apply(rows):
        if not id:
            lost[_NO_ID] += 1
        elif not words:
            lost[text] += 1
            descriptions.setdefault(id, "")
        elif earlier := descriptions.get(id):
            lost[_REPEATED_ID] += 1
            descriptions[id] = max(text, earlier, key=lambda text: (len(text), text))
        else:
            descriptions[id] = text
    return descriptions, lost


def _joined(
    rows: Iterable[tuple[str, str, str]],
    descriptions: Mapping[str, str],
    ratings: Ratings,
    no_text: str,
    lost: Counter[str],
) -> Iterator[tuple[tuple[str, int], str]]:
    """The reviews with a text, a rating and a described product. The others are counted in `lost`."""
    passed = undescribed = 0
    unlisted_id = ""
    for id, stars, text in rows:
        if not text:
            lost[no_text] += 1
        elif not (rating := ratings.read(stars)):
            lost[_NO_RATING] += 1
        elif description := descriptions.get(id):
            passed += 1
            yield (id, rating), text
        elif description is None:
            lost[_UNLISTED] += 1
            unlisted_id = id
        else:
            undescribed += 1
    lost[_UNDESCRIBED] = undescribed

    ratings.check()
    if descriptions and lost[_UNLISTED] and not passed and not undescribed:
        raise BenchError(
            f'no review is about a listed product: the reviews have ids like "{unlisted_id[:40]}", and the products '
            f'like "{next(iter(descriptions))[:40]}". Ids are compared as text, so 0012 is not 12.\n'
            "Name the columns with --product-column and --products-id-column."
        )


def _distinct(verdicts: Iterable[tuple[tuple[str, int], int, str]]) -> tuple[list[Review], Counter[str]]:
    kept: dict[str, Review] = {}
    lost: Counter[str] = Counter()
    for (id, rating), words, text in verdicts:
        if not words:
            lost[text] += 1
        elif (earlier := kept.setdefault(text, review := Review(text, id, rating, words))) is not review:
            # Reviews that editions share all go to the same edition, which then has them as its references.
            lost[_DUPLICATE] += 1
            kept[text] = min(earlier, review)
    return list(kept.values()), lost
