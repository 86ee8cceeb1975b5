import numpy as np
import pytest
from made_boards import BATCH, board_of, counts, metric, trial_board

from nlgbench import CorpusMetric, CountMetric, Entrant
from nlgbench.formats import wording
from nlgbench.statistics import Measured, compare, sampling_variance


@pytest.fixture
def noise():
    return np.random.default_rng(11).standard_normal


def test_a_means_sampling_variance_is_that_of_independent_draws():
    # The items' variances are 2, 0 and 8; each mean is of two samples, and the score is a third of their sum.
    assert sampling_variance(metric(3), counts([[1.0, 5, 0], [3, 5, 4]])) == pytest.approx((2 + 0 + 8) / 2 / 9)
    assert sampling_variance(metric(3, base=CorpusMetric), [np.array(1.0), np.array(3.0)]) == 1
    assert np.isnan(sampling_variance(metric(3), counts([[1.0, 5, 0]])))


def test_sampling_variance_predicts_how_a_corpus_score_varies_from_run_to_run():
    random = np.random.default_rng(0)
    made = metric(80, base=CountMetric, score=lambda self, totals: np.sqrt(totals[..., 0] / totals[..., 1]))
    lengths = random.integers(5, 60, (1000, 4, 80))
    runs = np.stack([random.binomial(lengths, random.uniform(0.1, 0.9, 80)), lengths], axis=-1)
    predicted = np.mean([sampling_variance(made, list(samples)) for samples in runs[:50]])
    assert predicted == pytest.approx(made.score(runs.mean(axis=1).sum(axis=1)).var(), rel=0.1)


def test_the_detectable_difference_is_found_four_times_in_five(noise):
    detectable = np.mean([board_of({name: noise(60) for name in "abc"}).resolution.detectable for _ in range(20)])
    found = []
    for batch in range(6):
        means = {"a": detectable, "b": 0, "c": detectable / 2}
        systems = {name: [counts(noise(60) + mean) for _ in range(BATCH)] for name, mean in means.items()}
        board = trial_board(metric(60), systems, range(60), batch)
        found += [board.significant(pair) for pair in board.pairs if {pair.a, pair.b} == {"a", "b"}]
    assert np.mean(found) == pytest.approx(0.8, abs=0.05)


def sampled_board(noise, *, of_items, of_samples, of_seeds, seeds):
    """Twelve systems on 100 items with four samples. The arguments are the parts of each score's variance."""
    mean, rows = metric(100), []
    for name in "abcdefghijkl":
        shifts = noise((seeds, 1, 1))
        shifts *= (of_seeds * seeds) ** 0.5 / (shifts.std(ddof=1) if seeds > 1 else 1)
        values = noise(100) * (100 * of_items) ** 0.5 + noise((seeds, 4, 100)) * (400 * seeds * of_samples) ** 0.5
        values += shifts
        sampling = [sampling_variance(mean, counts(samples)) for samples in values]
        rows.append(Measured(Entrant(name), {"mean": counts(values.mean(axis=1))}, sampling={"mean": sampling}))
    return compare([mean], rows, list(map(str, range(100))), primary="mean", cluster_name="products")


@pytest.mark.parametrize(
    ("shares", "remedy"),
    [((0.7, 0.1, 0.2), "More products"), ((0.2, 0.8, 0), "More samples"), ((0.2, 0.1, 0.7), "More seeds")],
)
def test_the_doubt_is_divided_as_it_was_planted(noise, shares, remedy):
    board = sampled_board(noise, of_items=shares[0], of_samples=shares[1], of_seeds=shares[2], seeds=5)
    found = board.resolution
    assert (found.items, found.samples, found.seeds) == pytest.approx(shares, abs=0.15)
    assert found.items + found.samples + found.seeds == pytest.approx(1)
    assert remedy in wording.resolution(board)


def test_what_one_seed_or_one_sample_cannot_show_is_not_claimed(noise):
    board = sampled_board(noise, of_items=1, of_samples=1, of_seeds=0, seeds=1)
    assert board.resolution.seeds is None and "the seeds' share is unknown" in wording.resolution(board)
    found = board_of({"a": noise(30), "b": noise(30)}).resolution
    assert (found.items, found.samples, found.seeds) == (1, None, None)


def test_a_board_that_tests_no_two_systems_has_no_resolution(noise):
    same = noise(30)
    assert board_of({"a": same, "b": same, "c": noise(30)}, controls=["c"]).resolution is None
    assert board_of({"a": noise(9), "b": noise(9)}).resolution is None
