"""Training from CUDA graphs. On a CPU nothing is recorded, so there these test the buckets alone."""

import numpy as np
import pytest
import torch

from nlgbench import BenchError
from nlgbench_plugins.lstm_att import LstmAtt
from nlgbench_plugins.neural import Trained
from nlgbench_plugins.neural.corpus import PackedTexts, ParallelCorpus, Sources
from nlgbench_plugins.neural.graphs import bucketed


def test_loss_and_gradients_equal_those_without_graphs_as_shapes_come_and_go(trial, device):
    data = trial("lstm_att")
    found = {}
    for graphs in (False, True):
        made = Trained.new(LstmAtt, data.train_set, data.config(cuda_graphs=graphs, dropout=0.0), data.task, 0)
        model = made.model.to(device, torch.float64)
        corpus, found[graphs] = made.corpus(data.train_set), []
        for rows in corpus.in_order(16) + corpus.shuffled(16, 0):
            loss, _ = model.loss(corpus.take(rows))
            found[graphs].append([loss.detach(), *torch.autograd.grad(loss, list(model.parameters()))])
    assert len(model.attention.graphs.recorded) in ([0] if device == "cpu" else [2, 3, 4])
    torch.testing.assert_close(found[True], found[False])


def test_a_backward_pass_whose_memory_a_later_call_has_used_is_refused(trial, device):
    data = trial("lstm_att")
    made = Trained.new(LstmAtt, data.train_set, data.config(cuda_graphs=True), data.task, 0)
    model, batch = made.model.to(device), made.corpus(data.train_set).take(np.arange(4))
    with pytest.raises(BenchError, match="may call decode only once"):
        (model.loss(batch)[0] + model.loss(batch)[0]).backward()


def test_each_replay_draws_new_dropout(trial, device):
    data = trial("lstm_att")
    made = Trained.new(LstmAtt, data.train_set, data.config(cuda_graphs=True, dropout=0.5), data.task, 0)
    model, losses = made.model.to(device), set()
    for _ in range(3):
        loss, _ = model.loss(made.corpus(data.train_set).take(np.arange(16)))
        loss.backward()
        losses.add(loss.item())
    assert len(losses) == 3


def test_training_from_graphs_in_bfloat16_follows_plain_training_on_the_cpu(trial, device):
    run = trial("lstm_att")
    curve = run.train(device=device, cuda_graphs=True, precision="bfloat16", dropout=0.0).curves["loss"]
    expected = trial("lstm_att").train(precision="float32", dropout=0.0).curves["loss"]
    assert curve == [pytest.approx(point, rel=0.03) for point in expected]
    assert run.generate(device=device, cuda_graphs=True) == run.generate(device=device)


def test_an_epoch_of_the_thesiss_lengths_has_few_shapes_and_few_idle_steps():
    random = np.random.default_rng(0)
    words, targets = (PackedTexts(([4] * n for n in random.integers(25, 130, 10_000)), "cpu") for _ in range(2))
    corpus = ParallelCorpus(Sources(words, torch.zeros(10_000, 0)), targets, np.arange(10_000))
    batches = [bucketed(corpus.take(rows)) for rows in corpus.shuffled(50, 0)]
    assert len({(batch.source.words.ids.shape, batch.target.ids.shape) for batch in batches}) < 40
    assert sum(batch.target.ids.numel() for batch in batches) < 1.07 * targets.lengths.sum()
