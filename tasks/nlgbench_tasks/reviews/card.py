"""The thesis's Tables 5 to 8 (Gete 2018, §4.3.1 and §6.1), for any catalogue."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from statistics import fmean

from nlgbench import Table
from nlgbench.text.subwords import Subwords
from nlgbench.text.tokens import token_counts
from nlgbench_tasks.reviews.filtering import Review
from nlgbench_tasks.reviews.inputs import Product
from nlgbench_tasks.reviews.ratings import RATINGS
from nlgbench_tasks.reviews.splitting import Items

Row = list[str | int | float | None]


def sizes(sets: Mapping[str, Items], products: Mapping[str, Product]) -> Table:
    """Table 5."""
    rows: list[Row] = []
    for name, items in {**sets, "total": dict(chain.from_iterable(s.items() for s in sets.values()))}.items():
        reviews = [review.words for review in _reviews(items)]
        descriptions = [len(products[id].description.split()) for id in _product_ids(items)]
        rows.append([name, *_lengths(reviews), *_lengths(descriptions)])
    header = ["Set", "Reviews", "Shortest", "Longest", "Mean words", "Products", "Shortest", "Longest", "Mean words"]
    note = "Lengths are in words, before tokenising. The test set holds only items with enough reviews to be scored."
    return Table("Reviews and descriptions", header, rows, note)


def ratings(sets: Mapping[str, Items]) -> Table:
    """Table 6."""
    rows: list[Row] = []
    for name, items in sets.items():
        counts = Counter(review.rating for review in _reviews(items))
        rows.append([name, *(round(100 * counts[rating] / counts.total(), 2) for rating in RATINGS)])
    return Table("Ratings, in per cent of the reviews", ["Set", *map(str, RATINGS)], rows)


def thirds(sets: Mapping[str, Items], perplexity: Mapping[str, float]) -> Table:
    """Table 7."""
    rows: list[Row] = []
    for name, items in sets.items():
        values = [perplexity[review.text] for review in _reviews(items)]
        rows.append([name, len(values), len(_product_ids(items)), round(fmean(values), 2) if values else None])
    return Table("Test sets by perplexity", ["Set", "Reviews", "Products", "Mean perplexity"], rows)


def vocabulary(train: Items, products: Mapping[str, Product], merges: int) -> Table:
    """Table 8."""
    counts = {
        "descriptions": token_counts(products[id].keywords for id in _product_ids(train)),
        "reviews": token_counts(review.text for review in _reviews(train)),
    }
    subwords = Subwords.learn(counts["descriptions"] + counts["reviews"], merges)
    rows: list[Row] = [
        [name, len(tokens), len(set(chain.from_iterable(subwords.encode(tokens))))] for name, tokens in counts.items()
    ]
    note = f"Segments are those of a joint BPE with up to {merges:,} merges, learnt on the training set."
    return Table("Vocabulary of the training set", ["Texts", "Distinct tokens", "Distinct segments"], rows, note)


def scored(sets: Mapping[str, Items], most: int) -> Table:
    """The size of what the boards score."""
    rows: list[Row] = []
    for name, items in sets.items():
        references = [min(len(reviews), most) for reviews in items.values()]
        mean = round(fmean(references), 2) if references else None
        rows.append([name, len(items), len(_product_ids(items)), sum(references), mean])
    note = f"An item is a product and a rating. It keeps at most {most} of its reviews as references."
    return Table("Scored items", ["Set", "Items", "Products", "References", "References an item"], rows, note)


def _reviews(items: Items) -> Iterable[Review]:
    return chain.from_iterable(items.values())


def _product_ids(items: Items) -> set[str]:
    return {id for id, _ in items}


def _lengths(lengths: Sequence[int]) -> list[float]:
    return [len(lengths), min(lengths), max(lengths), round(fmean(lengths), 2)]
