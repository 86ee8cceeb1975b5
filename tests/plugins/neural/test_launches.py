"""A GPU waits for the launches of an attending LSTM's many small operations, so they are counted here."""

from dataclasses import replace

import numpy as np
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from nlgbench_plugins.lstm_att import LstmAtt
from nlgbench_plugins.neural import Tokens, Trained, attention


class Launches(TorchDispatchMode):
    count = 0

    def __torch_dispatch__(self, operation, types, arguments=(), keywords=None):
        self.count += not operation.is_view
        return operation(*arguments, **keywords or {})


def test_a_word_of_training_takes_few_operations(trial, monkeypatch):
    monkeypatch.setattr(attention, "COMPILED_ON", None)
    data = trial("lstm_att")
    made = Trained.new(LstmAtt, data.train_set, data.config(), data.task, 0)
    batch, counts = made.corpus(data.train_set).take(np.arange(2)), []
    for words in (5, 6):
        target = Tokens(torch.full((2, words), 4), torch.full((2,), words), 2 * words)
        with Launches() as launches:
            with torch.autocast("cpu", torch.bfloat16):
                loss, _ = made.model.loss(replace(batch, target=target))
            torch.autograd.grad(loss, list(made.model.parameters()))
        counts.append(launches.count)
    assert counts[1] - counts[0] <= 38
