import csv

import numpy as np
import pytest
import trueskill as package
from scipy import stats

from nlgbench_leaderboard.human import trueskill
from nlgbench_leaderboard.human.correlation import spearman
from nlgbench_leaderboard.human.evaluation import rank_files
from nlgbench_leaderboard.human.ranking import by_criterion, clusters, krippendorff_alpha, rank_systems, wins_and_draws
from nlgbench_leaderboard.human.ratings import Rating


def ratings(screens, scale="magnitude", raters=("r",)):
    """One item for each mapping from systems to values."""
    (group,) = by_criterion(
        Rating(scale, "quality", rater, str(item), system, str(item), None, value, "")
        for rater in raters
        for item, screen in enumerate(screens)
        for system, value in screen.items()
    )
    return group


@pytest.mark.parametrize("drawn", [False, True])
@pytest.mark.parametrize("seed", range(10))
def test_the_update_equals_the_trueskill_packages(drawn, seed):
    random = np.random.default_rng(seed)
    means, sigmas, beta = random.normal(0, 0.5, 2), random.uniform(0.1, 0.5, 2), 10 ** random.uniform(-1, 2)
    world = package.TrueSkill(0, 0.5, beta, tau=0, draw_probability=0.25, backend="scipy")
    players = [(world.create_rating(*player),) for player in zip(means, sigmas, strict=True)]
    expected = [player for (player,) in world.rate(players, ranks=[0, not drawn])]
    variances = sigmas**2
    trueskill.update(means, variances, 0, 1, drawn, beta)
    assert means == pytest.approx([player.mu for player in expected], abs=1e-9)
    assert variances**0.5 == pytest.approx([player.sigma for player in expected], abs=1e-9)


@pytest.mark.parametrize(
    ("criterion", "without", "golden"),
    [("naturalness", [], "trueskill.tsv"), ("quality", ["tuda"], "trueskill_first_release.tsv")],
)
def test_trueskill_is_within_a_hundredth_of_the_published_scores(reference, criterion, without, golden):
    with (reference / "golden/e2e" / golden).open() as file:
        published = {
            row["system"]: row for row in csv.DictReader(file, delimiter="\t") if row["criterion"] == criterion
        }
    (ranking,) = rank_files([reference / f"data/e2e/ratings/{criterion}.csv"], without=without)
    assert ranking.criterion == criterion
    scores = {system: float(row["trueskill"]) for system, row in published.items()}
    assert {s.system: s.trueskill for s in ranking.systems} == pytest.approx(scores, abs=0.01)
    for s in ranking.systems:
        assert s.rank == pytest.approx([int(published[s.system][end]) for end in ("rank_best", "rank_worst")], abs=2)


def test_a_screen_gives_a_result_for_each_pair():
    group = ratings([{"a": 100, "b": 100, "c": 5}, {"a": 1, "c": 2}])
    wins, draws = wins_and_draws(group, np.array(["abc".index(rating.system) for rating in group]))
    assert wins.tolist() == [[0, 0, 1], [0, 0, 1], [1, 0, 0]]
    assert draws.tolist() == [[0, 1, 0], [1, 0, 0], [0, 0, 0]]


def test_a_rank_range_omits_the_five_best_and_five_worst_of_200_runs():
    def ranges(upsets):
        return trueskill.rank_ranges(np.array([[0.0, 1.0]] * upsets + [[1.0, 0.0]] * (200 - upsets)))

    assert ranges(5) == [(1, 1), (2, 2)]
    assert ranges(6) == [(1, 2), (1, 2)]


def test_a_cluster_ends_where_no_later_range_overlaps():
    assert clusters([(1, 1), (2, 3), (4, 4), (3, 4), (5, 5)]) == [1, 2, 2, 2, 3]


def test_clear_differences_make_clusters_and_equal_systems_share_one():
    found = rank_systems(ratings([{"good": 9, "twin1": 5 + n % 2, "twin2": 6 - n % 2, "bad": 1} for n in range(30)]))
    assert {s.system: (s.rank, s.cluster) for s in found.systems} == {
        "good": ((1, 1), 1),
        "twin1": ((2, 3), 2),
        "twin2": ((2, 3), 2),
        "bad": ((4, 4), 3),
    }


def test_systems_that_always_draw_are_not_told_apart():
    assert [(s.rank, s.cluster) for s in rank_systems(ratings([dict.fromkeys("abc", 3)] * 12)).systems] == [
        ((1, 3), 1)
    ] * 3


