import pytest

import nlgbench
from nlgbench import BenchError


@pytest.mark.parametrize(
    ("output", "references", "message"),
    [
        ("a" * 20_001, ["a"], "the output for item 2 has 20,001 characters"),
        ("a", ["a", "a" * 20_001], "a reference of item 2 has 20,001 characters"),
        ("a", ["a"] * 2_001, "item 2 has 2,001 references"),
    ],
    ids=["output", "reference", "references"],
)
def test_input_past_a_limit_is_refused_by_its_place(output, references, message):
    with pytest.raises(BenchError, match=message):
        nlgbench.score({"mine": ["b c", output]}, [["b c"], references])


def test_input_at_the_limits_is_scored():
    text = "a" * 20_000
    board = nlgbench.score({"mine": [text]}, [[text] + ["b"] * 1_999], metrics=["bleu1"])
    assert board.systems["mine"]["bleu1"].score == pytest.approx(100)
