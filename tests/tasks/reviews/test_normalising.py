import random

import pytest

from nlgbench_tasks.reviews.english import english_share, keywords
from nlgbench_tasks.reviews.markup import plain
from nlgbench_tasks.reviews.normalising import normalise


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("I couldn’t put it down. I read it 3 times", "i could n't put it down . i read it <num> times"),
        ("Christie's best; they're sure I'd've won't", "christie 's best ; they 're sure i 'd 've wo n't"),
        ("“One-dimensional”—O'Brien's 'style'…", "\" one-dimensional \" -- o'brien 's ' style ' ..."),
        ("$1,299.50 on the 2nd at 10:30, 9/10", "$ <num> on the <num> at <num> , <num> / <num>"),
        ("Cafe\u0301 CAFÉ soft\u00adware\u00a0ok\0!", "café café software ok !"),
        ("<s> </s> <EOS> <unk> <num>", "< s > < / s > < eos > < unk > <num>"),
        (" \n\u200b ", ""),
        ("यह किताब बहुत अच्छी है, ज़रूर पढ़ें।", "यह किताब बहुत अच्छी है , ज़रूर पढ़ें ।"),
        ("মিষ্টি! நல்ல புத்தகம், كِتَابٌ שָׁלוֹם", "মিষ্টি ! நல்ல புத்தகம் , كِتَابٌ שָׁלוֹם"),
    ],
)
def test_text_takes_the_style_of_the_thesis(text, tokens):
    assert normalise(text) == tokens


def test_normalising_twice_equals_normalising_once():
    draw = random.Random(0)
    pieces = ["n't", "<num>", "ll", "st", *"'’sntad-–.…1,<> İΣ_²=\u0301\u0338\u200b\x85क\u093f\u093c"]
    for _ in range(20_000):
        once = normalise("".join(draw.choices(pieces, k=draw.randint(1, 8))))
        assert normalise(once) == once


def test_keywords_have_no_stop_words_or_punctuation():
    assert keywords(normalise("It's the best-selling story of 2 sisters, who can't sleep!")) == (
        "best-selling story <num> sisters sleep"
    )


def test_numbers_and_punctuation_do_not_count_as_words_of_any_language():
    assert english_share(normalise("The dragon, xqzt zzkw: 10/10 !!!")) == 0.5
    assert english_share(normalise("10/10 !!!")) == 0


@pytest.mark.parametrize(
    "text",
    [
        "Ce livre est une grande histoire de passion et de courage, et la fin est une surprise pour le lecteur",
        "No me gusta este libro, la historia es terrible y no lo recomiendo a nadie",
        "Das Buch war so gut, also will ich mehr davon lesen, man kann es kaum aus der Hand legen",
        "Очень понравился саундтрек, но иллюстраций мало",
    ],
)
def test_foreign_sentences_are_under_half_english(text):
    assert english_share(normalise(text)) < 0.5


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("one<br />two<BR>three</p><p>four", "one two three four"),
        ('un<b>believ</b>able <a href="x?a=1&b=2" title="a > b">link</a>', "unbelievable link"),
        ("a<script>if (x < 1) go()</script>b<style>p {}</style>c<!-- <b>no</b> -->d", "a b c d"),
        ('<img alt="A book" src=x.png>Tom &amp; Jerry&#39;s caf&eacute; &#x2026;', "Tom & Jerry's café …"),
        ("&amp;quot;twice&amp;quot; &lt;i&gt;escaped&lt;/i&gt;", '"twice" escaped'),
        ("[[VIDEOID:9f3a]] see [[ASIN:B00123 this one]]", "see this one"),
    ],
)
def test_markup_becomes_text(html, text):
    assert " ".join(plain(html).split()) == text


@pytest.mark.parametrize(
    "text",
    [
        "I <3 it, 4 > 3",
        "<s> </s> <EOS> <unk>",
        "if a <b and c> d",
        "<love it = 5 > 4",
        "R&D; this&nothing, AT&T",
        "<sigh> [sic]",
    ],
)
def test_text_that_only_looks_like_markup_stays(text):
    assert plain(text) == text
