"""Training, development and test sets that share no product, and the perplexity thirds (Gete 2018, §4.3.1)."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from nlgbench import item_seed
from nlgbench_tasks.reviews.filtering import Review
from nlgbench_tasks.reviews.inputs import Product, item_id
from nlgbench_tasks.reviews.options import Options
from nlgbench_tasks.reviews.ratings import RATINGS

#: The reviews of each product and rating.
Items = dict[tuple[str, int], list[Review]]

THIRDS = ("test-low", "test-medium", "test-high")


def as_items(reviews: Iterable[Review], seed: int) -> Items:
    """Group reviews. Items and their reviews are in a seeded order, so the first few of either are a fair sample."""
    items: Items = defaultdict(list)
    for review in reviews:
        items[review.product_id, review.rating].append(review)
    return {
        key: sorted(items[key], key=lambda review: item_seed(seed, review.text))
        for key in sorted(items, key=lambda key: item_seed(seed, item_id(*key)))
    }


def scorable(items: Items, least: int) -> Items:
    """The items with enough reviews to be scored."""
    return {key: reviews for key, reviews in items.items() if len(reviews) >= least}


def split(items: Items, products: Mapping[str, Product], options: Options) -> tuple[Items, Items, Items]:
    """Training, development and test items. Products whose descriptions have the same keywords stay together."""
    # What a group brings to its set: products, scorable items, and reviews of each rating.
    loads: dict[str, list[int]] = defaultdict(lambda: [0] * (2 + len(RATINGS)))
    for product in products.values():
        loads[product.keywords][0] += 1
    for (product_id, rating), reviews in items.items():
        load = loads[products[product_id].keywords]
        load[1] += len(reviews) >= options.min_references
        load[1 + rating] += len(reviews)

    shares = (1 - options.dev_share - options.test_share, options.dev_share, options.test_share)
    set_of = _assign(loads, shares, options.seed)
    sets: tuple[Items, Items, Items] = {}, {}, {}
    for (product_id, rating), reviews in items.items():
        sets[set_of[products[product_id].keywords]][product_id, rating] = reviews
    return sets


def _assign(loads: Mapping[str, Sequence[int]], shares: Sequence[float], seed: int) -> dict[str, int]:
    """Assign each group to the set where it adds least to the chi-square distance of all loads from their shares.

    Large groups go first, so that small ones can even out what is left; the seed orders groups of about one size. A set
    that has its share of the products takes no more.
    """
    totals = [sum(column) for column in zip(*loads.values(), strict=True)]
    quotas = [max(1, round(share * totals[0])) for share in shares]
    quotas[0] = totals[0] - sum(quotas[1:])
    held = [[0] * len(totals) for _ in shares]
    sets = range(len(shares))

    def cost(s: int, load: Sequence[int]) -> tuple[int, float]:
        added = sum(n * (2 * has + n) / total for n, has, total in zip(load, held[s], totals, strict=True) if n)
        return max(0, held[s][0] + load[0] - quotas[s]), added / shares[s]

    def order(group: str) -> tuple[int, int, int]:
        load = loads[group]
        return -(load[0].bit_length() // 2), -(sum(load[2:]).bit_length() // 2), item_seed(seed, group)

    set_of = {}
    for done, group in enumerate(sorted(loads, key=order)):
        load = loads[group]
        empty = [s for s in sets if not held[s][0]]
        candidates = empty if len(empty) >= len(loads) - done else sets
        set_of[group] = chosen = min((cost(s, load), s) for s in candidates)[1]
        held[chosen] = [has + n for has, n in zip(held[chosen], load, strict=True)]
    return set_of


def thirds(test: Items, perplexity: Mapping[str, float], options: Options) -> dict[str, Items]:
    """The test reviews in three equal parts by perplexity, each again without items that have too few."""
    ranked = sorted(
        (review for reviews in test.values() for review in reviews),
        key=lambda review: (perplexity[review.text], review),
    )
    parts = (ranked[len(ranked) * part // 3 : len(ranked) * (part + 1) // 3] for part in range(3))
    return {
        name: scorable(as_items(part, options.seed), options.min_references)
        for name, part in zip(THIRDS, parts, strict=True)
    }
