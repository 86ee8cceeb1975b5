"""Against the Stanford tokeniser and the METEOR jar themselves, which pycocoevalcap runs."""

import gzip
import json
import random
import shutil
from itertools import islice, zip_longest

import numpy as np
import pytest
from nltk.translate.nist_score import corpus_nist
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.meteor.meteor import Meteor
from pycocoevalcap.rouge.rouge import Rouge
from pycocoevalcap.tokenizer.ptbtokenizer import PTBTokenizer
from sacrebleu import BLEU

from nlgbench.text.ptb import ptb

pytestmark = pytest.mark.skipif(not shutil.which("java"), reason="the official tools need Java")

ODD = [
    "I paid $5.99, or US$6 or 5€ or €5 or 10¢ or ¥300 for 1 1/2 pints (473ml) on 12/25/2019 at 10:30pm. end",
    "Call 555 123 4567 or (555) 123-4567, 1-800-555-1212; played 100 200 300 hours 2018 2019 and 10 10/10 too. end",
    "See http://example.com/a?b=c. Or www.foo.org/bar, foo.com, me@foo.org, @you, #blessed #1 :) :-( ;) :D :P end",
    "xD <3 >:( =) ^_^ -_- ^^ o_O (^_^) end",
    '[b]Bold[/b] [h1]Title[/h1] [url=http://a.com]x[/url] <b>tag</b> <a href="x">y</a> {a} a<b and c>d -> <- end',
    "=> a|b a\\b a/b/c/d w/ w/o b/c and/or end",
    "It's \"great\"... isn't it?! ‘Single’ “double” it’s don’t I’m they’re rock 'n' roll y'all ma'am o'clock 'em end",
    "'cause the '90s '80 1990's CDs' 'tis gonna wanna cannot end",
    "Mr. Smith, Dr. No, St. Louis, U.S. and U.S.A. e.g. this i.e. that etc. vs. that, No. 5 no. I. The plan B. end",
    "It is A. B. Cook 5 oz. lb. min. approx. a.m. p.m. end",
    "a--b a---b a - b a — b a–b -5 +5 +-5 5-6 5-star 3.5-star 10/10 9.5/10 10/10. 1,000,000 1st 2nd 50% 5x end",
    "1080p 60fps v1.2.3 1.5GB .5 2.0x 3D 24/7 end",
    "AT&T R&D B&J's Ben&Jerry's M&Ms m&m's &amp; &quot;x&quot; &lt; &#39; a&b C++ C# A+ A++ A+++ ***** ----- end",
    "------- ____ ==== ~~~ !!! ??? !? ..... .. . . . ,, end",
    "good.bad good.Bad good!bad good,bad good..bad good...bad good…bad good;bad good:bad (good)bad good's's end",
    "it`s it´s dont' 'a' 'ab' I'd've should've shouldn't've can't won't ain't end",
    "file.exe readme.txt 1.txt a.b.c x_y x_y_z _x_ *x* **x** f**k f*** sh!t a$$ @@ ## $$$ %% co-op co-op. end",
    "e-mail anti- pro-life non-U.S. 2-in-1 pay-2-win -item +item 1) 1. a) a. end",
    "IT'S DON'T I'M I'LL CAN'T CANNOT GONNA Wanna He'S O'Neil L'Oreal d'oh D'oh Ka'el s'more s'mores c'mon ol' end",
    "lovin' 5'10\" 6' 5\" ''quoted'' ``q`` 'N Sync end",
    "in Jan. 2019 on Sat. or Sun. in Mar. and may. Inc. co. Co. ltd. mass. Mass. ill. Ill. pa. la. wash. miss. end",
    "Miss. est. al. gen. rep. sec. ft. mt. pt. vol. ch. ver. def. esp. misc. fig. art. 5 op. end",
    ":3 :o :O :/ :\\ :| :'( ;-) :)) :))) (: D: :p. 8) B) :-D =D =P =] :] :[ >.< >_< T_T ;_; -.- x.x o.o O.o :* end",
    "</3 <33 \\o/ :S end",
    "café naïve Ünï straße 日本語のテキスト、です。 한국어 Привет ελληνικά ไทย ซึ่ง हिन्दी",
    "™ ® ° ± ² ½ • ★ ♥ ☑ → 😀 a😀b ░▒▓ ¯\\_(ツ)_/¯ １２ ＡＢ ！ （x） ¿qué? § № ₹5 a\u200bb a\xadb \ufeffx İ",
]


