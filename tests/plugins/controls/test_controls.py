import subprocess
import sys
from random import Random

import pytest
import sacrebleu

from nlgbench import Example, Input, Progress
from nlgbench_plugins.controls import constant, copy, nearest, random
from nlgbench_tasks.reviews.plugin import Reviews


def item(keywords, rating=5):
    return Input(
        f"{keywords}/{rating}", keywords, {"description": keywords.title(), "keywords": keywords, "rating": rating}
    )


def examples(seed, count):
    draw = Random(seed)
    words, weights = list("abcdefghij"), [1 / n for n in range(1, 11)]
    texts = [
        tuple(" ".join(draw.choices(words, weights, k=draw.randint(8, 16))) for _ in range(4)) for _ in range(count)
    ]
    return [Example(item(f"{seed} {number}"), references) for number, references in enumerate(texts)]


def test_constant_is_the_training_review_with_the_best_sacrebleu_on_dev(tmp_path):
    train_set, dev_set = examples(0, 75), examples(1, 12)
    scorer = sacrebleu.BLEU(tokenize="none", references=list(zip(*(e.references for e in dev_set), strict=True)))
    candidates = [text for example in train_set for text in example.references]
    best = max(candidates, key=lambda text: scorer.corpus_score([text] * len(dev_set), None).score)
    constant.train(train_set, dev_set, tmp_path, Reviews(), 1, Progress())
    assert constant.generate([item("x"), item("y", 1)], tmp_path) == [best, best]


def test_constant_is_chosen_on_train_where_there_is_no_dev(tmp_path):
    train_set = [Example(item(name), ("so good , buy it", f"{name} is not for me")) for name in "abc"]
    constant.train(train_set, [], tmp_path, Reviews(), 1, Progress())
    assert constant.generate([item("x")], tmp_path) == ["so good , buy it"]


def test_random_draws_a_training_review_by_seed_and_id_alone(tmp_path):
    train_set, inputs = examples(0, 50), [example.input for example in examples(1, 30)]
    random.train(train_set, tmp_path, 1)
    outputs = random.generate(inputs, tmp_path, 1)
    assert set(outputs) <= {text for example in train_set for text in example.references}
    assert len(set(outputs)) > 20
    assert random.generate([Input(input.id, "", {}) for input in inputs[::-1]], tmp_path, 1) == outputs[::-1]
    assert random.generate(inputs, tmp_path, 2) != outputs


@pytest.mark.parametrize(
    ("keywords", "rating", "expected"),
    [
        ("mint cream", 5, "mint cream 5"),
        ("dark cream cone", 5, "dark fudge cream 5"),
        ("fresh mint", 3, "mint cream 3"),
        ("fresh mint", 2, "mint cream 1"),
        ("fresh mint", 4, "mint cream 5"),
        ("lemon", 1, "lemon cream 4"),
    ],
)
def test_nearest_takes_the_most_similar_product_at_the_nearest_rating(keywords, rating, expected, tmp_path):
    known = [("mint cream", 1), ("mint cream", 3), ("mint cream", 5), ("dark fudge cream", 5), ("lemon cream", 4)]
    nearest.train([Example(item(k, r), (f"{k} {r}",)) for k, r in known], tmp_path, 1)
    assert nearest.generate([item("never seen"), item(keywords, rating)], tmp_path, Progress())[1] == expected


def test_copy_gives_the_description():
    assert copy.generate([item("mint chip")]) == ["Mint Chip"]


def test_controls_are_unranked_and_load_no_torch():
    assert {control.system().role for control in (constant, copy, nearest, random)} == {"control"}
    code = "import sys; from nlgbench_plugins.controls import constant, copy, nearest, random; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"torch", "sklearn", "numba"} & set(loaded)
