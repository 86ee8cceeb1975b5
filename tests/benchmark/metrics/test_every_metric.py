"""What all the built-in metrics promise."""

import math
import random
import subprocess
import sys

import numpy as np
import pytest

from nlgbench import CountMetric, Inapplicable
from nlgbench.metrics import segments, ter
from nlgbench.metrics.plugin import metrics
from nlgbench.metrics.token_metric import TokenMetric
from nlgbench.text.ptb import ptb

OVERLAP = ["bleu", "bleu1", "nist", "nist4", "nist1", "meteor", "rouge_l", "cider", "chrf", "chrfpp"]
OVERLAP += ["rouge1", "rouge2", "rouge_lsum", "rouge_lsum_stem"]
ON_OUTPUTS = [kind for kind in metrics() if issubclass(kind, TokenMetric)]
REFERENCES = [["The cat sat on the mat.", "A cat lay there."], ["Dogs bark at night!"], ["It's café 日本", "b", "c d"]]
SYSTEMS = [["the cat sat on a mat", "", "café"], ["A dog", "Dogs barked at night", "it is 日本"], ["", "", ""]]


@pytest.mark.parametrize("kind", ON_OUTPUTS)
def test_a_metric_says_what_it_is_and_keeps_within_its_bounds(score, kind):
    assert kind.description.endswith(".")
    low, high = kind.bounds
    for outputs in [*SYSTEMS[:2], [own[0] for own in REFERENCES]]:
        assert low <= score(kind.name, outputs, REFERENCES) <= (high or math.inf) + 1e-9


@pytest.mark.parametrize("kind", [kind for kind in ON_OUTPUTS if issubclass(kind, CountMetric)])
def test_the_mean_of_two_samples_counts_is_scored_with_no_test_set(build, kind):
    outputs = [[own[0] for own in REFERENCES], ["the cat sat on the rug", "dogs bark at noon", "it's b c"]]
    metric = build(kind.name, REFERENCES)
    totals = np.sum(metric.counts_of_all(outputs), axis=(0, 1))
    assert object.__new__(kind).score(totals / 2) == pytest.approx(metric.score(totals))


@pytest.mark.parametrize("name", [*OVERLAP, "ter"])
def test_a_systems_counts_do_not_depend_on_the_other_systems(build, name):
    metric = build(name, REFERENCES)
    for outputs, counts in zip(SYSTEMS, metric.counts_of_all(SYSTEMS), strict=True):
        assert np.array_equal(counts, metric.counts(outputs))


@pytest.mark.parametrize("name", ["bleu", "nist", "cider", "rouge2", "rouge_lsum", "ter"])
def test_counts_do_not_depend_on_the_number_of_cores(build, monkeypatch, name):
    alone = build(name, REFERENCES).counts_of_all(SYSTEMS)
    monkeypatch.setattr(segments, "_TOKENS_FOR_A_THREAD", 1)
    monkeypatch.setattr(ter, "_PAIRS_FOR_A_PROCESS", 1)
    monkeypatch.setattr("numba.config.NUMBA_NUM_THREADS", 2)
    assert np.array_equal(build(name, REFERENCES).counts_of_all(SYSTEMS), alone)


@pytest.mark.parametrize("name", [*OVERLAP, "ter", "length"])
def test_all_resamples_are_scored_at_once(build, name):
    metric = build(name, REFERENCES)
    totals = np.array([[1, 1, 1], [3, 0, 0], [0, 2, 1], [0, 3, 0]]) @ np.array(metric.counts_of_all(SYSTEMS))
    assert metric.score(totals) == pytest.approx(np.array([[metric.score(row) for row in rows] for rows in totals]))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", OVERLAP)
@pytest.mark.parametrize("references", [REFERENCES, [[""], ["..."], [" "]]], ids=["references", "empty references"])
def test_empty_outputs_score_zero(score, name, references):
    assert score(name, ["", " ", ""], references) == 0


@pytest.mark.parametrize("name", OVERLAP)
def test_an_item_with_no_reference_is_refused(build, name):
    with pytest.raises(Inapplicable, match="reference"):
        build(name, [["a"], []])


@pytest.mark.parametrize("name", ["bleu", "bleu1", "nist", "meteor", "rouge_l", "cider", "rouge2", "ter"])
def test_final_tokens_are_neither_cut_nor_dropped_nor_lowered(score, name):
    def scored(a, b, c, d):
        return score(name, [f"{a} {b} zebra {c} oak {d}", "elm"], [[f"{a} {b} zebra {c} num oak x"], ["ash"]], True)

    assert scored("<num>", "!", "3-4.", "X") == pytest.approx(scored("qqa", "qqb", "qqc", "qqd"))