def test_a_few_items_give_no_ranks():
    found = rank_systems(ratings([{"a": 2, "b": 1}] * 3))
    assert [(s.system, s.rank) for s in found.systems] == [("a", None), ("b", None)]
    assert "10 items" in found.table().note


def test_systems_that_were_never_compared_get_no_trueskill():
    assert {s.trueskill for s in rank_systems(ratings([{"a": 2}, {"b": 1}] * 12, "likert")).systems} == {None}


@pytest.mark.parametrize("newcomers", [[{"a": 1, "0": 9}], [{"0": 9}], [{"0": 9, "1": 1}] * 10])
def test_systems_with_few_ratings_or_no_link_leave_the_others_ranks_alone(newcomers):
    first = [{"a": 3 + n % 2, "b": 4 - n % 3, "c": 1} for n in range(12)]
    before, after = (rank_systems(ratings(screens, "likert")) for screens in (first, first + newcomers))
    places = [(s.system, s.trueskill, s.rank) for s in after.systems]
    assert places[:3] == [(s.system, s.trueskill, s.rank) for s in before.systems] and places[0][2]
    assert places[3] == ("0", None, None) and "Not ranked yet: 0" in after.table().note


def test_one_wild_magnitude_moves_no_mean():
    found = rank_systems(ratings([{"a": 200, "b": 100, "c": 50}] * 9 + [{"a": 0.001, "b": 100, "c": 50}]))
    assert {s.system: s.mean for s in found.systems} == pytest.approx({"a": 200, "b": 100, "c": 50})


def test_the_mean_of_magnitudes_and_its_interval_are_scipys_trimmed_ones():
    logs = np.random.default_rng(0).standard_t(2, 100) / 2
    found = {s.system: s for s in rank_systems(ratings([{"a": np.exp(x), "b": np.exp(-x)} for x in logs])).systems}
    assert np.log(found["a"].mean / 100) == pytest.approx(stats.trim_mean(logs, 0.1))
    expected = stats.mstats.trimmed_mean_ci(logs, (0.1, 0.1))
    assert np.log(np.array([found["a"].low, found["a"].high]) / 100) == pytest.approx(expected, abs=0.01)


def test_direct_assessment_is_ordered_by_z_so_a_harsh_rater_sinks_no_system():
    harsh = ratings([{"a": 30, "c": 10}] * 12, "direct", raters=["harsh"])
    kind = ratings([{"b": 80, "c": 100}] * 12, "direct", raters=["kind"])
    found = [(s.system, s.z, s.mean, s.rank) for s in rank_systems(harsh + kind).systems]
    assert found == [("a", 1, 30, (1, 1)), ("c", 0, 55, (2, 2)), ("b", -1, 80, (3, 3))]


def test_a_magnitude_counts_only_as_a_ratio_to_its_screen():
    found = rank_systems(ratings([{"a": 4 * unit, "b": unit} for unit in (1, 25, 111_111)]))
    assert [s.mean for s in found.systems] == pytest.approx([200, 50])


def test_a_likert_interval_is_students_over_items_however_many_raters_repeat_them():
    values = np.random.default_rng(0).integers(1, 7, 40)
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    (found,) = rank_systems(ratings([{"a": value} for value in values], "likert", raters="vwxyz")).systems
    assert (found.ratings, found.mean) == (200, pytest.approx(values.mean()))
    assert (found.low, found.high) == pytest.approx(expected, abs=0.04)


def test_agreement_equals_the_one_worked_by_hand():
    # Pairable values 1 1 | 1 2 | 3 3: n = (3, 1, 2), so δ² is 4 for 1–2, 2.25 for 2–3 and 12.25 for 1–3.
    expected = 1 - (6 - 1) * 4 / (3 * 1 * 4 + 1 * 2 * 2.25 + 3 * 2 * 12.25)
    assert krippendorff_alpha(np.array([0, 0, 1, 1, 2, 2, 3]), np.array([1.0, 1, 1, 2, 3, 3, 6])) == pytest.approx(
        expected
    )


def test_agreement_is_undefined_with_one_rater_or_no_variation():
    assert rank_systems(ratings([{"a": 1}, {"a": 2}], "likert")).agreement is None
    assert rank_systems(ratings([{"a": 2}, {"a": 2}], "likert", raters="xy")).agreement is None


def test_the_correlation_equals_scipys_with_ties_and_gaps():
    scores, human = np.random.default_rng(0).integers(5, size=(2, 50)).astype(float)
    scores[3] = np.nan
    assert spearman(scores, human) == round(stats.spearmanr(scores, human, nan_policy="omit").statistic, 2)
    assert spearman(np.ones(50), human) is None
