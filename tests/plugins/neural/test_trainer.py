import os
from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest
import torch
from torch import nn

from nlgbench import BenchError, Progress
from nlgbench_plugins.lstm_conc import LstmConc
from nlgbench_plugins.neural import LstmEncoder, Model, Settings, Trained, TrainingContext, last_real, trainer
from nlgbench_plugins.neural.corpus import PackedTexts, ParallelCorpus, Sources
from nlgbench_plugins.neural.hardware import training_precision


class Killed(Exception):
    pass


class KilledAt(Progress):
    def __init__(self, step):
        super().__init__()
        self.step, self.seen = step, []

    def __call__(self, done, total=None, stage=""):
        if stage.startswith("epoch"):
            self.seen.append(done)
            if done == self.step:
                raise Killed


def test_a_run_killed_again_and_again_ends_with_the_same_bytes_and_curve(name, trial):
    unbroken, broken = trial(name), trial(name)
    expected = unbroken.train(batch_size=24)  # three steps in an epoch
    for step, seconds, done in [(2, 0, [1, 2]), (5, 1000, [2, 3, 4, 5]), (6, 0, [4, 5, 6])]:
        with pytest.raises(Killed):
            broken.train(killed := KilledAt(step), batch_size=24, checkpoint_seconds=seconds)
        assert killed.seen == done
    resumed = broken.train(KilledAt(None), batch_size=24)
    assert resumed.seen == [6]
    assert broken.weights() == unbroken.weights()
    assert (resumed.curves, resumed.facts) == (expected.curves, expected.facts)
    assert {path.suffix for path in broken.folder.rglob("*.*")} == {".safetensors", ".json"}


def test_another_seed_gives_another_model(trial):
    one, other = trial("lstm_conc"), trial("lstm_conc")
    one.train(seed=1), other.train(seed=2)
    assert one.weights() != other.weights()


@pytest.mark.parametrize("clip", [0.01, 100.0])
def test_steps_equal_those_of_torchs_adam_with_clipping(trial, clip):
    data = trial("lstm_conc")
    config = data.config(clip=clip, dropout=0.0, precision="float32")
    made = Trained.new(LstmConc, data.train_set, config, data.task, 0)
    plain, corpus, step = deepcopy(made.model), made.corpus(data.train_set), trainer.Stepper(made.model, config)
    optimiser = torch.optim.Adam(plain.parameters(), lr=0.05)
    for batch in map(corpus.take, corpus.shuffled(16, 0)):
        step(batch, 0.05)
        optimiser.zero_grad()
        torch.div(*plain.loss(batch)).backward()
        nn.utils.clip_grad_norm_(plain.parameters(), clip)
        optimiser.step()
    torch.testing.assert_close(made.model.state_dict(), plain.state_dict(), atol=1e-3, rtol=0)


@pytest.mark.parametrize(
    ("schedule", "expected"),
    [
        ({"anneal": 0.0, "decay": 0.5, "warmup": 2}, [3, 6, 6, 3, 3, 3]),
        ({}, [6, 5, 4, 3, 2, 1]),
        ({"anneal": 0.5}, [6, 6, 6, 6, 4, 2]),
    ],
)
def test_the_learning_rate_warms_up_decays_and_anneals(trial, monkeypatch, schedule, expected):
    rates = []
    monkeypatch.setattr(trainer.Stepper, "__call__", lambda _, batch, rate: rates.append(rate) or (torch.ones(()), 1))
    trial("rating_only").train(batch_size=24, learning_rate=6.0, **schedule)
    assert rates == pytest.approx(expected)


def test_resuming_with_the_earlier_facts_counts_each_models_parameters_once(trial, tmp_path):
    data, progress = trial("lstm_conc"), Progress()
    context = TrainingContext(data.train_set, data.dev_set, tmp_path, data.config(), data.task, "cpu", 0, progress)
    models = [context.train(kind, part).model for kind, part in [(LstmConc, ""), (Sentiment, "judge")] * 2]
    assert progress.facts["parameters"] == sum(weight.numel() for each in models[:2] for weight in each.parameters())


