import tracemalloc

import numpy as np
import pytest
from made_boards import board_of, counts, metric
from scipy import stats

from nlgbench import BenchError, CorpusMetric
from nlgbench.api.board import Cell, Entrant
from nlgbench.statistics import Clusters, Measured, Scorer, compare, compare_sums, holm

#: With this many resamples the bootstrap's variance of a mean is within about 1% of the textbook's.
MANY = 20_000


@pytest.fixture
def noise():
    return np.random.default_rng(7).standard_normal


def standard(values):
    return (values - values.mean()) / values.std(ddof=1)


def cell(board, name):
    return board.systems[name]["mean"]


def test_a_mean_gets_the_textbook_paired_t_test_and_interval(noise):
    a, b = noise(12) + 1, noise(12)
    board = board_of({"a": a, "b": b}, resamples=MANY)
    (pair,), expected = board.pairs, stats.ttest_rel(a, b)
    assert (pair.a, pair.difference) == ("a", pytest.approx(a.mean() - b.mean()))
    assert pair.p == pytest.approx(expected.pvalue, rel=0.08)
    assert (pair.low, pair.high) == pytest.approx(expected.confidence_interval(), abs=0.012)
    own = stats.ttest_1samp(a, 0).confidence_interval()
    assert (cell(board, "a").low, cell(board, "a").high) == pytest.approx(own, abs=0.012)


def test_seeds_alone_give_welchs_test():
    a, b = [3.0, 4.5, 5.1], [1.0, 1.4, 2.0, 2.2]
    (pair,) = board_of({"a": np.outer(a, np.ones(30)), "b": np.outer(b, np.ones(30))}).pairs
    # The means' variances are 0.39 and 0.0758, so Welch's degrees of freedom are 0.4658² / (0.39²/4 + 0.0758²/5) − 2.
    statistic, freedom = stats.ttest_ind(a, b, equal_var=False).statistic, 3.53926
    assert pair.difference == pytest.approx(2.55)
    assert pair.p == pytest.approx(2 * stats.t.sf(statistic, freedom), rel=1e-4)
    assert pair.high == pytest.approx(2.55 + stats.t.ppf(0.975, freedom) * 2.55 / statistic, rel=1e-4)


def test_one_systems_seeds_alone_give_the_textbook_interval():
    seeds = [3.0, 4.5, 5.1]
    found = cell(board_of({"a": np.outer(seeds, np.ones(30))}, attributes={"bounds": (-99, 99)}), "a")
    assert (found.low, found.high) == pytest.approx(stats.ttest_1samp(seeds, 0).confidence_interval())
    assert found.seed_scores == pytest.approx(seeds)


def test_seeds_that_differ_only_by_luck_on_items_are_not_counted_twice(noise):
    # Five equally good seeds on 200 items are 1,000 independent numbers. Counting twice would widen this by 41%.
    margins = [cell(board_of({"a": noise((5, 200))}, resamples=200), "a").margin for _ in range(40)]
    assert np.median(margins) == pytest.approx(1.96 / 1000**0.5, rel=0.1)


def test_only_a_row_whose_seeds_disagree_is_flagged(noise):
    board = board_of({"steady": noise((3, 50)) + 3 * noise(50), "erratic": noise((3, 50)) + np.array([[0], [0], [9]])})
    assert [name for name in board.systems if cell(board, name).seeds_disagree] == ["erratic"]


def test_seeds_that_differ_only_by_luck_are_seldom_flagged(noise):
    board = board_of({str(index): noise((3, 50)) for index in range(100)}, resamples=200)
    assert sum(cell(board, name).seeds_disagree for name in board.systems) <= 6


def test_copies_of_an_item_in_its_cluster_add_no_evidence(noise):
    a, b = noise(15) + 0.3, noise(15)
    once = board_of({"a": a, "b": b})
    copied = board_of({"a": np.tile(a, 8), "b": np.tile(b, 8)}, clusters=np.tile(range(15), 8))
    assert (copied.items, copied.clusters, copied.references_per_item) == (120, 15, 2)
    assert copied.pairs[0].p == pytest.approx(once.pairs[0].p)


def test_a_few_large_clusters_count_as_few(noise):
    # Two clusters of 20 items and ten of 2 are worth 60² / 840 clusters of one size.
    clusters = np.repeat(range(12), [20] * 2 + [2] * 10)
    (pair,) = board_of({"a": noise(60) + 1, "b": noise(60)}, clusters=clusters).pairs
    freedom = 60**2 / 840 - 1
    error = (pair.high - pair.difference) / stats.t.ppf(0.975, freedom)
    assert pair.p == pytest.approx(2 * stats.t.sf(pair.difference / error, freedom))


