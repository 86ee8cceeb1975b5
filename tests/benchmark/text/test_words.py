import random
import sys
from itertools import pairwise

from nlgbench.text.tokenising import tokenise
from nlgbench.text.words import split


def test_splitting_keeps_every_word_apart_as_its_table_grows():
    texts = [
        f"{n}-and-a-long-ending {n} \0{n} {n}\0 \ud800 a-long-beginning-{n}-and-a-long-ending" for n in range(5000)
    ]
    assert split([*texts, "", "  a  "]).strings() == [*texts, "", "a"]


def test_equal_words_and_no_others_get_one_id_at_every_length():
    draw = random.Random(0)
    for size in [1, 2, 3, 5000]:
        words = ["".join(draw.choices("ab\0", [9, 1, 1], k=draw.randint(1, 20))) for _ in range(size)]
        texts = split(words)
        assert texts.strings() == words
        assert texts.vocabulary == list(dict.fromkeys(words))


def test_lines_are_kept_where_asked_for():
    texts = split(["a b\n\nc", "", "\nd\ne f"], lines=True)
    assert texts.strings() == ["a b c", "", "d e f"]
    lines = [[texts.vocabulary[t] for t in texts.tokens[start:stop] if t >= 0] for start, stop in pairwise(texts.lines)]
    assert lines == [["a", "b"], ["c"], [], ["d"], ["e", "f"]]


def test_every_kind_of_white_space_parts_tokens():
    spaces = [chr(point) for point in range(sys.maxunicode + 1) if chr(point).isspace()]
    assert set(tokenise([f"a{space}b" for space in spaces], "none")) == {"a b"}


def test_no_texts_have_no_tokens():
    assert tokenise([]) == []
