import math
from dataclasses import dataclass

import pytest

from nlgbench import BenchError, Input, TestSet, setting
from nlgbench.api.costly_metric import CostlyMetric, SegmentScore
from nlgbench.metrics.text_scores import count_unscored, measure_texts

INPUTS = [Input(str(n), text, {}) for n, text in enumerate(["a", "b", "a"])]
TEST_SET = TestSet(INPUTS, [["x"], ["x"], ["x"]])
SYSTEMS = [["one", "one", "one"], ["one", "?", "three"]]


@dataclass(frozen=True)
class Settings:
    scale: float = setting(1.0)
    model: str = setting("made/up")
    batch: int = setting(1, affects_result=False)
    password: str = setting("", secret=True)


class Letters(CostlyMetric):
    name, settings = "letters", Settings

    def __init__(self, test_set=TEST_SET, config=None, fails_after=None):
        super().__init__(test_set, config)
        self.scored, self.fails_after = [], fails_after

    def score_segments(self, segments, device, progress):
        for index, segment in reversed(list(enumerate(segments))):
            if len(self.scored) == self.fails_after:
                raise TimeoutError
            self.scored.append((segment.input.text, segment.output))
            unclear = SegmentScore(math.nan, ("unclear",))
            yield {index: unclear if segment.output == "?" else len(segment.output) * self.config.scale}


@pytest.fixture
def store(tmp_path):
    return tmp_path / "new folder" / "scores.sqlite"


def test_no_text_is_scored_twice_and_nan_and_tallies_come_back_from_the_store(store):
    first, again = Letters(), Letters()
    assert count_unscored(first, SYSTEMS, store) == 4
    for metric in (first, again):
        same, mixed = measure_texts(metric, SYSTEMS, store)
        assert (same.counts.tolist(), same.tallies) == ([[3, 1]] * 3, {})
        assert (mixed.counts.tolist(), mixed.tallies) == ([[3, 1], [0, 0], [5, 1]], {"unclear": 1})
    assert sorted(first.scored) == [("a", "one"), ("a", "three"), ("b", "?"), ("b", "one")]
    assert again.scored == [] and count_unscored(again, SYSTEMS, store) == 0
    assert first.counts(SYSTEMS[1]).tolist() == mixed.counts.tolist()


def test_an_interrupted_measuring_scores_only_the_rest(store):
    broken, resumed = Letters(fails_after=3), Letters()
    with pytest.raises(TimeoutError):
        measure_texts(broken, SYSTEMS, store)
    assert resumed.score(measure_texts(resumed, SYSTEMS, store)[1].counts.sum(0)) == 4
    assert len(resumed.scored) == 1 and resumed.scored[0] not in broken.scored


def test_what_a_metric_does_not_read_is_hidden_from_it_and_costs_nothing(store):
    metric = Letters()
    metric.reads_input = False
    measure_texts(metric, SYSTEMS, store)
    assert sorted(metric.scored) == [("", "?"), ("", "one"), ("", "three")]


def test_other_references_or_fields_are_scored_anew(store):
    measure_texts(Letters(), SYSTEMS, store)
    other = TestSet([Input("0", "a", {"rating": 5}), *INPUTS[1:]], [["x"], ["x", "y"], ["x"]])
    assert count_unscored(Letters().on(other), SYSTEMS, store) == 3


def test_only_a_setting_that_affects_the_result_scores_again(store, tmp_path):
    measure_texts(Letters(), SYSTEMS, store)
    assert count_unscored(Letters(config=Settings(batch=9, password="p")), SYSTEMS, store) == 0
    assert measure_texts(Letters(config=Settings(scale=2.0)), SYSTEMS, store)[0].counts[0, 0] == 6
    (weights := tmp_path / "weights").write_text("1")
    local = Letters(config=Settings(model=str(weights)))
    measure_texts(local, SYSTEMS, store)
    weights.write_text("22")
    assert count_unscored(local, SYSTEMS, store) == 4


def test_the_signature_tells_settings_apart_and_shows_no_path_address_or_secret():
    assert Letters(config=Settings(password="p")).signature == "scale:1.0|model:made/up"
    models = ["/home/ann/best", "/home/ann/old/best", "http://ann:1/v1", "http://ann:2/v1", "ann\n", "ann|", "ann" * 30]
    signatures = {Letters(config=Settings(model=model)).signature for model in models}
    assert len(signatures) == len(models) and "ann" not in str(signatures)


def test_a_metric_that_skips_a_text_or_lacks_a_setting_is_told_so(store):
    @dataclass
    class Needed:
        model: str = setting()

    class Lazy(CostlyMetric):
        name, settings = "lazy", Needed

        def score_segments(self, segments, device, progress):
            yield {0: 1.0}

    with pytest.raises(BenchError, match=r"--set lazy\.model="):
        Lazy(TEST_SET)
    with pytest.raises(BenchError, match="scored 1 of 4"):
        measure_texts(Lazy(TEST_SET, Needed("m")), SYSTEMS, store)


def test_a_damaged_store_is_named(tmp_path):
    (store := tmp_path / "scores.sqlite").write_text("not a database, " * 20)
    with pytest.raises(BenchError, match=r"scores\.sqlite is damaged"):
        count_unscored(Letters(), SYSTEMS, store)