def test_the_same_outputs_twice_give_p_of_one(noise):
    values = noise(50) + 0.1
    for pair in board_of({"a": values, "b": values, "three seeds": [values] * 3}).pairs:
        assert (pair.difference, pair.p, pair.p_holm, pair.won) == (0, 1, 1, 0.5)


def test_holm_equals_a_family_worked_by_hand():
    assert holm([0.01, 0.04, 0.03, 0.005, 0.6]) == pytest.approx([0.04, 0.09, 0.09, 0.025, 0.6])
    assert holm([0.7, 0.8]) == [1, 1]
    assert holm([]) == []


@pytest.mark.parametrize(("direction", "sign"), [("higher", 1), ("lower", -1)])
def test_ranks_are_ranges_and_marks_follow_the_direction(noise, direction, sign):
    means = {"worst": 0, "close": 2.0, "closer": 2.01, "best": 4}
    systems = {name: sign * (mean + standard(noise(60))) for name, mean in means.items()}
    board = board_of(systems, attributes={"direction": direction}, baseline="close")
    found = [(e.name, (c := cell(board, e.name)).rank, c.beats_baseline, c.beats_all) for e in board.entrants]
    assert found == [
        ("best", (1, 1), True, True),
        ("closer", (2, 3), False, False),
        ("close", (2, 3), False, False),
        ("worst", (4, 4), False, False),
    ]
    assert board.pair("mean", "worst", "best").won == 1


def test_the_star_follows_the_pairs_one_corrected_p(noise):
    # t = 3 gives p = 0.003: under 0.05 when corrected over 8 comparisons, but not over 36.
    systems = {"base": np.zeros(200), "good": standard(noise(200)) + 3 / 200**0.5}
    systems |= {f"noise {index}": 5 * standard(noise(200)) for index in range(7)}
    board = board_of(systems, baseline="base", resamples=MANY)
    pair = board.pair("mean", "good", "base")
    assert pair.p_holm == pytest.approx(36 * pair.p) and pair.p_holm > 0.05
    assert not cell(board, "good").beats_baseline and cell(board, "good").rank == (1, 9)


@pytest.mark.parametrize("controls", [[], ["3"], ["3", "9"]])
def test_every_mark_and_rank_follows_from_the_pairs_verdicts(noise, controls):
    board = board_of({str(i): noise((1 + i % 2, 60)) + 0.15 * i for i in range(14)}, controls=controls, baseline="3")
    ranked = [entrant.name for entrant in board.ranked]
    beat = {rival: board.beat("mean", rival) for rival in board.systems}
    assert set(beat["3"].values()) == {True, False}
    for name in ranked:
        wins = sum(beat[rival][name] for rival in ranked if rival != name)
        assert cell(board, name).beats_baseline == beat["3"].get(name, False)
        assert cell(board, name).rank == (1 + sum(beat[name].values()), len(ranked) - wins)


def test_a_control_is_compared_but_changes_no_rank_or_correction(noise):
    systems = {name: noise(40) + 0.4 * index for index, name in enumerate("abc")}
    plain = board_of(systems)
    board = board_of(systems | {"control": noise(40) + 1.5}, controls=["control"])
    assert board.entrants[-1].name == "control" and cell(board, "control").rank is None
    assert {name: board.systems[name] for name in systems} == plain.systems
    assert [pair for pair in board.pairs if pair.b != "control"] == plain.pairs
    own = [pair for pair in board.pairs if pair.b == "control"]
    assert len(own) == 3 and [pair.p_holm for pair in own] == holm([pair.p for pair in own])


def test_a_control_can_be_the_baseline(noise):
    board = board_of({"a": noise(40) + 3, "b": noise(40) - 3, "c": noise(40)}, controls=["c"], baseline="c")
    assert [cell(board, name).beats_baseline for name in "abc"] == [True, False, False]


def test_the_order_of_rows_and_items_and_the_other_systems_change_nothing(noise):
    systems = {name: noise(40).round(1) * 10 for name in "abcd"}
    board = board_of(systems)
    order = np.argsort(noise(40))
    assert board_of({name: systems[name][order] for name in "dbca"}, clusters=order) == board
    two = board_of({name: systems[name] for name in "ab"})
    assert (two.pairs[0].p, cell(two, "a").low) == (board.pair("mean", "a", "b").p, cell(board, "a").low)


