import random
import subprocess
import sys
from collections import Counter
from itertools import combinations

import pytest
from made_catalogues import catalogue, english, files

import nlgbench
from nlgbench import BenchError, Progress
from nlgbench.api.options import build_options
from nlgbench_tasks.reviews.filtering import Review, keep
from nlgbench_tasks.reviews.metrics.training import perplexities
from nlgbench_tasks.reviews.options import InputOptions, Options
from nlgbench_tasks.reviews.plugin import Reviews
from nlgbench_tasks.reviews.splitting import THIRDS, as_items, split, thirds

TASK = Reviews()
SETS = ("train", "dev-all", "test")


def prepare(folder, products, reviews, **settings):
    (folder / "files").mkdir(parents=True)
    return TASK.prepare(Options(**files(folder, products, reviews), **settings), folder / "files", Progress())


def editions():
    """A catalogue in which five products are editions of others, and some reviews stand under two products."""
    products, reviews = catalogue(30, reviews=25)
    products[:5] = [(id, f"The {dict(products)[f'{int(id) + 5:04}'].title()}!") for id, _ in products[:5]]
    reviews += [(f"{29 - int(id):04}", rating, text.upper()) for id, rating, text in reviews[::7]]
    reviews += [(id, "1", english((id, "lone"))) for id, _ in products[1::4] + products[2::4]]
    return products, reviews


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("editions")


@pytest.fixture(scope="module")
def prepared(folder):
    return prepare(folder, *editions())


def field(examples, name):
    return {example.input.fields[name] for example in examples}


def texts(examples):
    return [text for example in examples for text in example.references]


def table(prepared, title):
    (found,) = (table for table in prepared.card if table.title.startswith(title))
    return {name: cells for name, *cells in found.rows}


def test_no_product_description_or_review_is_in_two_sets(prepared):
    for one, other in combinations([prepared.splits[name] for name in SETS], 2):
        assert not field(one, "product_id") & field(other, "product_id")
        assert not field(one, "keywords") & field(other, "keywords")
        assert not set(texts(one)) & set(texts(other))


def test_products_are_shared_out_70_10_20(prepared):
    assert [len(field(prepared.splits[name], "product_id")) for name in SETS] == [21, 3, 6]


def test_scored_items_have_from_4_to_20_references_and_training_keeps_all(prepared):
    sizes = {name: {len(example.references) for example in examples} for name, examples in prepared.splits.items()}
    assert all(min(sizes[name]) >= 4 and max(sizes[name]) <= 20 for name in ("dev", "test", *THIRDS))
    assert min(sizes["train"]) == min(sizes["dev-all"]) == 1
    assert max(sizes["train"]) > 20 and max(sizes["dev-all"]) > 20


def test_the_thirds_rise_in_perplexity_and_hold_inputs_of_the_test_set(prepared, folder):
    low, medium, high = (perplexities(texts(prepared.splits[name]), folder / "files") for name in THIRDS)
    assert low.max() <= medium.min() and medium.max() <= high.min()
    inputs = [example.input for example in prepared.splits["test"]]
    assert all(example.input in inputs for name in THIRDS for example in prepared.splits[name])


def test_thirds_are_equal_before_items_with_too_few_reviews_go():
    reviews = [Review(f"text {n}", product, 5, 2) for n, product in enumerate("aaaab" + "bbbbb" + "aabbc")]
    parts = thirds(as_items(reviews, 0), {review.text: n for n, review in enumerate(reviews)}, Options())
    assert [{key: set(item) for key, item in part.items()} for part in parts.values()] == [
        {("a", 5): set(reviews[:4])},
        {("b", 5): set(reviews[5:10])},
        {},
    ]


def test_the_order_of_rows_changes_nothing_and_the_seed_does(prepared, tmp_path):
    shuffled = [random.Random(0).sample(rows, len(rows)) for rows in editions()]
    assert prepare(tmp_path / "shuffled", *shuffled) == prepared
    other = prepare(tmp_path / "seed", *editions(), seed=1)
    assert field(other.splits["test"], "product_id") != field(prepared.splits["test"], "product_id")


@pytest.mark.parametrize("seed", range(3))
def test_ratings_are_spread_alike_though_products_differ_widely(seed):
    draw = random.Random(seed)
    products, reviews = [(str(n), english(n)) for n in range(150)], []
    for id, _ in products:
        taste = [draw.random() ** 4 * weight for weight in (1, 1, 1, 2, 6)]
        ratings = draw.choices("12345", taste, k=1 + int(draw.lognormvariate(2.5, 1)))
        reviews += [(id, rating, english((id, n))) for n, rating in enumerate(ratings)]
    kept = keep(products, reviews, Options())
    overall = Counter(review.rating for review in kept.reviews)
    for items in split(as_items(kept.reviews, seed), kept.products, Options(seed=seed)):
        here = Counter(review.rating for item in items.values() for review in item)
        assert all(abs(here[r] / here.total() - overall[r] / overall.total()) < 0.03 for r in overall)


