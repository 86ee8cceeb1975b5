import gzip
import json
import random

import pytest
from made_catalogues import catalogue, counts, english, files, kept_from, write

from nlgbench import BenchError
from nlgbench_tasks.reviews import text_filter
from nlgbench_tasks.reviews.filtering import Review, keep
from nlgbench_tasks.reviews.options import Options

FOREIGN = "dieses buch hat mir sehr gut gefallen " * 4
PRODUCTS = [
    *(("a", english(1, 25)), ("a", english(2, 150)), ("b", english(3)), ("unread", english(4))),
    *(
        ("short", english(5, 24)),
        ("long", english(6, 151)),
        ("foreign", FOREIGN),
        ("bare", "<p> </p>"),
        ("", english(7)),
    ),
]
REVIEWS = [
    *(("a", "5", english(1, 25)), ("a", "4,0", english(2, 100)), ("b", "3 stars", english(3) + " , " * 10)),
    *(("b", "1", english(1, 25).upper()), ("a", "5", english(1, 25))),
    *(("a", "5", english(4, 24) + "<br /> <br />"), ("a", "5", english(5, 101)), ("a", "5", english(6) + "!" * 2000)),
    *(("a", rating, english(7)) for rating in ["4.5", "", "", "N/A", "null"]),
    *(("a", "5", FOREIGN), ("a", "5", ""), ("absent", "5", english(8)), ("short", "5", english(9))),
]


def test_each_dropped_row_is_counted_under_its_reason():
    kept = keep(PRODUCTS, REVIEWS, Options())
    assert counts(kept, "products") == {
        **{"read": 9, "no product id": 1, "no description text": 1, "under 25 words": 1, "over 150 words": 1},
        **{"under 50% English": 1, "id listed more than once": 1, "no review kept": 1, "kept": 2},
    }
    assert counts(kept, "reviews") == {
        **{"read": 17, "no review text": 1, "no whole rating from 1 to 5": 5, "product not listed": 1},
        **{"product's description dropped": 1, "under 25 words": 1, "over 100 words": 2, "under 50% English": 1},
        **{"same text as another review": 2, "kept": 3},
    }
    assert set(kept.reviews) == {
        Review(english(1, 25), "a", 5, 25),
        Review(english(2, 100), "a", 4, 100),
        Review(english(3) + " ," * 10, "b", 3, 40),
    }
    assert kept.products["a"].description == english(2, 150)


def test_each_filter_is_a_setting():
    options = Options(
        min_english=0, min_review_words=24, max_review_words=120, min_description_words=24, max_description_words=151
    )
    kept = keep(PRODUCTS, REVIEWS, options)
    assert not [step for table in ("products", "reviews") for step in counts(kept, table) if step[:4] in "over under"]
    assert len(kept.reviews) == 8


def summary(kept):
    return sorted(kept.reviews), {id: product.description for id, product in kept.products.items()}, kept.table


@pytest.mark.parametrize("seed", range(5))
def test_the_order_of_rows_does_not_decide_which_duplicate_stays(seed):
    shuffled = [random.Random(seed).sample(rows, len(rows)) for rows in (PRODUCTS, REVIEWS)]
    assert summary(keep(*shuffled, Options())) == summary(keep(PRODUCTS, REVIEWS, Options()))


def test_worker_processes_keep_what_one_process_keeps_and_pass_errors_on(monkeypatch):
    alone = keep(PRODUCTS, REVIEWS, Options())
    monkeypatch.setattr(text_filter, "BATCH", 1)
    monkeypatch.setattr(text_filter, "FEW_BATCHES", 2)
    assert summary(keep(PRODUCTS, REVIEWS, Options())) == summary(alone)

    def cut_off():
        yield from REVIEWS * 5
        raise BenchError("the file is cut off")

    with pytest.raises(BenchError, match=r"^the file is cut off$"):
        keep(PRODUCTS, cut_off(), Options())


def test_ratings_out_of_ten_are_refused_rather_than_half_kept():
    with pytest.raises(BenchError, match=r"(?s)^5 ratings, such as .10., .6., .7., are not whole.*--rating-scale"):
        keep(PRODUCTS, [("a", str(rating), english(rating)) for rating in range(1, 11)], Options())


def test_ids_are_text_and_tables_that_do_not_join_say_so(tmp_path):
    with pytest.raises(BenchError, match='ids like "12", and the products like "0012"'):
        kept_from(**files(tmp_path, [("0012", english(0))], [("12", "5", english(1))]))


