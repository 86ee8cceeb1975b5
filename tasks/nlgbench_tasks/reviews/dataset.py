"""From rows of products and reviews to a dataset."""

from collections.abc import Mapping
from pathlib import Path

from nlgbench import BenchError, Example, Prepared, Progress
from nlgbench_tasks.reviews import card
from nlgbench_tasks.reviews.filtering import Catalogue
from nlgbench_tasks.reviews.inputs import Product
from nlgbench_tasks.reviews.metrics.training import perplexities, record_training
from nlgbench_tasks.reviews.options import Options
from nlgbench_tasks.reviews.splitting import Items, as_items, scorable, split, thirds


def split_catalogue(kept: Catalogue, options: Options) -> tuple[Items, Items, Items]:
    """All the training and development items, and the test items that can be scored."""
    if (groups := len({product.keywords for product in kept.products.values()})) < 3:
        counts = [f"  {table} {step}: {count:,}" for table, step, count in kept.table.rows if count]
        raise BenchError(
            f"training, development and test sets need at least 3 products with different descriptions, "
            f"but the filters leave {groups}.\n" + "\n".join(counts or ["  The files have no rows."]) + "\n"
            "Give more products, or relax a filter with the flag beside it."
        )
    train, dev, test = split(as_items(kept.reviews, options.seed), kept.products, options)
    if not (scored := scorable(test, options.min_references)):
        most = max(map(len, test.values()))
        raise BenchError(
            f"a test item needs {options.min_references} reviews of one product with one rating, but the most in the "
            f"test set is {most}.\nGive more reviews, or lower the bar with --min-references {most}."
        )
    return train, dev, scored


def build(kept: Catalogue, options: Options, files: Path, progress: Progress, credit: str) -> Prepared:
    """Split what was kept, and describe it."""
    progress(0, 4, "splitting")
    train, dev, test = split_catalogue(kept, options)

    progress(1, 4, "estimating the language model")
    model = record_training(_texts(train), files)
    progress(2, 4, "sorting the test reviews by perplexity")
    texts = _texts(test)
    perplexity = dict(zip(texts, perplexities(texts, files).tolist(), strict=True))
    parts = thirds(test, perplexity, options)
    scored = {"dev": scorable(dev, options.min_references), "test": test, **parts}

    progress(3, 4, "learning subwords")
    sets = {"train": train, "dev-all": dev, "test": test}
    tables = [
        kept.table,
        card.sizes(sets, kept.products),
        card.ratings(sets),
        card.thirds(parts, perplexity),
        card.vocabulary(train, kept.products, options.merges),
        card.scored(scored, options.max_references),
        model,
    ]
    splits = {
        "train": _examples(train, kept.products),
        "dev-all": _examples(dev, kept.products),
        **{name: _examples(items, kept.products, options.max_references) for name, items in scored.items()},
    }
    notes = kept.notes + [
        f"{name} is empty, so it has no board: none of its products has {options.min_references} reviews with one "
        "rating (--min-references)."
        for name, items in scored.items()
        if not items
    ]
    progress(4, 4, "learning subwords")
    return Prepared(splits, tables, notes, credit)


def _texts(items: Items) -> list[str]:
    return [review.text for reviews in items.values() for review in reviews]


def _examples(items: Items, products: Mapping[str, Product], most: int | None = None) -> list[Example]:
    return [
        Example(products[id].input(rating), tuple(review.text for review in reviews[:most]))
        for (id, rating), reviews in items.items()
    ]
