import math
import subprocess
import sys
from random import Random

import kenlm
import numpy as np
import pytest
from scipy import stats
from sklearn.feature_extraction.text import TfidfVectorizer
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from nlgbench import Inapplicable, Input, TestSet
from nlgbench.api.board import Entrant
from nlgbench.formats import render
from nlgbench.statistics import Measured, compare
from nlgbench_tasks.reviews.kneser_ney import estimate
from nlgbench_tasks.reviews.metrics.copying import Copied, Repeated, Repetition
from nlgbench_tasks.reviews.metrics.perplexity import Perplexity
from nlgbench_tasks.reviews.metrics.sentiment import Sentiment, SentimentCorrelation
from nlgbench_tasks.reviews.metrics.specificity import Specificity
from nlgbench_tasks.reviews.metrics.training import perplexities, record_training
from nlgbench_tasks.reviews.normalising import normalise

TRAINING = ["a good book .", "a good read .", "i read it <num> times .", "not a good book ."]
WORDS = [first + second for first in "bcdfgh" for second in "abcdefghij"]


def items(files=None, **fields):
    inputs = [
        Input(str(number), "", dict(zip(fields, values, strict=True)))
        for number, values in enumerate(zip(*fields.values(), strict=True))
    ]
    return TestSet(inputs, [["a"]] * len(inputs), tokenised=True, files=files)


def reviews(descriptions):
    return items(product_id=descriptions, description=descriptions, keywords=descriptions)


def texts(*inputs):
    return TestSet([Input(text, text, {"keywords": "a field of the user's"}) for text in inputs], [["a"]] * len(inputs))


def score(metric, outputs):
    return float(metric.score(metric.counts(outputs).sum(axis=0)))


def random_text(random, length):
    return " ".join(random.choices(WORDS, [1 / n for n in range(1, 61)], k=length))


def test_perplexity_is_kenlms_over_all_tokens_and_ends(tmp_path):
    record_training(TRAINING, tmp_path)
    estimate(TRAINING, tmp_path / "whole.arpa")
    model = kenlm.Model(str(tmp_path / "whole.arpa"))
    outputs = ["a good book .", "i hate it", ""]
    metric = Perplexity(items(tmp_path, rating=[1, 2, 3]))
    assert score(metric, outputs) == pytest.approx(10 ** (-sum(map(model.score, outputs)) / (5 + 4 + 1)))
    assert perplexities(outputs, tmp_path) == pytest.approx([model.perplexity(output) for output in outputs])
    together = metric.counts_of_all([outputs, outputs[::-1]])
    np.testing.assert_array_equal(together, [metric.counts(outputs), metric.counts(outputs[::-1])])


def test_perplexity_follows_a_model_that_is_written_again(tmp_path):
    for training in (TRAINING, TRAINING[:2]):
        record_training(training, tmp_path)
        found = score(Perplexity(items(tmp_path, rating=[1])), ["a good book ."])
        assert found == pytest.approx(perplexities(["a good book ."], tmp_path)[0])


def test_the_card_says_where_discounts_fell_back(tmp_path):
    table = record_training(TRAINING, tmp_path)
    assert table.rows[-1] == [5, 10, "0.5000", "1.0000", "1.5000", "fallback"]
    assert "fallback" in table.note


def test_repeated_counts_whole_training_reviews_only(tmp_path):
    record_training(TRAINING, tmp_path)
    outputs = ["a good book .", "a good book", "", "not a good book ."]
    assert score(Repeated(items(tmp_path, rating=[1] * 4)), outputs) == 50


@pytest.mark.parametrize(
    ("output", "copied", "words"),
    [
        ("it 's a tale of <num> cities .", 7, 7),
        ("wow , a tale , of <num> cities indeed", 5, 7),
        ("a tale of love", 0, 4),
        ("told in verse today", 0, 4),
        ("", 0, 0),
    ],
)
def test_copied_counts_words_inside_the_descriptions_4_grams(output, copied, words):
    metric = Copied(reviews(["It’s a Tale of 2 Cities, told in verse."]))
    assert metric.counts([output]).tolist() == [[copied, words]]


@pytest.mark.parametrize(
    "text",
    [
        "i didn't really, truly like it.",
        "it wasn't good, and i can't recommend it!!",
        "it's fine but they're awful :(",
        "not bad, at all, nice :-)",
        "",
    ],
)
def test_sentiment_of_tokens_is_vaders_of_the_text_as_typed(text):
    expected = SentimentIntensityAnalyzer().polarity_scores(text)["compound"]
    assert score(Sentiment(items(rating=[1])), [normalise(text)]) == expected


def test_sentiment_correlation_is_spearmans():
    metric = SentimentCorrelation(items(rating=[1, 2, 4, 5]))
    # The ranks are 1, 3, 2, 4: rho = 1 - 6 * 2 / (4 * 15).
    assert metric.value(["awful", "okay", "a book", "wonderful"]) == pytest.approx(0.8)
    assert math.isnan(metric.value(["good"] * 4))


def test_specificity_counts_wins_and_half_of_the_ties():
    metric = Specificity(reviews(["mint chip", "mint chip", "dark fudge", "lemon"]))
    counts = metric.counts(["mint !", "fudge", "nice", "lemon and mint"])
    assert counts[:, :2].tolist() == [[2, 2], [0.5, 2], [1.5, 3], [3, 3]]
    assert metric.score(counts).tolist() == [100, 25, 50, 100]
    # Against the four items 1.5, 1.5, 2 and 2 contests are won, where the rate over all is 0.7.
    assert counts[:, 2] == pytest.approx([1.5 - 1.4, 1.5 - 1.4, 2 - 2.1, 2 - 2.1])


