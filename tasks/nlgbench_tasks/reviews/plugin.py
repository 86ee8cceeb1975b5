"""The task, as the harness sees it. What only preparing needs is imported there, so that runs start fast."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from nlgbench import BenchError, Input, Prepared, Progress, Task, hookimpl, item_seed
from nlgbench_tasks.reviews.inputs import Product, review_input
from nlgbench_tasks.reviews.normalising import normalise
from nlgbench_tasks.reviews.options import MAX_WORDS, InputOptions, Options
from nlgbench_tasks.reviews.ratings import RATINGS

if TYPE_CHECKING:
    from nlgbench import Board

_THIRD = "The third of the test reviews that {}, as judged by a language model of the training reviews."
_TEST_SETS = {
    "dev": "Products held out for choosing settings, so scores here may be optimistic.",
    "test": "Products that training never saw. An item is a product and a rating, with people's reviews as references.",
    "test-low": _THIRD.format("is most predictable (low perplexity)"),
    "test-medium": _THIRD.format("is neither most nor least predictable (medium perplexity)"),
    "test-high": _THIRD.format("is least predictable (high perplexity)"),
}
_CRITERIA = {
    "naturalness": "How fluent and coherent is the text? Could a person have written it as a review?",
    "informativeness": "How much does the review say about this particular product, as opposed to any product?",
    "quality": "How good is the review overall: is it fluent, about this product, and in keeping with the stars?",
}


class Reviews(Task):
    name = "reviews"
    description = "Write a customer's review of a product that training never saw, from its description and a rating"
    metrics = (
        *("meteor", "bleu", "bleu1", "nist4", "nist1", "specificity", "copied", "repeated", "repetition"),
        *("perplexity", "vocabulary", "length", "sentiment", "sentiment_correlation"),
    )
    primary = "meteor"
    baseline = "product-id"
    clusters = "products"
    tokenised = True
    instruction = (
        "Product description: {description}\n\n"
        "You bought this product, and you rate it {rating} out of 5 stars. "
        "Write your review, in about 50 words. Reply with the review alone."
    )
    test_sets = _TEST_SETS
    criteria = _CRITERIA
    options = Options
    input_options = InputOptions
    real_data = "bench prepare reviews --amazon 2014:Books"

    def prepare(self, options: Options, files: Path, progress: Progress) -> Prepared:
        from nlgbench_tasks.reviews import amazon, dataset, filtering, sources

        options.check()
        if options.amazon:
            with amazon.downloaded(options.amazon, progress) as (reviews, products):
                kept = filtering.keep(*sources.read(reviews, products, options, progress), options)
            return dataset.build(kept, options, files, progress, amazon.credit(options.amazon))
        if not options.reviews:
            raise BenchError("no reviews are named. Give --reviews FILE --products FILE, or --amazon 2014:Books.")
        kept = filtering.keep(*sources.read(options.reviews, options.products, options, progress), options)
        return dataset.build(kept, options, files, progress, credit="")

    def default_name(self, options: Options) -> str:
        from nlgbench_tasks.reviews import amazon

        return "-".join(["amazon", *amazon.parse(options.amazon)]).lower() if options.amazon else self.name

    def demo(self, files: Path, progress: Progress, *, tiny: bool = False) -> Prepared:
        from nlgbench_tasks.reviews import dataset, demo, filtering

        reviews, products = demo.catalogue(tiny)
        options = Options()
        kept = filtering.keep(
            [(row["product_id"], row["description"]) for row in products],
            [(row["product_id"], str(row["rating"]), row["text"]) for row in reviews],
            options,
        )
        return dataset.build(kept, options, files, progress, "Synthetic book reviews, written by a small grammar.")

    def make_input(self, options: InputOptions) -> Input:
        from nlgbench_tasks.reviews.markup import plain

        words = plain(options.description).split()
        if not 0 < len(words) <= MAX_WORDS:
            raise BenchError(f"--description has {len(words):,} words, but must have from 1 to {MAX_WORDS:,}.")
        description = " ".join(words)
        return Product(f"new-{item_seed(0, description):x}", description).input(options.rating)

    def normalise(self, text: str) -> str:
        return normalise(text)

    def display(self, input: Input) -> list[tuple[str, str]]:
        rating, most = input.fields["rating"], RATINGS[-1]
        stars = f"{'★' * rating}{'☆' * (most - rating)} {rating} of {most}"
        return [("Product description", input.fields["description"]), ("Rating", stars)]

    def content(self, input: Input) -> str:
        return input.fields["description"]

    def cluster(self, input: Input) -> str:
        """Editions that share a description are one product to a system that reads it."""
        return f"{item_seed(0, input.fields['keywords']):x}"

    def exchange(self, own: Input, other: Input) -> Input:
        """Only the description moves, so a system that never reads it writes what it wrote before."""
        mine, theirs = own.fields, other.fields
        return review_input(mine["product_id"], theirs["description"], theirs["keywords"], mine["rating"])

    def remarks(self, board: Board) -> list[str]:
        from nlgbench_tasks.remarks import remarks

        return remarks(board)


@hookimpl
def tasks() -> list[Task]:
    return [Reviews()]
