import pytest

from nlgbench import Progress
from nlgbench_tasks.reviews.demo import catalogue
from nlgbench_tasks.reviews.plugin import Reviews


@pytest.mark.parametrize("tiny", [False, True])
def test_the_catalogue_is_repeatable_and_repeats_no_text(tiny):
    reviews, products = catalogue(tiny)
    assert (reviews, products) == catalogue(tiny)
    assert len({row["text"] for row in reviews}) == len(reviews)
    assert len({row["description"] for row in products}) == len(products)


def test_the_demo_passes_the_filters_and_every_test_set_has_enough_products_for_marks(tmp_path):
    task = Reviews()
    splits = task.demo(tmp_path, Progress()).splits
    kept = sum(len(example.references) for name in ("train", "dev-all", "test") for example in splits[name])
    assert kept == len(catalogue()[0])
    for name in ("dev", "test", "test-low", "test-medium", "test-high"):
        assert len({task.cluster(example.input) for example in splits[name]}) >= (10 if name == "dev" else 15), name