@pytest.mark.parametrize(
    ("losses", "best"),
    [([3, 4, 5, 6, 7], 1), ([9, 8, 7, 6, 7, 5, 5, 6], 6), ([9, 8, 7, 6, 5, 4, 3, 2, 1], 9)],
    ids=["five epochs at least", "two without a gain", "the last epoch"],
)
def test_training_stops_by_the_thesiss_rule_and_keeps_the_best_epoch(trial, monkeypatch, losses, best):
    seen = []

    def scripted(model, corpus, config):
        seen.append(model.output.bias.detach().clone())
        return losses[len(seen) - 1]

    monkeypatch.setattr(trainer, "mean_loss", scripted)
    run = trial("lstm_conc")
    progress = run.train(batch_size=72, min_epochs=5, patience=2, max_epochs=9, encoder_epochs=0)
    assert [point["dev"] for point in progress.curves["loss"]] == losses
    assert progress.facts["best_epoch"] == best
    assert len(list(run.folder.rglob("*.epoch-*"))) == 1
    assert Trained.load(LstmConc, run.folder / "model", run.config(), "cpu").model.output.bias.equal(seen[best - 1])


def test_the_recorded_loss_is_the_saved_models_cross_entropy_of_a_token(trial):
    run = trial("lstm_conc")
    progress = run.train(precision="float32")
    saved = Trained.load(LstmConc, run.folder / "model", run.config(), "cpu")
    tokens = sum(len(saved.lexicon.target_ids(text)) + 1 for example in run.dev_set for text in example.references)
    assert progress.curves["loss"][-1]["dev"] == pytest.approx(-sum(saved.score(run.dev_set)) / tokens, rel=1e-5)
    assert progress.facts["parameters"] == sum(weight.numel() for weight in saved.model.parameters())
    assert progress.facts["precision"] == "float32"


def test_an_epoch_has_every_text_once_little_padding_and_an_order_of_its_own():
    lengths = np.random.default_rng(0).integers(25, 120, 5000)
    texts = PackedTexts(([4] * length for length in lengths), "cpu")
    corpus = ParallelCorpus(Sources(texts, torch.zeros(5000, 0)), texts, np.arange(5000))
    batches = corpus.shuffled(32, 1)
    assert sorted(np.concatenate(batches)) == list(range(5000))
    assert sum(lengths[rows].max() * len(rows) for rows in batches) < 1.02 * lengths.sum()
    assert len({frozenset(rows) for rows in batches} & {frozenset(rows) for rows in corpus.shuffled(32, 2)}) == 0


def test_a_step_reads_no_value_back_from_the_device(trial, monkeypatch):
    monkeypatch.setattr("nlgbench_plugins.neural.attention.COMPILED_ON", None)
    data = trial("lstm_att")
    made = Trained.new(data.module.LstmAtt, data.train_set, data.config(), data.task, 0)
    corpus, step = made.corpus(data.train_set), trainer.Stepper(made.model, made.config)
    with monkeypatch.context() as patch:
        for reading in ("item", "tolist", "numpy", "nonzero", "cpu", "__bool__", "__int__", "__float__", "__index__"):
            patch.setattr(torch.Tensor, reading, None)
        losses = [step(corpus.take(np.arange(8)), 0.01)[0] for _ in range(3)]
    assert losses[2] < losses[0]


@pytest.mark.parametrize(("epochs", "kernels"), [(2, None), (100, "32")])
def test_only_a_long_training_shrinks_the_cache_of_kernels(trial, monkeypatch, epochs, kernels):
    monkeypatch.setattr(os, "environ", {})
    with pytest.raises(Killed):
        trial("lstm_conc").train(KilledAt(1), batch_size=8, max_epochs=epochs)
    assert os.environ.get("ONEDNN_PRIMITIVE_CACHE_CAPACITY") == kernels


def test_a_loss_that_is_not_finite_fails_and_leaves_no_model(trial):
    run = trial("lstm_conc")
    with pytest.raises(FloatingPointError, match=r"learning.rate"):
        run.train(learning_rate=1e38)
    assert not (run.folder / "model").exists()


