import random
import subprocess
import sys

import pytest

from nlgbench.text.prose import prose


@pytest.mark.parametrize(
    ("tokens", "expected"),
    [
        ("i could n't stop , <num> times .", "I couldn't stop, [number] times."),
        ("it 's good . i 'd buy it ! would n't you ? yes", "It's good. I'd buy it! Wouldn't you? Yes"),
        ('he said , " too sweet . " " no " , i said .', 'He said, "too sweet." "No", I said.'),
        ("it was ' fine ' for the kids ' party", "It was 'fine' for the kids' party"),
        ("well ... maybe ( or not ) -- who knows", "Well... maybe (or not) — who knows"),
        ("nuts , i . e . pecans , and / or wi-fi", "Nuts, i.e. pecans, and/or wi-fi"),
        (
            "<num> / <num> at $ <num> or £ <num> , <num> % off",
            "[number]/[number] at $[number] or £[number], [number]% off",
        ),
        ("élan . über", "Élan. Über"),
        ("", ""),
    ],
)
def test_tokens_become_what_a_person_would_write(tokens, expected):
    assert prose(tokens) == expected


def test_no_character_is_lost_or_added():
    choose = random.Random(0).choices
    for _ in range(300):
        text = " ".join(choose(["i", "a", "do", "n't", "'s", "café", *'.,!?"()/$%&;:-<>'], k=12))
        assert sorted(prose(text).lower().replace(" ", "")) == sorted(text.replace(" ", ""))


def test_nltk_is_loaded_only_on_use():
    subprocess.run(
        [sys.executable, "-c", "import sys, nlgbench.text.prose; assert 'nltk' not in sys.modules"], check=True
    )
