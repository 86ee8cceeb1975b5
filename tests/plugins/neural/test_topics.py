from random import Random

import numpy as np
import pytest
from sklearn.decomposition import LatentDirichletAllocation
from sklearn.feature_extraction.text import CountVectorizer

from nlgbench import BenchError, Progress
from nlgbench_plugins.neural.topics import Topics, largest, search

TEXTS = [" ".join(Random(seed).choices(["abc", "def", "ghi"][seed % 3], k=8)) for seed in range(12)]


def test_saved_topics_are_scikit_learns_scaled_from_0_to_1(tmp_path):
    Topics.learn(TEXTS, 4, 7).save(tmp_path / "topics")
    counts = CountVectorizer(analyzer=str.split).fit_transform(TEXTS)
    lda = LatentDirichletAllocation(4, doc_topic_prior=0.5, topic_word_prior=0.1, max_iter=20, random_state=7)
    mixtures = lda.fit(counts).transform(counts)
    expected = [(row - row.min()) / (row.max() - row.min()) for row in mixtures]
    np.testing.assert_allclose(Topics.load(tmp_path / "topics").of(TEXTS), expected, atol=1e-12)


def test_the_rarest_and_the_commonest_words_of_a_large_catalogue_are_left_out(monkeypatch):
    monkeypatch.setattr(LatentDirichletAllocation, "fit", lambda lda, counts: lda)
    texts = [f"game only{number}" + " zombie" * (number < 50) for number in range(2000)]
    assert Topics.learn(texts, 2, 0).words == ["zombie"]


def test_a_text_with_no_known_word_has_no_topic():
    assert Topics.learn(TEXTS, 3, 0).of(["", "new words"]).tolist() == [[0, 0, 0]] * 2


def test_the_grid_finds_any_threshold_in_few_tries():
    for threshold in range(95, 205):
        tried = set()
        found = largest(lambda n, most=threshold, tried=tried: tried.add(n) or n <= most, 100, 200)
        assert found == (None if threshold < 100 else min(threshold, 200))
        assert len(tried) <= 20


def test_auto_takes_the_most_topics_that_are_independent_and_records_the_search(trial):
    run = trial("lda_conc")
    progress = run.train(topics="auto", most_topics=8, max_epochs=1)
    texts = sorted({example.input.text for example in run.train_set})
    independent = [n for n in range(2, 9) if np.linalg.matrix_rank(Topics.learn(texts, n, 1).lda.components_) == n]
    assert progress.facts["topics"] == max(independent) < 8  # there are only seven words
    curve = progress.curves["topic search"]
    assert [point["topics"] for point in curve if point["smallest_singular_value"] > 0] == independent


def test_a_search_is_not_done_twice_and_says_when_it_finds_nothing(tmp_path, monkeypatch):
    for _ in range(2):
        progress = Progress()
        with pytest.raises(BenchError, match="do not have 10 independent topics"):
            search(TEXTS, 10, 11, 0, tmp_path / "search.json", progress)
        assert len(progress.curves["topic search"]) == 2
        monkeypatch.setattr(Topics, "learn", None)