def test_every_set_gets_a_product_even_where_most_share_one_description(tmp_path):
    products, reviews = catalogue(12)
    products[2:] = [(id, english("same")) for id, _ in products[2:]]
    splits = prepare(tmp_path, products, reviews).splits
    assert [len(field(splits[name], "product_id")) for name in SETS] == [10, 1, 1]


def test_the_card_counts_what_the_splits_hold(prepared):
    train = prepared.splits["train"]
    reviews, words = len(texts(train)), {word for text in texts(train) for word in text.split()}
    assert table(prepared, "Reviews and descriptions")["train"][:5] == [reviews, 30, 30, 30, 21]
    fives = len(texts(example for example in train if example.input.fields["rating"] == 5))
    assert table(prepared, "Ratings")["train"][4] == round(100 * fives / reviews, 2)
    assert table(prepared, "Vocabulary")["reviews"] == [len(words), len(words)]
    low = prepared.splits["test-low"]
    assert table(prepared, "Test sets by perplexity")["test-low"][:2] == [
        len(texts(low)),
        len(field(low, "product_id")),
    ]
    test = prepared.splits["test"]
    assert table(prepared, "Scored items")["test"][:3] == [len(test), 6, len(texts(test))]


def test_an_empty_third_is_reported_and_the_rest_is_prepared(tmp_path):
    prepared = prepare(tmp_path, *catalogue(3, reviews=4))
    assert len(prepared.splits["test"]) == 2
    assert [note.split()[0] for note in prepared.notes] == list(THIRDS)


def test_editions_are_one_cluster(prepared):
    clusters = {e.input.fields["product_id"]: TASK.cluster(e.input) for name in SETS for e in prepared.splits[name]}
    assert clusters["0000"] == clusters["0005"]
    assert len(set(clusters.values())) == 25


def test_the_swap_moves_descriptions_and_leaves_ids_and_ratings(prepared):
    inputs = [example.input for example in prepared.splits["test"]]
    for own, swapped in zip(inputs, TASK.swap(inputs, seed=0), strict=True):
        assert swapped.id == own.id
        assert {name for name in own.fields if own.fields[name] != swapped.fields[name]} == {"description", "keywords"}
        assert swapped.text == f"Rating: {own.fields['rating']} of 5. Description: {swapped.fields['description']}"


def test_an_input_can_be_made_from_a_description_and_a_rating():
    fields = TASK.make_input(InputOptions("The <b>2</b> cats &amp; a dog.", 2)).fields
    assert [fields[name] for name in ("description", "keywords", "rating")] == [
        "The 2 cats & a dog.",
        "<num> cats dog",
        2,
    ]
    with pytest.raises(BenchError, match="--rating is 6"):
        build_options(InputOptions, {"description": "A book.", "rating": 6})
    with pytest.raises(BenchError, match="--description has 0 words"):
        TASK.make_input(InputOptions(" "))


@pytest.mark.parametrize("tiny", [False, True])
def test_the_demo_can_be_trained_on_and_scored(tmp_path, tiny):
    splits = TASK.demo(tmp_path, Progress(), tiny=tiny).splits
    assert all(splits[name] for name in ("train", "dev", "test", *(() if tiny else THIRDS)))


@pytest.mark.parametrize(
    ("rows", "settings", "message"),
    [
        (catalogue(2), {}, r"(?s)at least 3 products.*leave 2.*reviews read: 24"),
        (([], []), {}, "The files have no rows"),
        (catalogue(5), {"min_review_words": 31}, r"under 31 words \(--min-review-words\): 60"),
        (catalogue(5, reviews=2), {}, "--min-references 2"),
        (catalogue(5), {"text_column": "body"}, 'no text column named "body"'),
        (catalogue(5), {"max_review_words": 10}, "--max-review-words is 10, but must be at least 25"),
        (catalogue(5), {"max_references": 1001}, "--max-references is 1001, but must be at most 1000"),
        (catalogue(5), {"test_share": 0.95}, "--test-share is 0.95"),
        (catalogue(5), {"min_english": float("nan")}, "--min-english is nan"),
    ],
)
def test_bad_input_is_explained_and_leaves_the_workspace_as_it_was(tmp_path, rows, settings, message):
    workspace = tmp_path / "runs"
    nlgbench.prepare("reviews", workspace=workspace, **files(tmp_path, *catalogue(3)))

    def contents():
        return {path: path.is_file() and path.read_bytes() for path in workspace.rglob("*")}

    before = contents()
    with pytest.raises(BenchError, match=message):
        nlgbench.prepare("reviews", workspace=workspace, **files(tmp_path, *rows), **settings)
    assert contents() == before


def test_what_a_run_asks_of_the_task_imports_nothing_heavy():
    script = """
import sys
from nlgbench_tasks.reviews.plugin import review_input, tasks
(task,) = tasks()
task.normalise("A text.")
task.swap([review_input(id, id, id, 5) for id in "ab"], 0)
print(*{"duckdb", "nltk", "kenlm", "pycocoevalcap", "sklearn", "numpy", "tokenizers"} & set(sys.modules), end="")
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout == b""
