import math
import random
import shutil
import subprocess
import sys

import pytest
import torch

from nlgbench import BenchError, Input, TestSet
from nlgbench.metrics.text_scores import count_unscored, measure_texts
from nlgbench_plugins.learned.bertscore import BertScore, Settings

transformers = pytest.importorskip("transformers")


def bertscore(references, **settings):
    return BertScore(TestSet([Input(str(n), "", {}) for n in range(len(references))], references), Settings(**settings))


def by_the_paper(model, tokenizer, output, reference, weight):
    """Equations 1 to 3, one pair of texts at a time, from the whole model's second layer."""
    ids = [tokenizer(text, truncation=True)["input_ids"] for text in (output, reference)]
    ours, theirs = (model(torch.tensor([each]), output_hidden_states=True).hidden_states[2][0] for each in ids)
    cosines = torch.cosine_similarity(ours[:, None], theirs[None], dim=-1)
    precision, recall = (
        sum(weight(token) * best for token, best in zip(tokens, bests.tolist(), strict=True)) / sum(map(weight, tokens))
        for tokens, bests in zip(ids, (cosines.amax(1), cosines.amax(0)), strict=True)
    )
    return {"precision": precision, "recall": recall, "f1": 2 * precision * recall / (precision + recall)}


@pytest.mark.parametrize(
    ("measure", "idf", "batch"), [("f1", False, 1), ("recall", True, 40), ("precision", True, 999)]
)
def test_scores_follow_the_papers_equations_in_any_batch(tiny, measure, idf, batch):
    draw = random.Random(0)

    def texts(count):
        return [" ".join(draw.choices("abcdefgh", k=draw.choice([1, 2, 5, 9, 30]))) for _ in range(count)]

    references, outputs = [texts(draw.randint(1, 3)) for _ in range(12)], texts(6) * 2
    model = transformers.AutoModelForMaskedLM.from_pretrained(tiny / "bert")
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny / "bert")
    documents = [tokenizer(text, truncation=True)["input_ids"] for own in references for text in own]

    def weight(token):
        return math.log((len(documents) + 1) / (sum(token in ids for ids in documents) + 1)) if idf else token > 2

    expected = [
        100 * max(by_the_paper(model, tokenizer, output, reference, weight)[measure] for reference in own)
        for output, own in zip(outputs, references, strict=True)
    ]
    metric = bertscore(references, model=str(tiny / "bert"), layer=2, measure=measure, idf=idf, batch_tokens=batch)
    assert metric.counts(outputs)[:, 0] == pytest.approx(expected, abs=1e-3)


def test_an_empty_output_scores_0_and_a_text_that_is_cut_is_counted(tiny, tmp_path):
    fits, too_long = " ".join("a" * 14), " ".join("a" * 15)
    metric = bertscore([["a b"], [fits], [fits], [too_long]], model=str(tiny / "bert"), layer=1)
    [measured] = measure_texts(metric, [[" ", fits, too_long, fits]], tmp_path / "scores")
    assert measured.counts[:, 0] == pytest.approx([0, 100, 100, 100], abs=1e-3)
    assert measured.tallies == {"outputs or references cut to the model's length": 2}


def test_each_distinct_text_is_encoded_once(tiny, tmp_path, monkeypatch):
    metric = bertscore([["a", "b"], ["b", "c"], ["d"]], model=str(tiny / "bert"), layer=1, batch_tokens=1)
    matcher, rows = metric.load("cpu"), []
    monkeypatch.setattr("nlgbench_plugins.learned.token_matching._BATCHES_A_ROUND", 1)
    monkeypatch.setattr(metric, "load", lambda device: matcher)
    matcher.encoder.model.register_forward_hook(lambda _, __, output: rows.extend(output.last_hidden_state))
    measure_texts(metric, [["a", "e", "e"], ["f", "f", "a"]], tmp_path / "scores")
    assert len(rows) == len("abcdef")


def test_the_signature_states_the_layer_and_with_idf_the_references():
    assert "layer:17" in bertscore([["a"]]).signature
    assert bertscore([["a"]]).signature == bertscore([["b"]], layer=17, batch_tokens=9).signature
    assert bertscore([["a"]], idf=True).signature != bertscore([["b"]], idf=True).signature


def test_a_model_that_changes_in_its_folder_scores_again(tiny, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folder, store = shutil.copytree(tiny / "bert", tmp_path / "mine"), tmp_path / "store" / "scores"
    measure_texts(metric := bertscore([["a"]], model="mine", layer=1), [["b"]], store)
    (folder / "model.safetensors").write_bytes(b"trained again")
    assert count_unscored(metric, [["b"]], store) == 1


def test_a_layer_is_never_guessed(tiny):
    with pytest.raises(BenchError, match=r"--set bertscore\.layer="):
        Settings(model="someone/new-model")
    with pytest.raises(BenchError, match="no layer 4, only 3"):
        bertscore([["a"]], model=str(tiny / "bert"), layer=4).counts(["a"])


def test_the_plugin_imports_nothing_heavy():
    heavy = "{'openai', 'torch', 'transformers'}"
    code = f"import sys, nlgbench_plugins.learned.plugin; assert not {heavy} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


OUTPUTS = ["The Mill is a cheap pub by the river.", "there is café , a café <num>", "Zizzi serves no food"]
REFERENCES = [
    ["By the riverside you will find The Mill, a low-priced pub.", "The Mill is a pub."],
    ["Café Rouge has 5 stars."],
    ["Families are welcome at Zizzi.", "Zizzi sells Italian food.", "It rains."],
]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [  # from bert-score 0.3.13 with transformers 4.57.6
        ({}, [0.943432, 0.816957, 0.940736]),
        ({"idf": True, "measure": "recall"}, [0.967419, 0.805088, 0.932824]),
    ],
)
def test_scores_equal_the_bert_score_package_on_a_real_model(on_the_hub, settings, expected):
    metric = bertscore(REFERENCES, model=on_the_hub("FacebookAI/roberta-base"), **settings)
    assert metric.counts(OUTPUTS)[:, 0] / 100 == pytest.approx(expected, abs=1e-5)
