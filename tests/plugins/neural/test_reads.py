"""Tensors on the meta device have no values, so a model that reads one back fails there."""

from contextlib import nullcontext

import numpy as np
import pytest
import torch

from nlgbench_plugins.neural import START, Trained


@pytest.mark.parametrize(("system", "architecture"), [("transformer", "Transformer"), ("lstm_copy", "LstmCopy")])
def test_a_training_step_and_a_decoding_step_read_nothing_back(system, architecture, trial, monkeypatch):
    monkeypatch.setattr(torch, "is_autocast_enabled", lambda device: False)  # autocast does not know this device
    monkeypatch.setattr(torch, "autocast", lambda device, enabled: nullcontext())
    run = trial(system)
    made = Trained.new(getattr(run.module, architecture), run.train_set, run.config(), run.task, 0)
    model = made.model.to("meta")
    batch = made.corpus(run.train_set).take(np.arange(4))
    model.loss(batch)[0].backward()
    assert all(weight.grad.shape == weight.shape for weight in model.parameters())
    with torch.inference_mode():
        state = model.eval().encode(batch.source)
        for _ in range(3):
            logits, state = model.step(torch.full((4,), START, device="meta"), state)
    assert logits.is_meta
