import numpy as np
from made_boards import counts, metric

from nlgbench import Entrant
from nlgbench.statistics import Measured, compare
from nlgbench_tasks.remarks import remarks


def board(clusters=100, **scores):
    """Each metric's mean for each row. A mean's standard error is 1, and rows are independent."""
    random = np.random.default_rng(0)

    def values(mean):
        noise = random.standard_normal(clusters)
        return counts(mean + (noise - noise.mean()) / noise.std(ddof=1) * clusters**0.5)

    metrics = [metric(clusters, name, chance=50 if name == "specificity" else None) for name in scores]
    rows = [
        Measured(
            Entrant(name, "control" if name in ("constant", "copy") else "system"),
            {key: values(means[name]) for key, means in scores.items()},
        )
        for name in next(iter(scores.values()))
    ]
    return compare(metrics, rows, list(map(str, range(clusters))), primary="meteor")


def test_only_ranked_systems_above_chance_after_holms_correction_are_named():
    found = board(specificity={"a": 70, "b": 60, "below": 30, "lucky": 52.15, "blind": 50, "blind too": 50, "copy": 99})
    assert found.systems["lucky"]["specificity"].p_chance < 0.05
    assert remarks(found) == ["The systems a and b are significantly more specific than chance (50)."]


def test_only_systems_significantly_ahead_of_a_blind_row_are_said_to_beat_it():
    assert remarks(board(meteor={"ahead": 20, "behind": 0, "level": 11, "constant": 10, "rating-only": 19})) == [
        "No system is significantly better on meteor than rating-only, the same decoder with no product at all.",
        "The systems ahead and rating-only are significantly better on meteor than constant, "
        "one fixed text for every input.",
    ]


def test_nothing_is_claimed_of_a_small_board_or_one_with_controls_alone():
    assert remarks(board(9, specificity={"a": 90, "constant": 50})) == []
    assert remarks(board(specificity={"copy": 90, "constant": 50})) == []


def test_outputs_that_repeat_themselves_are_flagged_on_a_board_of_any_size():
    (remark,) = remarks(board(5, repetition={"looping": 96, "fluent": 12}))
    assert remark.startswith("Degenerate outputs") and "looping (96%)" in remark and "fluent" not in remark