@pytest.mark.parametrize("name", ["bleu", "meteor", "rouge_l", "rouge_lsum", "chrf"])
def test_a_text_of_thousands_of_words_matches_itself_fully(score, name):
    text = " ".join(f"w{number}" for number in random.Random(0).choices(range(3000), k=6000))
    assert score(name, [text], [[text]]) == pytest.approx(100)


def test_an_output_that_loops_for_50000_words_is_scored(score):
    # Three words match, in one chunk.
    expected = 100 * (1 - 0.6 * (1 / 3) ** 0.2) / (0.15 * 50_001 / 3 + 0.85)
    assert score("meteor", ["zebra piano oak " * 16_667], [["zebra piano oak"]]) == pytest.approx(expected)


def test_long_words_with_vowel_signs_stay_whole():
    words = ["ซึ่งเพื่อน" * 500, "हिन्दी" * 500]
    assert ptb([f"{word}!" for word in words]).strings() == words


def test_length_vocabulary_and_distinct_ngrams(score):
    outputs = ["The cat, the cat.", "", "the dog"]  # the cat , the cat . | | the dog
    found = {name: score(name, outputs, REFERENCES) for name in ["length", "vocabulary", "distinct1", "distinct2"]}
    assert found == pytest.approx({"length": 8 / 3, "vocabulary": 5, "distinct1": 500 / 8, "distinct2": 500 / 6})
    assert score("length", ["i read <num> ."], [["a"]], tokenised=True) == 4
    assert math.isnan(score("distinct2", ["a", "b", ""], REFERENCES))


def test_a_signature_names_the_variant_tokeniser_and_case(build):
    assert build("nist4", REFERENCES).signature == "order:4|tok:13a|case:lower"
    assert build("cider", REFERENCES, tokenised=True).signature == "variant:D|order:4|sigma:6|tok:none|case:kept"
    assert build("length", REFERENCES).signature == "tok:13a|case:lower"
    assert build("chrf", REFERENCES, tokeniser="zh").signature == "order:6|words:0|beta:2|tok:characters|case:kept"
    assert build("bleu", REFERENCES, case="keep", tokeniser="intl").signature == "order:4|smooth:exp|tok:intl|case:kept"
    assert build("rouge2_stem", REFERENCES).signature == "variant:rouge-score|order:2|stem:porter|tok:rouge|case:lower"
    assert build("meteor", REFERENCES, case="keep").signature.endswith("|tok:ptb|case:lower")


@pytest.mark.parametrize("references", [[["a b c"]], [["a b", "c"], ["c", "a b"]]], ids=["one item", "equal items"])
def test_cider_is_undefined_where_no_word_is_rarer_than_another(build, score, references):
    assert math.isnan(score("cider", ["a b c"] * len(references), references))
    assert "undefined" in build("cider", references).note


def test_ter_counts_a_moved_phrase_as_one_edit_and_an_empty_output_as_all(score):
    assert score("ter", ["c d a b e", ""], [["a b c d e"], ["x y z"]]) == pytest.approx(100 * (1 + 3) / (5 + 3))


def test_self_bleu_needs_two_outputs(score):
    assert math.isnan(score("self_bleu", ["a b"], [["a"]]))
    assert score("self_bleu", ["", ""], [["a"], ["b"]]) == 0
    assert score("self_bleu", ["a b c d", "a b c d"], [["a"], ["b"]]) == pytest.approx(100)


@pytest.mark.parametrize("name", ["bleu", "nist", "meteor", "rouge_l", "cider", "rouge2", "chrfpp", "ter"])
def test_any_white_space_parts_words(score, name):
    outputs, references = (
        ["we ate 1 1/2 pies\tat\xa0home", "a  dog\r\nran"],
        [["we ate 1\t1/2 pies at home"], ["a dog"]],
    )
    plain = [" ".join(text.split()) for text in outputs], [[" ".join(own[0].split())] for own in references]
    assert score(name, outputs, references) == score(name, *plain)


def test_stored_counts_become_scores_without_numba_or_tables():
    script = """
import sys, numpy
from nlgbench import TestSet
from nlgbench.metrics.plugin import metrics
sizes = dict(bleu=9, nist=13, meteor=6, rouge_l=2, cider=2, chrf=18, length=2, ter=2, rouge1_stem=2)
for metric in (kind(TestSet([None], [["a"]])) for kind in metrics() if kind.name in sizes):
    assert metric.signature and metric.score(numpy.ones(sizes[metric.name])) > 0
print(sorted({"numba", "Stemmer", "sacrebleu", "nltk", "safetensors", "pycocoevalcap"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"