def test_sums_by_cluster_give_the_same_board_with_no_test_set(noise):
    names, mean = [f"product {item % 17}" for item in range(60)], metric(60, bounds=(-9, 9), description="A mean.")
    words = metric(60, "words", CorpusMetric)
    rows = [
        Measured(Entrant(name), {"mean": counts(noise((2, 60))), "words": [np.array(3.0)]}, {"mean": counts(noise(60))})
        for name in "abc"
    ]
    board = compare([mean, words], rows, names, primary="mean")
    clusters = Clusters(names)
    summed = [row.summed(clusters) for row in rows]
    assert summed[0].counts["mean"][0].shape == (17, 2)
    scorers = [Scorer(board.columns[0], lambda totals: totals[..., 0] / totals[..., 1]), Scorer(board.columns[1], None)]
    assert compare_sums(scorers, summed, clusters.sizes, references_per_item=2, primary="mean") == board
    assert (board.columns[0].bounds, board.columns[0].description) == ((-9, 9), "A mean.")


def test_an_interval_leaves_out_zero_exactly_when_p_is_under_the_level(noise):
    board = board_of({str(index): noise((1 + index % 3, 11)) + 0.1 * index for index in range(15)})
    assert {(pair.p < 0.05, pair.low > 0 or pair.high < 0) for pair in board.pairs} == {(True, True), (False, False)}


def test_under_ten_clusters_there_are_no_marks_and_a_note_says_why(noise):
    def board(clusters):
        systems = {"a": noise(90) + 50, "b": noise(90)}
        return board_of(systems, clusters=np.arange(90) % clusters, baseline="b", cluster_name="products")

    few, enough = board(9), board(10)
    assert (cell(few, "a").beats_all, cell(few, "a").beats_baseline, cell(few, "a").rank) == (False, False, (1, 2))
    assert "at least 10 products" in few.notes[0] and not few.significant(few.pairs[0])
    assert cell(enough, "a").beats_all and cell(enough, "a").beats_baseline


def test_a_note_names_the_systems_with_one_seed(noise):
    assert "these outputs, not the architectures" in board_of({"a": noise(20), "b": noise(20)}).notes[0]
    assert board_of({"a": noise((2, 20)), "b": noise(20)}).notes[0].startswith("One seed only: b.")
    assert board_of({"a": noise((2, 20)), "b": noise((3, 20))}).notes == []


def test_a_descriptive_metric_is_compared_but_ranks_nothing(noise):
    board = board_of({"a": noise(40) + 9, "b": noise(40)}, attributes={"direction": "descriptive"}, baseline="b")
    assert board.pairs[0].p < 0.001 and cell(board, "a").low > 8
    assert (cell(board, "a").rank, cell(board, "a").beats_baseline, cell(board, "a").beats_all) == (None, False, False)


def test_a_score_is_tested_against_chance(noise):
    values = 50.4 + standard(noise(30))
    board = board_of({"a": values}, attributes={"chance": 50}, resamples=MANY)
    assert cell(board, "a").p_chance == pytest.approx(stats.ttest_1samp(values, 50).pvalue, rel=0.08)
    assert (cell(board, "a").low + cell(board, "a").high) / 2 == pytest.approx(50.4)


def test_the_swap_drop_is_paired_with_the_same_seeds(noise):
    real, lost = noise((2, 25)) + np.array([[0], [100]]), noise(25) + 0.5
    row = Measured(Entrant("a"), {"mean": counts(real)}, {"mean": counts(real[0] - lost)})
    (drop,) = compare([metric(25)], [row], list(map(str, range(25))), primary="mean", resamples=MANY).swap
    assert drop.drop == pytest.approx(lost.mean())
    assert drop.p == pytest.approx(stats.ttest_1samp(lost, 0).pvalue, rel=0.1)


def test_a_swap_that_changes_only_the_last_digits_drops_by_exactly_zero(noise):
    values = noise(25) + 15
    row = Measured(Entrant("blind"), {"mean": counts(values * (1 + 1e-14))}, {"mean": counts(values)})
    (drop,) = compare([metric(25)], [row], list(map(str, range(25))), primary="mean").swap
    assert (drop.low, drop.drop, drop.high, drop.p) == (0, 0, 0, 1)


def test_a_rate_has_no_interval_below_zero():
    found = cell(board_of({"a": [1.0] + [0.0] * 29}), "a")
    assert found.low == 0 and found.high > 2 * found.score


