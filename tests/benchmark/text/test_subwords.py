import random

import pytest

from nlgbench.text.subwords import Subwords
from nlgbench.text.tokens import token_counts


def prose(seed, count=300):
    draw = random.Random(seed)
    words = ["".join(draw.choices("abcdé", k=draw.randint(1, 7))) for _ in range(400)] + ["<num>"] * 20
    return [" ".join(draw.choices(words, k=12)) for _ in range(count)]


@pytest.fixture(scope="module")
def subwords():
    return Subwords.learn(token_counts(prose(0)), merges=100)


def test_the_commonest_pair_is_merged_first():
    # Pairs: a+b 7 times, then space+ab 5 times, and every other at most twice.
    learnt = Subwords.learn({"ab": 3, "abc": 1, "abd": 1, "cab": 1, "dab": 1}, merges=2)
    pieces = [[learnt.decode([[id]])[0] for id in ids] for ids in learnt.encode(["abc", "cab"])]
    assert pieces == [["ab", "c"], ["", "c", "ab"]]


def test_the_vocabulary_is_the_bytes_the_merges_and_the_whole_tokens(subwords):
    assert len(subwords) == 256 + 100 + 1


def test_any_tokens_decode_to_themselves(subwords):
    texts = [*prose(1), "", "<s> </s> <EOS> <unk> <pad> x<num> <num>s", "日本語 😀 Ġ ▁ @@ </w> \0"]
    assert subwords.decode(subwords.encode(texts)) == texts


def test_whole_tokens_are_one_piece_even_where_training_lacked_them():
    learnt = Subwords.learn({"a": 1, "b": 1}, merges=0, whole=("<num>", "x-name"))
    assert [len(ids) for ids in learnt.encode(["<num>", "x-name", "<s>"])] == [1, 1, 4]


def test_the_order_of_the_texts_does_not_change_what_is_learnt(subwords, tmp_path):
    subwords.save(tmp_path / "a.json")
    Subwords.learn(token_counts(prose(0)[::-1]), merges=100).save(tmp_path / "b.json")
    assert (tmp_path / "a.json").read_bytes() == (tmp_path / "b.json").read_bytes()


def test_a_saved_segmentation_gives_the_same_ids(subwords, tmp_path):
    subwords.save(tmp_path / "subwords.json")
    assert Subwords.load(tmp_path / "subwords.json").encode(prose(1)) == subwords.encode(prose(1))


def test_only_a_tokens_first_piece_starts_it():
    subwords = Subwords.learn({"ab": 2}, 2)
    (ids,) = subwords.encode(["ab abc é"])
    assert [subwords.starts_token(id) for id in ids] == [True, True, False, True, False, False]
