from nlgbench.api.board import Board, Cell, Entrant, MetricColumn, Pair
from nlgbench_tasks.reviews.remarks import remarks


def board(specificity, against_constant=(), clusters=30):
    """`specificity` gives each system's score and p; `against_constant` its METEOR difference and corrected p."""
    columns = [
        MetricColumn("meteor", "METEOR", "higher", 2, ""),
        MetricColumn("specificity", "Specificity", "higher", 1, "", 50.0),
    ]
    entrants = [*map(Entrant, specificity), Entrant("constant", "control"), Entrant("copy", "control")]
    scores = {**specificity, "constant": (50, 1), "copy": (100, 0)}
    cells = {name: {"specificity": Cell(score, p_chance=p)} for name, (score, p) in scores.items()}
    pairs = [Pair(name, "constant", "meteor", gap, p, p, 0.5, 0, 0) for name, gap, p in against_constant]
    return Board("d", "test", "", 99, clusters, "products", 4, columns, "meteor", None, entrants, cells, pairs)


def test_only_systems_above_chance_after_holms_correction_are_named():
    scores = {"a": (70, 0.001), "b": (60, 0.01), "below": (30, 0.001), "lucky": (58, 0.04), "blind": (51, 0.8)}
    assert remarks(board(scores)) == ["The systems a and b are significantly more specific than chance (50)."]


def test_only_systems_significantly_ahead_of_constant_are_said_to_beat_it():
    scores = dict.fromkeys(["ahead", "behind", "level"], (50, 1))
    assert remarks(board(scores, [("ahead", 2, 0.01), ("behind", -2, 0.01), ("level", 1, 0.2)])) == [
        "No system is significantly more specific than chance (50).",
        "Only ahead is significantly better on METEOR than constant, one fixed text for every product.",
    ]


def test_nothing_is_claimed_of_a_small_board_or_one_with_controls_alone():
    assert remarks(board({"a": (90, 0.0001)}, [("a", 2, 0.01)], clusters=9)) == []
    assert remarks(board({})) == []
