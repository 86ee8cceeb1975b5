"""Random texts, scored by sacrebleu, rouge-score, NLTK, pycocoevalcap's Python scorers, and NIST's formula."""

import math
import random
from collections import Counter
from itertools import product, zip_longest
from types import SimpleNamespace

import numpy as np
import pytest
from nltk.translate.bleu_score import SmoothingFunction, sentence_bleu
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.rouge.rouge import Rouge
from rouge_score.rouge_scorer import RougeScorer
from sacrebleu import BLEU, CHRF, TER
from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a

from nlgbench.text.tokenising import tokenise


def sacrebleu(metric, outputs, references):
    return pytest.approx(metric.corpus_score(outputs, list(zip_longest(*references))).score, abs=1e-9)


def test_13a_tokens_equal_sacrebleus_on_every_short_string():
    texts = ["".join(letters) for length in range(6) for letters in product("a5.,- ", repeat=length)]
    assert tokenise(texts) == list(map(Tokenizer13a(), texts))


@pytest.mark.parametrize(("name", "order"), [("bleu", 4), ("bleu1", 1)])
def test_bleu_equals_sacrebleu(score, messy, name, order):
    assert score(name, *messy, tokeniser="13a") == sacrebleu(BLEU(lowercase=True, max_ngram_order=order), *messy)


@pytest.mark.parametrize("tokeniser", ["13a", "intl", "zh", "char", "none"])
def test_bleu_equals_sacrebleu_with_each_tokeniser_and_case(score, messy, tokeniser):
    for case in ("keep", "lower"):
        theirs = BLEU(lowercase=case == "lower", tokenize=tokeniser)
        assert score("bleu", *messy, case=case, tokeniser=tokeniser) == sacrebleu(theirs, *messy)


def test_bleu_on_final_tokens_equals_sacrebleu_with_no_tokeniser(score, wordy):
    assert score("bleu", *wordy, tokenised=True) == sacrebleu(BLEU(tokenize="none"), *wordy)


@pytest.mark.parametrize(("name", "words"), [("chrf", 0), ("chrfpp", 2)])
def test_chrf_equals_sacrebleu(score, messy, name, words):
    assert score(name, *messy) == sacrebleu(CHRF(word_order=words), *messy)
    assert score(name, *messy, case="lower") == sacrebleu(CHRF(word_order=words, lowercase=True), *messy)


def test_ter_equals_sacrebleu(score, messy):
    outputs, references = messy[0][:8], messy[1][:8]
    assert score("ter", outputs, references, tokeniser="none") == sacrebleu(TER(), outputs, references)
    kept = score("ter", outputs, references, tokeniser="none", case="keep")
    assert kept == sacrebleu(TER(case_sensitive=True), outputs, references)


def assert_equals_rouge_score(build, outputs, references, stem):
    scorer = RougeScorer(["rouge1", "rouge2", "rougeLsum"], use_stemmer=stem)
    expected = [scorer.score_multi(own, output) for output, own in zip(outputs, references, strict=True)]
    for name, theirs in [("rouge1", "rouge1"), ("rouge2", "rouge2"), ("rouge_lsum", "rougeLsum")]:
        metric = build(name + "_stem" * stem, references, tokeniser="rouge")
        found = metric.score(metric.counts(outputs))
        assert found == pytest.approx([100 * scores[theirs].fmeasure for scores in expected], abs=1e-9), name


def test_rouge_lsum_with_another_tokeniser_equals_rouge_score_with_it(build, messy):
    scorer = RougeScorer(["rougeLsum"], tokenizer=SimpleNamespace(tokenize=lambda text: text.lower().split()))
    expected = [100 * scorer.score_multi(own, text)["rougeLsum"].fmeasure for text, own in zip(*messy, strict=True)]
    metric = build("rouge_lsum", messy[1], tokeniser="none")
    assert metric.score(metric.counts(messy[0])) == pytest.approx(expected, abs=1e-9)


def test_each_items_rouge_equals_rouge_score(build, messy):
    assert_equals_rouge_score(build, *messy, stem=False)


@pytest.mark.parametrize("stem", [False, True])
@pytest.mark.parametrize("breaks", [0, 0.1, 4])
def test_rouge_of_short_and_of_very_long_lines_equals_rouge_score(build, stem, breaks):
    draw = random.Random(0)
    words = ["\n", "a", "was", "runs", "Running,", "skies", "sky", "dying", "generously", *map(str, range(20))]

    def text():
        weights = [breaks, *[2] * 8, *[draw.choice([0, 1])] * 20]
        return " ".join(draw.choices(words, weights, k=draw.choice([1, 9, 63, 64, 65, 128, 200])))

    assert_equals_rouge_score(build, [text() for _ in range(20)], [[text(), text()] for _ in range(20)], stem)


def test_self_bleu_equals_nltk(score, wordy):
    texts, smoothing = [text.split() for text in wordy[0]], SmoothingFunction().method1
    each = [
        sentence_bleu(texts[:n] + texts[n + 1 :], text, smoothing_function=smoothing) for n, text in enumerate(texts)
    ]
    assert score("self_bleu", *wordy, tokenised=True) == pytest.approx(100 * np.mean(each), abs=1e-9)


def test_chrf_counted_in_parts_equals_sacrebleu(score):
    outputs, references = [f"a{n}" for n in range(2500)], [[f"a{n * 7}", f"{n}"] for n in range(2500)]
    assert score("chrf", outputs, references) == sacrebleu(CHRF(), outputs, references)


@pytest.mark.parametrize(("name", "scorer", "scale"), [("rouge_l", Rouge, 100), ("cider", Cider, 1)])
def test_each_items_score_equals_pycocoevalcap(build, wordy, name, scorer, scale):
    outputs, references = wordy
    _, expected = scorer().compute_score(dict(enumerate(references)), {n: [text] for n, text in enumerate(outputs)})
    metric = build(name, references, tokenised=True)
    assert metric.score(metric.counts(outputs)) == pytest.approx(scale * np.array(expected), abs=1e-9)


def plain_nist(outputs, references, order):
    def ngrams(text, n):
        words = text.split()
        return Counter(tuple(words[at : at + n]) for at in range(len(words) - n + 1))

    texts = [text for own in references for text in own]
    seen = sum((ngrams(text, n) for text in texts for n in range(1, order + 1)), Counter())
    words = sum(len(text.split()) for text in texts)
    total = 0
    for n in range(1, order + 1):
        information = 0
        for output, own in zip(outputs, references, strict=True):
            for gram, count in ngrams(output, n).items():
                if matches := min(count, max(ngrams(text, n)[gram] for text in own)):
                    information += matches * math.log2(
                        (words if gram[:-1] in [(), ("0",)] else seen[gram[:-1]]) / seen[gram]
                    )
        total += information / max(1, sum(ngrams(output, n).total() for output in outputs))
    share = sum(len(output.split()) for output in outputs) / (words * len(outputs) / len(texts))
    return total * (0.5 ** (math.log(share, 1.5) ** 2) if 0 < share < 1 else 1)


@pytest.mark.parametrize(("name", "order"), [("nist", 5), ("nist4", 4), ("nist1", 1)])
def test_nist_equals_its_formula(score, wordy, name, order):
    assert score(name, *wordy, tokenised=True) == pytest.approx(plain_nist(*wordy, order), abs=1e-9)