def test_intervals_end_at_a_metrics_bounds():
    seeds = np.outer([1.0, 99.0], np.ones(30))
    board = board_of({"nearly": [100.0] * 29 + [40], "wild": seeds}, attributes={"bounds": (0, 100)})
    nearly, wild = cell(board, "nearly"), cell(board, "wild")
    assert nearly.high == 100 and nearly.margin == 98 - nearly.low > 2
    assert (wild.low, wild.high, board.pairs[0].low, board.pairs[0].high) == (0, 100, -100, 100)


def test_a_gap_in_one_rows_resamples_leaves_its_interval_near_that_of_its_items(noise):
    values = noise(40)
    partial = counts(values)[0]
    partial[4:] = 0  # none of the four is drawn in 1.5% of the resamples
    rows = [Measured(Entrant("few"), {"mean": [partial]}), Measured(Entrant("all"), {"mean": counts(values)})]
    board = compare([metric(40)], rows, list(map(str, range(40))), primary="mean")
    assert cell(board, "few").margin == pytest.approx(2.02 * values[:4].std() / 2, rel=0.25)
    assert cell(board, "all").margin == pytest.approx(cell(board_of({"all": values}), "all").margin)


def test_tests_against_chance_and_swap_drops_are_corrected_over_the_ranked_systems(noise):
    rows = [
        Measured(Entrant(name, role), {"mean": counts(noise(30) + 0.4)}, {"mean": counts(noise(30))})
        for name, role in (("a", "system"), ("b", "system"), ("c", "system"), ("z", "control"))
    ]
    board = compare([metric(30, chance=0)], rows, list(map(str, range(30))), primary="mean")
    cells = [cell(board, name) for name in board.systems]
    assert [c.p_chance_holm for c in cells] == [*holm([c.p_chance for c in cells[:3]]), cells[3].p_chance]
    assert [drop.p_holm for drop in board.swap] == [*holm([drop.p for drop in board.swap[:3]]), board.swap[3].p]


def test_undefined_missing_and_corpus_scores_leave_the_rest_alone(noise):
    values = noise(30)
    partial, single = counts(values)[0], np.zeros((30, 2))
    partial[15:], single[0] = 0, 1
    rows = [
        Measured(Entrant("undefined"), {"mean": [np.zeros((30, 2))], "words": [np.array(np.nan)]}),
        Measured(Entrant("missing"), {}),
        Measured(Entrant("whole"), {"mean": counts(values), "words": [np.array(10.0), np.array(20.0)]}),
        Measured(Entrant("human", "control"), {"mean": [partial]}),
        Measured(Entrant("one item", "control"), {"mean": [single]}),
    ]
    metrics = [metric(30, "words", CorpusMetric), metric(30)]
    board = compare(metrics, rows, list(map(str, range(30))), primary="not scored", baseline="not run")
    assert (board.primary, board.baseline, board.entrants[0].name) == ("mean", None, "whole")
    assert board.systems["undefined"] == board.systems["missing"] == {"words": Cell(None), "mean": Cell(None)}
    assert board.systems["whole"]["words"] == Cell(15.0, seed_scores=(10.0, 20.0))
    assert cell(board, "whole").rank == (1, 1) and not cell(board, "whole").beats_all
    assert cell(board, "human").score == pytest.approx(values[:15].mean())
    assert cell(board, "one item") == Cell(1.0, seed_scores=(1.0,))
    assert [(pair.a, pair.b) for pair in board.pairs] == [("whole", "human")]


def test_no_rows_and_one_cluster_still_give_a_board():
    assert compare([metric(3)], [], ["a", "b", "c"], primary="mean").systems == {}
    board = board_of({"a": [1.0, 2.0], "b": [0.0, 1.0]}, clusters="xx")
    assert (cell(board, "a"), board.pairs) == (Cell(1.5, rank=(1, 2), seed_scores=(1.5,)), [])


@pytest.mark.parametrize("options", [{"resamples": 0}, {"resamples": 10**9}, {"seed": -1}])
def test_senseless_options_are_refused(options):
    with pytest.raises(BenchError, match="resamples"):
        board_of({"a": [1.0, 2.0]}, **options)


def test_fifteen_thousand_items_of_twenty_systems_take_little_memory(noise):
    systems = {str(index): noise(15_000) for index in range(20)}
    tracemalloc.start()
    board = board_of(systems, resamples=500)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    # The weights alone would take 60 MB as doubles.
    assert len(board.pairs) == 190 and peak < 55e6