def test_specificity_equals_comparing_every_pair():
    random = Random(0)
    descriptions = [random_text(random, 12) for _ in range(30)]
    own = [*range(30), *random.choices(range(30), k=40)]
    outputs = [random_text(random, random.randint(0, 20)) for _ in own]
    vectoriser = TfidfVectorizer().fit(descriptions)
    cosines = (vectoriser.transform(outputs) @ vectoriser.transform(descriptions).T).toarray().round(10)
    results = [(1 + np.sign(cosines[i, p] - cosines[i, q])) / 2 for i, p in enumerate(own) for q in own if q != p]
    metric = Specificity(reviews([descriptions[p] for p in own]))
    assert score(metric, outputs) == pytest.approx(100 * np.mean(results))


def test_a_fixed_text_scores_chance_even_where_it_suits_the_products_with_most_items():
    keywords = ["good book"] * 5 + ["good tea"] * 2 + ["lamp", "rug"]
    assert score(Specificity(reviews(keywords)), ["a good book"] * 9) == 50


def test_a_fixed_text_has_no_doubt_about_its_specificity():
    random = Random(0)
    keywords = [text for _ in range(25) for text in [random_text(random, 15)] * random.randint(1, 4)]
    metric = Specificity(reviews(keywords))
    row = Measured(Entrant("constant"), {"specificity": [metric.counts([random_text(random, 15)] * len(keywords))]})
    board = compare([metric], [row], keywords, primary="specificity")
    cell = board.systems["constant"]["specificity"]
    assert (cell.low, cell.score, cell.high, cell.p_chance) == (50, 50, 50, 1)
    assert "±" not in render([board], "markdown")


def test_specificitys_interval_is_the_jackknifes_with_each_product_left_out_as_owner_and_rival():
    random = Random(1)
    keywords = [random_text(random, 12) for _ in range(150)]
    outputs = [f"{random_text(random, 12)} {text[:2]}" for text in keywords]
    vectoriser = TfidfVectorizer().fit(keywords)
    cosines = (vectoriser.transform(outputs) @ vectoriser.transform(keywords).T).toarray().round(10)
    won = np.sign(cosines.diagonal()[:, None] - cosines) / 2
    without = 100 * (won.sum() - won.sum(axis=0) - won.sum(axis=1)) / (149 * 148)
    metric = Specificity(reviews(keywords))
    row = Measured(Entrant("a"), {"specificity": [metric.counts(outputs)]})
    cell = compare([metric], [row], keywords, primary="specificity", resamples=10_000).systems["a"]["specificity"]
    assert cell.margin == pytest.approx(stats.t.ppf(0.975, 149) * (149 * without.var()) ** 0.5, rel=0.03)


@pytest.mark.parametrize(
    ("inputs", "outputs"),
    [
        (["name[Zizzi], eatType[pub]", "name[Cotto], eatType[pub]"], ["Try ZIZZI!", "It's “Cotto”."]),
        (["Nie_Haisheng | born | 1964", "Nie_Haisheng | born | 1972"], ["Born in 1964.", "Born (1972)."]),
        (["今天下雨", "明天刮风"], ["雨很大。", "风很大。"]),
        (["किताब", "कुतुब"], ["यह किताब है।", "यह कुतुब है।"]),
    ],
)
def test_specificity_reads_any_tasks_inputs_in_cased_untokenised_text(inputs, outputs):
    metric = Specificity(texts(*inputs))
    assert (score(metric, outputs), score(metric, outputs[::-1])) == (100, 0)


def test_copied_reads_any_tasks_inputs_in_cased_untokenised_text():
    metric = Copied(texts("The Mill opened in 1964, by the river.", "The Mill opened in 1964."))
    assert metric.counts(["Yes: THE MILL, opened in 1964!", "Mill opened in 1972"]).tolist() == [[5, 6], [0, 4]]


@pytest.mark.parametrize(
    ("output", "repeats", "words"),
    [
        ("mint mint mint", 2, 3),
        ("Mint, mint! " * 25, 49, 50),
        ("i love this one . i love this one so . i love it", 1, 12),
        ("so good " * 10, 15, 20),
        ("the best of the best", 0, 5),
        ("", 0, 0),
    ],
)
def test_repetition_counts_doubled_words_and_the_ends_of_runs_that_come_again(output, repeats, words):
    assert Repetition(texts("")).counts([output]).tolist() == [[repeats, words]]


@pytest.mark.parametrize("metric", [Perplexity, Repeated, Copied, Specificity, SentimentCorrelation])
def test_a_metric_without_its_fields_or_files_does_not_apply(metric, tmp_path):
    for files in (None, tmp_path):
        with pytest.raises(Inapplicable, match=metric.name):
            metric(items(files, other=[1, 2]))


def test_specificity_does_not_apply_to_one_product():
    with pytest.raises(Inapplicable, match="two inputs"):
        Specificity(reviews(["mint", "mint"]))


def test_listing_the_metrics_loads_no_slow_library():
    code = "import sys, nlgbench_tasks.reviews.metrics.plugin; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"kenlm", "numba", "scipy", "sklearn", "vaderSentiment"} & set(loaded)
