import pytest
from made_catalogues import english

from nlgbench import BenchError
from nlgbench_tasks.reviews.filtering import keep
from nlgbench_tasks.reviews.options import Options
from nlgbench_tasks.reviews.ratings import Ratings


def kept(cells, scale=None):
    rows = [("a", cell, english(number)) for number, cell in enumerate(cells)]
    return keep([("a", english("a"))], rows, Options(rating_scale=scale))


@pytest.mark.parametrize(
    ("stars", "cells"),
    [
        (1, ["1", "1 star", "0/5", "0.5/5", "1/4", "2/10", "29%", "F", "★☆☆☆☆"]),
        (2, ["2.0", "3/10", "1.5/4", "1,5 / 5", "D+"]),
        (3, ["3,0", "2/4", "2.5/5", "5/10", "6.9/10", "c-"]),
        (4, ["4 Stars", "7/10", "3/4", "3.5/4", "3.5/5", "4.0 out of 5 stars", "4 stars of 5", "85/100", "★★★☆"]),
        (5, ["5/5", "4/4", "9/10", "4.5/5", "90 %", "A-", "★★★★★"]),
        (None, ["3.5", "0", "7", "11/10", "3/0", "-1/5", "3/4/2021", "04-Mar", "good", "★★★", ""]),
    ],
)
def test_a_cell_that_states_its_scale_is_converted_and_no_other_is(stars, cells):
    assert {cell: Ratings().read(cell) for cell in cells} == dict.fromkeys(cells, stars)


@pytest.mark.parametrize(
    ("scale", "cells", "stars"),
    [
        ("0-4", "0 1 2 3 3.5 4 5", [1, 2, 3, 4, 5, 5, None]),
        ("1-10", "1 2 3 4 5 6 7 8 9 10 2/4", [1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 3]),
        ("0.5-5", "0.5 1 1.5 2,5 3.5 4.5 5", [1, 1, 2, 3, 4, 5, 5]),
        ("0 to 5", "0 1 2 3 4 5", [1, 1, 2, 3, 4, 5]),
        ("0..1", "0 1", [1, 5]),
        ("-2-2", "-2 0 1", [1, 3, 4]),
    ],
)
def test_the_option_gives_bare_numbers_their_scale(scale, cells, stars):
    assert list(map(Ratings(scale).read, cells.split())) == stars


@pytest.mark.parametrize("scale", ["10", "5-1", "a-b"])
def test_a_scale_needs_both_its_ends(scale):
    with pytest.raises(BenchError, match="lowest and the highest"):
        Ratings(scale)


def test_losing_over_a_tenth_of_the_rated_rows_stops_with_the_way_out():
    cells = ["4"] * 8 + ["3.5"] + [""] * 20
    with pytest.raises(BenchError, match=r'(?s)"3\.5".*tenth of the 9 rated.*--rating-scale'):
        kept(cells)
    assert [review.rating for review in kept(cells, "0.5-5").reviews] == [4] * 9


def test_losing_a_tenth_and_converting_are_both_reported():
    converted, lost = kept(["4"] * 7 + ["7/10"] * 2 + ["3.5"]).notes
    assert converted == '2 ratings were converted to whole stars, such as "7/10" to 4.'
    assert '"3.5"' in lost and "--rating-scale" in lost
    assert kept(["4", "5.0", "3 stars", "", "NA"]).notes == []


def test_a_scale_from_0_to_4_is_noticed_though_its_zeros_are_few():
    with pytest.raises(BenchError, match=r"(?s)none is 5.*--rating-scale"):
        kept(["4"] * 30 + ["0"])
    assert len(kept(["5"] * 30 + ["0"]).reviews) == 30