@pytest.fixture(scope="module")
def jar():
    return Meteor()


def stanford(groups):
    return PTBTokenizer().tokenize({n: [{"caption": text} for text in group] for n, group in enumerate(groups)})


def scores_of_the_tools(outputs, references, jar):
    bleu, groups = BLEU(lowercase=True), stanford([outputs, *references])
    tokens = {n: groups[n + 1] for n in range(len(outputs))}, {n: [text] for n, text in enumerate(groups[0])}
    first = [[bleu.tokenizer(own[0].lower()).split()] for own in references]
    return {
        "bleu": bleu.corpus_score(outputs, list(zip_longest(*references))).score,
        "nist": corpus_nist(first, [bleu.tokenizer(text.lower()).split() for text in outputs]),
        "meteor": 100 * jar.compute_score(*tokens)[0],
        "rouge_l": 100 * Rouge().compute_score(*tokens)[0],
        "cider": Cider().compute_score(*tokens)[0],
    }


def test_the_samples_scores_are_those_of_the_tools(sample, jar):
    for system in sample["systems"].values():
        found = scores_of_the_tools(system["outputs"], sample["references"], jar)
        assert found == pytest.approx(system["scores"], abs=1e-8)


def test_odd_english_is_tokenised_as_by_stanford():
    assert ptb(ODD).strings() == stanford([ODD])[0]


def test_meteor_equals_the_jar_on_odd_and_on_closely_related_words(build, jar):
    draw = random.Random(0)
    phrases = "the,a,of,is,was,are,good,better,well,nice,game,games,gaming,play,played,a lot of,many,in order to,to"
    phrases = [*phrases.split(","), "children", "kids", "mice", "mouse", "as well as", "and", "big", "large"]
    related = [" ".join(draw.choices(phrases, k=draw.choice([1, 4, 20, 70]))) for _ in range(240)]
    shuffled = [" ".join(draw.sample(text.split(), len(text.split()))) for text in ODD]
    outputs = [*ODD, *related[:80], related[0], ""]
    references = [*([text] for text in shuffled), *zip(related[80:160], related[160:], strict=True)]
    references += [[related[0]], ["a game"]]
    texts = ptb(outputs).strings()
    total, each = jar.compute_score(
        {n: ptb(own).strings() for n, own in enumerate(references)}, {n: [text] for n, text in enumerate(texts)}
    )
    metric = build("meteor", references)
    counts = metric.counts(outputs)
    assert metric.score(counts) == pytest.approx(100 * np.array(each), abs=1e-9)
    assert metric.score(counts.sum(axis=0)) == pytest.approx(100 * total, abs=1e-9)


@pytest.mark.parametrize("corpus", ["ice-cream", "games"])
def test_scores_of_500_real_reviews_equal_pycocoevalcap(reference, score, jar, corpus):
    with gzip.open(reference / "data" / "reviews" / corpus / "reviews.jsonl.gz", "rt", encoding="utf-8") as file:
        reviews = [" ".join(json.loads(line)["text"].split()) for line in islice(file, 0, 10_000, 20)]
    outputs, references = reviews[::4], [reviews[at + 1 : at + 4] for at in range(0, 500, 4)]
    tokens = stanford([reviews])[0]
    theirs = {n: tokens[4 * n + 1 : 4 * n + 4] for n in range(125)}, {n: [tokens[4 * n]] for n in range(125)}
    for name, scorer, scale in [("meteor", jar, 100), ("rouge_l", Rouge(), 100), ("cider", Cider(), 1)]:
        assert score(name, outputs, references) == pytest.approx(scale * scorer.compute_score(*theirs)[0], abs=1e-3)
