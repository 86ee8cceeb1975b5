import random

import pytest

from nlgbench import BenchError, Inapplicable, Input, TestSet
from nlgbench.metrics.text_scores import measure_texts
from nlgbench_plugins.learned.faithfulness import Faithfulness, Settings

transformers = pytest.importorskip("transformers")


def faithfulness(premises, **settings):
    inputs = [Input(str(n), text, {"last": text[-1:]}) for n, text in enumerate(premises)]
    return Faithfulness(TestSet(inputs, [["a"]] * len(inputs)), Settings(**settings))


@pytest.mark.parametrize("model", ["deberta", "bart"])
@pytest.mark.parametrize("batch", [1, 50])
def test_scores_equal_transformers_pipeline_in_any_batch(tiny, model, batch):
    draw = random.Random(0)
    texts = [" ".join(draw.choices("abcdefgh", k=draw.choice([1, 2, 4, 20]))) for _ in range(24)]
    premises, outputs = texts[:12], texts[12:]
    classify = transformers.pipeline("text-classification", str(tiny / model), top_k=None, device="cpu")
    classes = classify([{"text": a, "text_pair": b} for a, b in zip(premises, outputs, strict=True)], truncation=True)
    expected = [100 * each["score"] for own in classes for each in own if each["label"] == "ENTAILMENT"]
    found = faithfulness(premises, model=str(tiny / model), batch_tokens=batch).counts(outputs)[:, 0]
    assert found == pytest.approx(expected, abs=1e-3) and found.std() > 1


def test_an_empty_output_scores_0_a_separator_is_text_and_a_cut_is_counted(tiny, tmp_path):
    metric = faithfulness(["a", "a", "a", " ".join("a" * 12), " ".join("a" * 13)], model=str(tiny / "bart"))
    [measured] = measure_texts(metric, [["", "b </s> c", "b < /s> c", "b", "b"]], tmp_path / "scores")
    empty, separator, spaced, fits, cut = measured.counts[:, 0]
    assert (empty, separator, fits) == (0, spaced, pytest.approx(cut, abs=1e-3))
    assert measured.tallies == {"empty outputs, scored 0": 1, "inputs or outputs cut to the model's length": 1}


def test_the_premise_and_the_class_can_be_chosen(tiny):
    model, labels = str(tiny / "deberta"), ["entailment", "neutral", "contradiction"]
    from_a_field = faithfulness(["a b c"], model=model, premise="h {last}").counts(["d"])[0, 0]
    each_class = [faithfulness(["h c"], model=model, label=label).counts(["d"])[0, 0] for label in labels]
    assert from_a_field == each_class[0] and sum(each_class) == pytest.approx(100)


def test_it_refuses_a_model_with_no_entailment_and_a_test_set_with_no_inputs(tiny):
    with pytest.raises(BenchError, match=r'no class "entailment".*\n.*faithfulness\.label'):
        faithfulness(["a"], model=str(tiny / "bert")).counts(["a"])
    with pytest.raises(Inapplicable, match="needs the inputs"):
        Faithfulness(TestSet([Input("1", "", {})], [["a"]]))


def test_the_default_model_notices_invented_pastries(on_the_hub):
    facts, true = "name[Aromi], eatType[coffee shop], area[city centre]", "Aromi is a coffee shop in the city centre"
    metric = faithfulness([facts] * 2, model=on_the_hub(Settings.model))
    faithful, invented = metric.counts([f"{true}.", f"{true} that sells fresh pastries."])[:, 0]
    assert faithful > 80 and invented < 20
