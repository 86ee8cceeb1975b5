"""The flags of `bench prepare reviews` and `bench generate`."""

from dataclasses import dataclass
from pathlib import Path

from nlgbench import BenchError, check_range, option
from nlgbench.files import UTF8

#: The most words that a review or a description may be allowed, and the most references that an item may keep.
MAX_WORDS = 2000
MAX_REFERENCES = 1000


@dataclass(frozen=True)
class Options:
    reviews: Path | None = option(None, "A table with a product id, a rating and a text on each row.")
    products: Path | None = option(None, "A table of product ids and descriptions, unless the reviews have those.")
    amazon: str | None = option(None, "Download EDITION:CATEGORY instead, such as 2014:Books, or from 2018 or 2023.")

    product_column: str | None = option(None, "The column of product ids, where it has no usual name.")
    products_id_column: str | None = option(None, "That column in the products' table, where it is named otherwise.")
    rating_column: str | None = option(None, "The column of ratings, where it has no usual name.")
    text_column: str | None = option(None, "The column of review texts, where it has no usual name.")
    description_column: str | None = option(None, "The column of descriptions, where it has no usual name.")
    rating_scale: str | None = option(None, "LOW-HIGH, such as 0-4, 1-10 or 0.5-5, for ratings that state no scale.")
    encoding: str = option(UTF8, "The encoding of both files.")
    reviews_encoding: str | None = option(None, "The encoding of the reviews, where the two files differ.")
    products_encoding: str | None = option(None, "The encoding of the products, where the two files differ.")

    min_english: float = option(0.5, "The least share of English words; 0 keeps any language.", at_least=0, at_most=1)
    min_review_words: int = option(25, "The fewest words in a review.", at_least=1)
    max_review_words: int = option(100, "The most words in a review.", at_most=MAX_WORDS)
    min_description_words: int = option(25, "The fewest words in a description.", at_least=1)
    max_description_words: int = option(150, "The most words in a description.", at_most=MAX_WORDS)

    dev_share: float = option(0.1, "The share of products in the development set.", at_least=0.001, at_most=0.9)
    test_share: float = option(0.2, "The share of products in the test set.", at_least=0.001)
    min_references: int = option(4, "The fewest reviews that a product and rating need to be scored.", at_least=1)
    max_references: int = option(20, "The most references that a scored item keeps.", at_most=MAX_REFERENCES)
    merges: int = option(30_000, "The BPE merges behind the card's count of segments.", at_least=0, at_most=1_000_000)
    seed: int = option(0, "Decides the split, and which references are kept.")

    def check(self) -> None:
        """Refuse values that do not go together, before any file is read."""
        if self.amazon and (self.reviews or self.products):
            raise BenchError("--amazon downloads both files, so it does not go with --reviews or --products.")
        check_range("--max-review-words", self.max_review_words, at_least=self.min_review_words)
        check_range("--max-description-words", self.max_description_words, at_least=self.min_description_words)
        check_range("--max-references", self.max_references, at_least=self.min_references)
        check_range("--test-share", self.test_share, at_most=round(0.99 - self.dev_share, 6))


@dataclass(frozen=True)
class InputOptions:
    description: str = option(help="The product's description.")
    rating: int = option(5, "The rating that the review is to express, from 1 to 5.", at_least=1, at_most=5)
