"""Random texts, scored by sacrebleu, by pycocoevalcap's Python scorers, and by NIST's formula written plainly."""

import math
from collections import Counter
from itertools import product, zip_longest

import numpy as np
import pytest
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.rouge.rouge import Rouge
from sacrebleu import BLEU, CHRF
from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a

from nlgbench.text.tokenisers import mteval


def sacrebleu(metric, outputs, references):
    return pytest.approx(metric.corpus_score(outputs, list(zip_longest(*references))).score, abs=1e-9)


def test_13a_tokens_equal_sacrebleus_on_every_short_string():
    texts = ["".join(letters) for length in range(6) for letters in product("a5.,- ", repeat=length)]
    assert mteval(texts).strings() == list(map(Tokenizer13a(), texts))


@pytest.mark.parametrize(("name", "order"), [("bleu", 4), ("bleu1", 1)])
def test_bleu_equals_sacrebleu(score, messy, name, order):
    assert score(name, *messy) == sacrebleu(BLEU(lowercase=True, max_ngram_order=order), *messy)


def test_bleu_on_final_tokens_equals_sacrebleu_with_no_tokeniser(score, wordy):
    assert score("bleu", *wordy, tokenised=True) == sacrebleu(BLEU(tokenize="none"), *wordy)


def test_chrf_equals_sacrebleu(score, messy):
    assert score("chrf", *messy) == sacrebleu(CHRF(), *messy)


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
