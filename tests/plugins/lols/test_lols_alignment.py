import pytest

from nlgbench import Progress
from nlgbench_plugins.lols.alignment import align, anchors
from nlgbench_plugins.lols.corpus import commonest
from nlgbench_plugins.lols.words import join, split, usual_spellings


def anchored(slots, text):
    words = split(text)
    return [(a.attribute, " ".join(words[a.start : a.end]), a.gives_value) for a in anchors(slots, words)]


def spans(*references):
    aligned = align([(slots, split(text)) for slots, text in references], Progress())
    return [[(span.attribute, " ".join(span.words)) for span in reference] for reference in aligned]


def test_the_papers_first_figure_aligns_each_value_and_shares_out_the_other_words():
    slots = {"name": "X-name", "food": "Italian", "priceRange": "high", "customer rating": "average", "near": "X-near"}
    text = "There is an Italian place, X-name, situated near X-near with average customer rating and high pricing."
    assert anchored(slots, text) == [
        ("food", "italian", True),
        ("name", "x-name", True),
        ("near", "x-near", True),
        ("customer rating", "average", True),
        ("priceRange", "high", True),
    ]
    assert spans((slots, text)) == [
        [
            ("food", "there is an italian place"),
            ("name", ", x-name ,"),
            ("near", "situated near x-near"),
            ("customer rating", "with average customer"),
            ("priceRange", "rating and high pricing ."),
        ]
    ]


@pytest.mark.parametrize(
    ("value", "text", "expected"),
    [
        ("yes", "It is a family restaurant", ("family", False)),
        ("yes", "It is kid friendly.", ("kid friendly", True)),
        ("no", "It is not family-friendly, no.", ("not family-friendly", True)),
    ],
)
def test_a_yes_or_no_value_is_found_by_its_attributes_name(value, text, expected):
    assert anchored({"familyFriendly": value}, text) == [("familyFriendly", *expected)]


@pytest.mark.parametrize(
    ("text", "phrase"),
    [("in the City Center", "city center"), ("the centre city", "centre city"), ("by a river", None)],
)
def test_a_value_is_found_misspelt_or_reversed_but_not_in_other_words(text, phrase):
    assert anchored({"area": "city centre"}, text) == ([("area", phrase, True)] if phrase else [])


@pytest.mark.parametrize(
    ("text", "order"),
    [
        ("a high rating and also a high price", ["customer rating", "priceRange"]),
        ("a high price and also a high rating", ["priceRange", "customer rating"]),
    ],
)
def test_a_value_of_two_attributes_goes_to_the_one_named_beside_it(text, order):
    assert [found[0] for found in anchored({"priceRange": "high", "customer rating": "high"}, text)] == order


def test_a_span_ends_with_its_sentence():
    slots = {"name": "X-name", "area": "riverside"}
    assert spans((slots, "X-name is very good indeed. At riverside")) == [
        [("name", "x-name is very good indeed ."), ("area", "at riverside")]
    ]


def test_words_stay_with_the_attribute_that_they_usually_go_with():
    slots = {"food": "Thai", "area": "riverside"}
    usual = [(slots, "Thai food by riverside")] * 5
    # The midpoint would give `by` to the food.
    assert spans(*usual, (slots, "Thai by the nice riverside"))[-1] == [
        ("food", "thai"),
        ("area", "by the nice riverside"),
    ]


def test_single_keeps_the_reference_whose_words_are_commonest_on_average():
    texts = [[("a", "a", "rare"), ("a", "b")], [("odd",), (), ("b", "b", "b")]]  # a: 3, b: 4
    assert commonest(texts) == [[("a", "b")], [("b", "b", "b")]]


def test_case_and_punctuation_come_back():
    text = "X-name's food is Italian, isn't it? It costs £20-£25 (or £10.50) near X-near. Italian and family-friendly."
    assert join(split(text), usual_spellings([text])) == text


@pytest.mark.parametrize(("words", "text"), [(["a", "pub"], "A pub."), (["a", "pub", ","], "A pub."), ([], "")])
def test_a_text_ends_as_a_sentence(words, text):
    assert join(words, {}) == text
