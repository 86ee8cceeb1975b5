import numpy as np
import pytest

from nlgbench import BenchError, Progress
from nlgbench.files import to_json


@pytest.mark.parametrize("parameters", ["7B", None, float("nan"), -1])
def test_a_size_that_no_board_could_average_fails_in_the_run_that_notes_it(parameters):
    with pytest.raises(BenchError, match="parameters must be a number of weights"):
        Progress().note(parameters=parameters)


def test_a_tally_is_stored_as_a_whole_number_whatever_counted_it():
    progress = Progress()
    progress.tally("cut off", np.ones(3).sum())
    assert to_json(progress.tallies) == b'{"cut off":3}'


def test_a_point_with_no_values_and_a_fact_that_json_cannot_hold_are_explained():
    with pytest.raises(BenchError, match="needs a position and a value"):
        Progress().record("loss")
    with pytest.raises(TypeError, match="a complex cannot be stored as JSON"):
        to_json({"root": 1j})