def test_a_step_whose_gradient_overflows_is_as_if_never_taken(trial, device):
    data = trial("lstm_conc")
    config = data.config(dropout=0.0, precision="float32")
    runs = [Trained.new(LstmConc, data.train_set, config, data.task, 0) for _ in range(2)]
    clean, overflowing = (trainer.Stepper(run.model.to(device), config) for run in runs)
    batch = runs[0].corpus(data.train_set).take(np.arange(8))
    with overflowing.model.output.bias.register_hook(lambda gradient: gradient + torch.inf):
        overflowing(batch, 0.05)
    clean(batch, 0.05), overflowing(batch, 0.05)
    torch.testing.assert_close(overflowing.model.state_dict(), clean.model.state_dict())
    assert (clean.skipped, overflowing.skipped) == (0, 1)


def test_skipped_steps_are_recorded_and_too_many_end_the_training(trial, monkeypatch):
    real, bad = nn.utils.get_total_norm, [torch.tensor(torch.nan)]
    monkeypatch.setattr(nn.utils, "get_total_norm", lambda *a, **k: bad.pop() if bad else real(*a, **k))
    assert trial("rating_only").train(batch_size=24).facts["skipped_steps"] == 1
    bad += [torch.tensor(torch.inf)] * 2
    with pytest.raises(FloatingPointError, match="not finite in 2 of 3 steps"):
        trial("rating_only").train(batch_size=24)


def test_float16_is_recorded_for_recurrent_layers_on_a_gpu():
    lstm, gpu, cpu = nn.Sequential(nn.LSTM(1, 1)), torch.device("cuda"), torch.device("cpu")
    assert trainer.precision_used(lstm, "bfloat16", gpu) == "bfloat16 and float16"
    for case in (lstm, "float32", gpu), (lstm, "bfloat16", cpu), (nn.Linear(1, 1), "bfloat16", gpu):
        assert trainer.precision_used(*case) == case[1]


def test_running_out_of_memory_names_the_setting_to_lower(trial, monkeypatch, device):
    run = trial("lstm_conc")
    run.train(device=device)
    monkeypatch.setattr(LstmConc, "condition", lambda *_: torch.empty(2**50, dtype=torch.uint8, device=device))
    with pytest.raises(BenchError, match="--set generation_batch=128"):
        run.generate(device=device)
    with pytest.raises(BenchError, match="--set batch_size=8"):
        trial("lstm_conc").train(device=device)


def test_training_with_no_development_texts_is_refused(trial):
    with pytest.raises(BenchError, match="dev has 0"):
        trial("lstm_conc", dev_set=[]).train()


@pytest.mark.parametrize(("native", "expected"), [(True, "bfloat16"), (False, "float32")])
def test_bfloat16_is_chosen_only_where_the_processor_has_it(monkeypatch, native, expected):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": native})
    assert training_precision("auto", torch.device("cpu")) == expected


@pytest.mark.parametrize(
    "bad", [{"batch_size": 0}, {"temperature": -1}, {"dropout": 1}, {"learning_rate": float("nan")}]
)
def test_a_setting_out_of_range_is_named(bad):
    with pytest.raises(BenchError, match=f"{next(iter(bad))} is"):
        replace(Settings(), **bad)


class Sentiment(Model):
    def __init__(self, config, sizes):
        super().__init__()
        self.encoder, self.output = LstmEncoder(sizes.target, 8, 8), nn.Linear(8, 1)

    @staticmethod
    def features(input):
        return [input.fields["rating"] > 3]

    def forward(self, batch):
        return self.output(last_real(self.encoder(batch.target), batch.target))

    def loss(self, batch):
        labels = batch.source.features
        return nn.functional.binary_cross_entropy_with_logits(self(batch), labels, reduction="sum"), len(labels)


def test_the_trainer_fits_a_classifier_too(trial, tmp_path):
    data, progress, config = trial("lstm_conc"), Progress(), Settings(batch_size=8, learning_rate=0.05, max_epochs=5)
    context = TrainingContext(data.train_set, data.dev_set, tmp_path, config, data.task, "cpu", 0, progress)
    context.train(Sentiment, "judge").save(tmp_path / "judge")
    judge = Trained.load(Sentiment, tmp_path / "judge", config, "cpu")
    verdicts = [logit > 0 for (logit,) in judge.apply(judge.model, data.dev_set)]
    assert verdicts == ["love" in text for example in data.dev_set for text in example.references]
    assert list(progress.curves) == ["judge loss"]