def test_one_table_with_a_description_column_gives_what_two_do(tmp_path):
    products, reviews = catalogue(4)
    rows = [(*row, dict(products)[row[0]]) for row in reviews]
    one = write(tmp_path / "one.csv", ["ASIN", "Stars", "Review Body", "Description"], rows, delimiter=";")
    assert summary(kept_from(one)) == summary(kept_from(**files(tmp_path, products, reviews)))


def test_a_description_given_only_on_the_first_row_of_its_product_serves_for_all(tmp_path):
    products, reviews = catalogue(4)
    unseen = dict(products)
    rows = [(*row, unseen.pop(row[0], "")) for row in reviews]
    kept = kept_from(write(tmp_path / "one.csv", ["product_id", "rating", "text", "description"], rows))
    assert summary(kept) == summary(kept_from(**files(tmp_path, products, reviews)))


def test_each_file_has_its_own_encoding(tmp_path):
    products, reviews = [("é", english(0) + " café")], [("é", "5", english(1) + " crème")]
    paths = files(tmp_path, products, reviews)
    for name, encoding in {"reviews": "utf-16", "products": "cp1252"}.items():
        paths[name].write_bytes(paths[name].read_bytes().decode().encode(encoding))
    with pytest.raises(BenchError, match="--reviews-encoding"):
        kept_from(**paths, products_encoding="cp1252")
    with pytest.raises(BenchError, match=r"(?s)line 2.*--products-encoding"):
        kept_from(**paths, reviews_encoding="utf-16")
    expected = summary(keep(products, reviews, Options()))
    assert summary(kept_from(**paths, reviews_encoding="utf-16", products_encoding="cp1252")) == expected
    assert summary(kept_from(**paths, encoding="utf-16", products_encoding="cp1252")) == expected


def test_flags_name_unusual_columns(tmp_path):
    products, reviews = catalogue(4)
    kept = kept_from(
        write(tmp_path / "r.csv", ["Artikel", "Sterne", "Meinung", "text"], [(*row, "decoy") for row in reviews]),
        write(tmp_path / "p.csv", ["Nummer", "Klappentext"], products),
        product_column="artikel",
        products_id_column="Nummer",
        rating_column="Sterne",
        text_column="Meinung",
        description_column="Klappentext",
    )
    assert summary(kept) == summary(keep(products, reviews, Options()))


def test_a_bare_id_column_names_the_product_only_among_products(tmp_path):
    products, reviews = catalogue(4)
    listed = write(tmp_path / "p.csv", ["id", "description", "product_name"], [(*row, "A name") for row in products])
    assert len(kept_from(files(tmp_path, products, reviews)["reviews"], listed).reviews) == len(reviews)
    with pytest.raises(BenchError, match=r"no product_id column.*--product-column"):
        kept_from(write(tmp_path / "r.csv", ["id", "rating", "text"], reviews), listed)


def test_two_columns_that_could_each_be_the_text_need_the_flag(tmp_path):
    products, reviews = catalogue(3)
    listed = files(tmp_path, products, reviews)["products"]
    both = write(tmp_path / "r.csv", ["sku", "stars", "Body", "Review"], [(*row, "Five stars") for row in reviews])
    with pytest.raises(BenchError, match=r'"Body" and "Review" could each be the text\. Choose with --text-column'):
        kept_from(both, listed)
    assert len(kept_from(both, listed, text_column="body").reviews) == len(reviews)


def test_reviews_alone_ask_for_the_products(tmp_path):
    with pytest.raises(BenchError, match=r"(?s)no description column.*--products"):
        kept_from(files(tmp_path, *catalogue(3))["reviews"])


def test_ice_cream_keeps_the_known_number_of_rows(reference):
    folder = reference / "data/reviews/ice-cream"
    kept = kept_from(folder / "reviews.jsonl.gz", folder / "products.jsonl.gz")
    reviews = counts(kept, "reviews")
    assert reviews["kept"] + reviews["under 50% English"] + reviews["same text as another review"] == 11_304
    assert len(kept.products) == 181


def test_the_english_filter_keeps_over_99_per_cent_of_real_reviews_of_games(reference):
    with gzip.open(reference / "data/reviews/games/reviews.jsonl.gz") as lines:
        rows = [("a", "5", json.loads(line)["text"]) for line in lines.readlines()[::40]]
    reviews = counts(keep(PRODUCTS, rows, Options()), "reviews")
    assert 0 < reviews["under 50% English"] < 0.01 * reviews["kept"]
