import csv
import gzip
import json
import math
from collections import Counter
from itertools import islice
from random import Random

import kenlm
import numpy as np
import pytest

from nlgbench import BenchError
from nlgbench_tasks.reviews.kneser_ney import Model, estimate, fit, log_probabilities


def read_arpa(path):
    lines = (line.split("\t") for line in path.read_text().splitlines() if "\t" in line)
    return {words: [float(number) for number in (probability, *backoff)] for probability, words, *backoff in lines}


def random_sentences(seed, count, words=40, longest=9):
    random = Random(seed)
    weights = [1 / rank for rank in range(1, words + 1)]
    return [
        " ".join(map(str, random.choices(range(words), weights, k=random.randint(0, longest)))) for _ in range(count)
    ]


def textbook(sentences, discounts):
    """Chen and Goodman's recursion over dictionaries: a function from an n-gram to its last word's probability."""
    order = len(discounts)
    padded = [("<s>", *sentence.split(), "</s>") for sentence in sentences]
    seen = Counter(s[i : i + n] for s in padded for n in range(1, order + 1) for i in range(len(s) - n + 1))
    before = Counter(gram[1:] for gram in seen)
    counts = {gram: seen[gram] if len(gram) == order or gram[0] == "<s>" else before[gram] for gram in seen}
    del counts[("<s>",)]

    def probability(gram):
        if not gram:
            return 1 / (sum(len(other) == 1 for other in counts) + 1)
        siblings = [count for other, count in counts.items() if other[:-1] == gram[:-1]]
        if not siblings:
            return probability(gram[1:])
        discount = [0, *discounts[len(gram) - 1].amounts]
        count = counts.get(gram, 0)
        freed = sum(discount[min(sibling, 3)] for sibling in siblings)
        return (count - discount[min(count, 3)] + freed * probability(gram[1:])) / sum(siblings)

    return probability


def test_the_tiny_model_equals_lmplz_line_by_line(reference, tmp_path):
    golden = reference / "golden/kenlm"
    discounts = estimate((golden / "tiny.txt").read_text().splitlines(), tmp_path / "ours.arpa", order=3)
    ours, theirs = read_arpa(tmp_path / "ours.arpa"), read_arpa(golden / "tiny.arpa")
    assert ours.keys() == theirs.keys()
    for words, weights in theirs.items():
        assert ours[words] == pytest.approx(weights, abs=1e-6), words
    assert [d.fallback for d in discounts] == [False, False, True]


def test_real_reviews_score_as_under_lmplz(reference):
    with gzip.open(reference / "data/reviews/ice-cream/reviews.jsonl.gz", "rt", encoding="utf-8") as file:
        texts = [json.loads(line)["text"].lower() for line in islice(file, 20_200)]
    model, discounts = fit(texts[:20_000])
    assert [d.ngrams for d in discounts] == [29_289, 221_658, 497_972, 678_476, 753_027]
    assert discounts[0].amounts == pytest.approx((0.706703, 0.949998, 1.45051), abs=1e-5)
    assert discounts[4].amounts == pytest.approx((0.94982, 1.32205, 1.34919), abs=1e-5)
    with (reference / "golden/kenlm/ice-cream.tsv").open() as file:
        golden = list(csv.DictReader(file, delimiter="\t"))
    for row, score in zip(golden, log_probabilities(model, texts[20_000:]), strict=True):
        assert score == pytest.approx(float(row["log10_probability"]), abs=1e-5 * int(row["tokens"]))


@pytest.mark.parametrize(("seed", "count", "order"), [(0, 1, 5), (1, 6, 2), (2, 60, 3), (3, 120, 5)])
def test_scores_equal_the_textbook_recursion(seed, count, order):
    sentences = random_sentences(seed, count)
    model, discounts = fit(sentences, order)
    probability = textbook(sentences, discounts)
    queries = [*sentences[:3], *random_sentences(seed + 10, 6, words=60), ""]
    for query, score in zip(queries, log_probabilities(model, queries), strict=True):
        words = ("<s>", *query.split(), "</s>")
        grams = [words[max(0, end - order) : end] for end in range(2, len(words) + 1)]
        assert score == pytest.approx(sum(math.log10(probability(gram)) for gram in grams), abs=1e-4)


def test_discounts_follow_from_the_counts_of_counts():
    # The bigrams of four words seen once, two seen twice, and one each three and four times: n = 8, 4, 2, 2.
    sentences = [*"abcd", *"ef" * 2, *"g" * 3, *"h" * 4]
    _, (unigrams, bigrams) = fit(sentences, order=2)
    assert (bigrams.amounts, bigrams.fallback) == ((0.5, 1.25, 1.0), False)
    assert (unigrams.amounts, unigrams.fallback) == ((0.5, 1.0, 1.5), True)


def test_a_stored_model_scores_as_kenlm_does_on_the_whole_arpa_file(tmp_path):
    sentences, queries = random_sentences(0, 9000, words=300, longest=14), random_sentences(1, 200, words=400)
    estimate(sentences, tmp_path / "whole.arpa")
    whole = kenlm.Model(str(tmp_path / "whole.arpa"))
    fit(sentences)[0].save(tmp_path / "model")
    scores = log_probabilities(Model.load(tmp_path / "model"), queries)
    assert scores.tolist() == [whole.score(query) for query in queries]


@pytest.mark.parametrize("word", ["<s>", "</s>", "<unk>", "<UNK>", "a\0b", "\\end\\", "é", "\ud83d"])
def test_any_token_is_a_word_like_another(word):
    sentences = ["a X b", "X X", "b a \\<s> X", "a"]
    queries = ["a X b", "X", "c X \\<s> a"]
    for training in (sentences, sentences[3:]):
        odd = fit([s.replace("X", word) for s in training])[0]
        scores = log_probabilities(odd, [query.replace("X", word) for query in queries])
        np.testing.assert_array_equal(scores, log_probabilities(fit(training)[0], queries))


def test_scoring_prints_nothing(capfd):
    log_probabilities(fit(["a b"])[0], ["a c"])
    assert capfd.readouterr() == ("", "")


def test_no_queries_have_no_scores():
    assert log_probabilities(fit(["a b"])[0], []).shape == (0,)


def test_an_empty_corpus_is_refused():
    with pytest.raises(BenchError, match="at least one"):
        fit([])
