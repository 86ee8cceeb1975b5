"""What the plots show, and where their labels stand."""

from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from made_results import made_results
from matplotlib.path import Path
from matplotlib.transforms import Bbox

from nlgbench_leaderboard.plots import draw
from nlgbench_leaderboard.plots.labels import place_labels


def texts(svg):
    return [text.text for text in ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")]


@pytest.mark.parametrize("seed", range(20))
def test_a_label_is_clear_of_all_else_and_either_nearest_its_point_or_joined_to_it(seed):
    """A huddle of systems with a few controls far off, as on a board of reviews."""
    random = np.random.default_rng(seed)
    spots = np.vstack([random.normal(150, 14, (6, 2)), random.uniform(40, 260, (4, 2))])
    bars = np.array([[spot - reach, spot + reach] for spot in spots for reach in np.eye(2) * 18])
    places = place_labels(spots, np.tile([55.0, 11.0], (len(spots), 1)), bars, np.array([0, 0, 300, 300]))
    boxes = [Bbox.from_extents(*box) for _, box in places]
    for index, (spot, (offset, _), box) in enumerate(zip(spots, places, boxes, strict=True)):
        others = boxes[:index] + boxes[index + 1 :]
        assert box.min.min() >= 0 and box.max.max() <= 300
        assert not box.count_overlaps(others) and not box.count_contains(spots)
        assert not any(Path(bar).intersects_bbox(box, filled=False) for bar in bars)
        distances = np.linalg.norm(spots - spots.clip(box.min, box.max), axis=1)
        if np.hypot(*offset) < 8:
            assert distances.argmin() == index
        else:
            assert not any(Path([spot, spot + offset]).intersects_bbox(other, filled=False) for other in others)


def test_who_beats_whom_has_its_numbers_however_many_systems_there_are():
    results = replace(made_results([f"a-long-name-for-system-{n}" for n in range(31)]), runs=[], sweeps=[], items=None)
    (wins,) = (plot for plot in draw(results) if plot.name == "wins")
    assert sum(text[0] in "+−" for text in texts(wins.svg) if text) == 20 * 19
    assert "Only the first 20 systems" in wins.caption


def test_each_board_is_drawn_from_its_own_scores_with_no_dataset_at_hand():
    results = replace(made_results(sets=("test", "test-high")), runs=[], sweeps=[], items=None)
    results.boards[1] = replace(made_results(["other", "another"]).boards[0], test_set="test-high")
    plots = {(plot.test_set, plot.name): plot for plot in draw(results)}
    assert {name for test_set, name in plots if test_set == "test"} == {"scores", "wins", "specificity", "cost"}
    for name in ("scores", "specificity", "cost"):
        found = texts(plots["test-high", name].svg)
        assert "another" in found and "lstm-att" not in found
