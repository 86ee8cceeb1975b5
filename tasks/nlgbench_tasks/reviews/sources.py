"""The columns of a catalogue, under their usual names."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path

from nlgbench import BenchError, Progress
from nlgbench.tables import Column, NoHeader, Sheet, open_table
from nlgbench_tasks.reviews.options import Options

# In Amazon's 2023 edition a review has both ids, and only `parent_asin` leads to a description.
_IDS = ("parent_asin", "asin", "item_id", "sku", "app_id", "book_id", "business_id")
_NAMES = ("product", "item", "product_name")
_RATINGS = ("overall", "stars", "star_rating", "review_rating", "review_stars", "review_score", "score")
_TEXTS = ("review_text", "review_body", "review_content", "review", "body", "content", "comment")
_DESCRIPTIONS = ("product_description", "item_description", "short_description", "desc", "blurb", "synopsis")


def read(
    reviews: Path, products: Path | None, options: Options, progress: Progress
) -> tuple[Iterator[tuple[str, str]], Iterator[tuple[str, str, str]]]:
    """Rows of (id, description) and of (id, rating, text). Both headers are checked before either is read on."""
    product = Column("product_id", (*_IDS, *_NAMES), flag="--product-column", given=options.product_column)
    rating = Column("rating", _RATINGS, flag="--rating-column", given=options.rating_column, ranked=False)
    text = Column("text", _TEXTS, flag="--text-column", given=options.text_column, ranked=False)
    description = Column(
        "description", _DESCRIPTIONS, flag="--description-column", given=options.description_column, ranked=False
    )

    open_reviews = _opener(reviews, options.reviews_encoding or options.encoding, "--reviews-encoding")
    open_products = open_reviews
    if products:
        open_products = _opener(products, options.products_encoding or options.encoding, "--products-encoding")

    review_sheet = open_reviews([product, rating, text])
    # The name that the reviews use is the likeliest for the products. Only among products does a bare `id` mean one.
    same = review_sheet.header[review_sheet.found[product.name]]
    names = [name for name in (product.name, *_IDS, "id", "key", *_NAMES) if name != same]
    key = Column(same, names, flag="--products-id-column", given=options.products_id_column)
    try:
        product_sheet = open_products([key, description])
    except NoHeader as error:
        if products:
            raise
        raise BenchError(f"{error}\nIf the descriptions are in another file, give it with --products.") from None

    described = _rows(product_sheet, [key, description], progress)
    reviewed = _rows(review_sheet, [product, rating, text], progress)
    return described if products else _distinct(described), reviewed


def _opener(path: Path, encoding: str, flag: str) -> Callable[[list[Column]], Sheet]:
    return partial(open_table, path, encoding=encoding, encoding_flag=flag)


def _rows(sheet: Sheet, columns: list[Column], progress: Progress) -> Iterator:
    return chain.from_iterable(
        zip(*(batch[column.name] for column in columns), strict=True) for batch in sheet.batches(progress)
    )


def _distinct(rows: Iterator[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    """In one table with both, a product stands on every row of its reviews, and its description on one at least."""
    distinct = dict.fromkeys(rows)
    described = {id for id, description in distinct if description}
    yield from ((id, description) for id, description in distinct if description or id not in described)
