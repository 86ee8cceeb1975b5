import subprocess
import sys
from random import Random

import pytest
import sacrebleu

from nlgbench import Example, Input, Progress, Task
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
    nearest.train([Example(item(k, r), (f"{k} {r}",)) for k, r in known], tmp_path, Reviews(), 1)
    assert (
        nearest.generate([item("never seen"), item(keywords, rating)], tmp_path, Reviews(), Progress())[1] == expected
    )


class Own(Task):
    """A plugin's task, which says no more than it must."""

    name = "own"


def plain(text, *references):
    return Example(Input(text, text, {}), references)


@pytest.mark.parametrize(
    ("known", "wanted"),
    [
        (["the red fox", "the (grey) Wolf.", "the old owl"], "A grey wolf"),
        (["今天天气很好我们去公园", "这本书的故事非常有趣", "火车站离这里不太远"], "那本书很有趣"),
    ],
)
def test_nearest_searches_any_task_s_inputs_by_their_words(known, wanted, tmp_path):
    nearest.train([plain(text, str(number)) for number, text in enumerate(known)], tmp_path, Own(), 1)
    assert nearest.generate([plain(wanted).input], tmp_path, Own(), Progress()) == ["1"]


def test_constant_finds_the_best_text_among_many_in_a_script_with_no_spaces(tmp_path):
    draw = Random(0)
    noise = ["".join(chr(draw.randrange(0x4E00, 0x9000)) for _ in range(14)) for _ in range(300)]
    train_set = [plain(text, text) for text in [*noise, "这本书的故事非常有趣值得一读"]]
    dev_set = [plain(text, f"{text[:3]}的故事非常有趣值得一读") for text in noise[:10]]
    constant.train(train_set, dev_set, tmp_path, Own(), 1, Progress())
    assert constant.generate([plain("x").input], tmp_path) == ["这本书的故事非常有趣值得一读"]


def test_copy_gives_a_review_s_description_and_any_other_input_whole():
    assert copy.generate([item("mint chip")], Reviews()) == ["Mint Chip"]
    assert copy.generate([item("mint chip")], Own()) == ["mint chip"]


def test_controls_serve_any_task_are_unranked_and_load_no_torch():
    declared = [control.system() for control in (constant, copy, nearest, random)]
    assert {(system.role, system.tasks) for system in declared} == {("control", None)}
    code = "import sys; from nlgbench_plugins.controls import constant, copy, nearest, random; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"torch", "sklearn", "numba"} & set(loaded)
