"""Every neural system on each device. With the CPU as the device, these show that the tests themselves work."""

import pytest

from nlgbench import Progress
from nlgbench_tasks.e2e.plugin import E2E

FOR_REVIEWS = ["product_id", "lstm_lstm", "lstm_att", "lstm_conc", "lda_conc", "static_att", "transformer", "lstm_copy"]
FOR_E2E = ["lstm2lstm", "cnn2lstm", "seq2seq_rerank", "pragmatic"]


@pytest.fixture(scope="module")
def slots():
    task = E2E()
    train = [task.mask(example) for example in task.demo(None, Progress()).splits["train"]]
    return {"train_set": train[:12], "dev_set": train[12:16], "task": task}


@pytest.fixture(params=FOR_REVIEWS + FOR_E2E)
def new_trial(request, trial, slots):
    return lambda: trial(request.param, **slots if request.param in FOR_E2E else {})


def test_a_system_trains_as_in_float32_on_the_cpu_and_its_model_moves_between_devices(new_trial, device):
    tuned, plain = new_trial(), new_trial()
    curves = tuned.train(device=device, precision="bfloat16", dropout=0.0).curves
    expected = plain.train(precision="float32", dropout=0.0).curves
    assert expected
    assert curves == {name: [pytest.approx(point, rel=0.03) for point in curve] for name, curve in expected.items()}
    for run, search in (tuned, {"beam": 1, "temperature": 1.0}), (plain, {"beam": 3}):
        texts = run.generate(device=device, max_length=12, **search)
        assert [bool(text) for text in texts] == [True] * len(run.inputs)
        assert run.generate(device="cpu", max_length=12, generation_batch=6, **search) == texts


@pytest.mark.parametrize("system", ["lstm_conc", "lstm_att", "transformer"])
def test_a_system_learns_with_dropout_and_goes_on_from_its_checkpoint(system, trial, device):
    run = trial(system)
    first = run.train(device=device, max_epochs=1).curves["loss"]
    curve = run.train(device=device, max_epochs=3).curves["loss"]
    assert curve[:1] == first
    assert curve[2]["dev"] < curve[0]["dev"]
