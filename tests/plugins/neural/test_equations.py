"""Each system against its equations, written for one text at a time with nothing but matrix products."""

import math

import numpy as np
import pytest
import torch

from nlgbench import Example
from nlgbench_plugins.lda_conc import _with_topics
from nlgbench_plugins.neural import PAD, Generator, Trained, attention, beam_search, hardware, loss
from nlgbench_plugins.neural.encoder import LstmEncoder
from nlgbench_plugins.neural.recurrence import _Layer
from nlgbench_plugins.neural.topics import Topics


@pytest.fixture
def name(name):
    if name == "lstm_copy":
        pytest.skip("test_copying.py has its equations")
    return name


def cell(w, name, depth, x, h, c):
    """Equations 9 to 13."""
    sums = w[f"{name}.weight_ih_l{depth}"] @ x + w[f"{name}.weight_hh_l{depth}"] @ h
    i, f, g, o = (sums + w[f"{name}.bias_ih_l{depth}"] + w[f"{name}.bias_hh_l{depth}"]).chunk(4)
    c = f.sigmoid() * c + i.sigmoid() * g.tanh()
    return o.sigmoid() * c.tanh(), c


def embed(table, id):
    """A one-hot vector times a matrix. What training never saw is a vector of zeros."""
    return table[id] * (id != 1)


def read(w, name, vectors):
    h = c = torch.zeros_like(w[f"{name}.weight_hh_l0"][0])
    states = []
    for x in vectors:
        h, c = cell(w, name, 0, x, h, c)
        states.append(h)
    return states


def context(w, prefix, query, states):
    """Equations 15 to 17."""
    e = [
        w[f"{prefix}energy.weight"] @ (w[f"{prefix}query.weight"] @ query + w[f"{prefix}key.weight"] @ h).tanh()
        for h in states
    ]
    return sum(alpha * h for alpha, h in zip(torch.cat(e).softmax(0), states, strict=True))


def recurrent_logits(name, w, description, r, review, kept=None):
    zero = torch.zeros_like(w["lstm.weight_hh_l0"][0])
    first, product = zero, zero[:0]
    if name == "product_id":
        product = embed(w["products.weight"], description[1])
    elif name not in ("rating_only", "lda_conc"):  # the topics are in r
        states = read(w, "encoder.forwards", [embed(w["encoder.embedding.weight"], id) for id in description])
    if name == "lstm_lstm":
        first = w["resize.weight"] @ states[-1] + w["resize.bias"]
    if name == "lstm_conc":
        product = states[-1]
    if name == "lstm_att":
        first = w["attention.key.weight"] @ states[-1]  # equation 18
    if name == "static_att":
        first = w["key.weight"] @ states[-1]
        product = context(w, "", torch.cat([first, r]), states)
    h1, c1, s, c2 = first, zero, first, zero
    for step, id in enumerate(review[:-1]):
        x = torch.cat([embed(w["embedding.weight"], id), r])
        if name == "lstm_att":
            product = context(w, "attention.", s, states)
        h1, c1 = cell(w, "lstm", 0, torch.cat([x, product]), h1, c1)
        top, c2 = cell(w, "lstm", 1, h1 if kept is None else h1 * kept[step], s, c2)
        s = top
        if name == "lstm_att":  # equation 19
            w_sp, w_cp, w_xp = w["attention.merge.weight"].split([len(s), len(product), len(x)], 1)
            top = w_sp @ s + w_cp @ product + w_xp @ x
        yield w["output.weight"] @ top + w["output.bias"]


def transformer_logits(name, w, description, r, review, heads=2):
    def linear(name, x):
        return x @ w[f"{name}.weight"].T + w[f"{name}.bias"]

    def norm(name, x):
        x = (x - x.mean(1, True)) / (x.var(1, correction=0, keepdim=True) + 1e-5).sqrt()
        return x * w[f"{name}.weight"] + w[f"{name}.bias"]

    def attend(name, x, memory, causal=False):
        keys, values = linear(f"{name}.key_and_value", memory).chunk(2, 1)
        found = []
        for q, k, v in zip(*(part.chunk(heads, 1) for part in (linear(f"{name}.query", x), keys, values)), strict=True):
            ends = [t + 1 if causal else len(k) for t in range(len(q))]
            found.append(
                torch.stack([(k[:n] @ q[t] / math.sqrt(len(q[t]))).softmax(0) @ v[:n] for t, n in enumerate(ends)])
            )
        return linear(f"{name}.merge", torch.cat(found, 1))

    def placed(table, ids):
        d = table.shape[1]
        waves = [
            [f(t / 10_000 ** (i / d)) for f in (math.sin, math.cos) for i in range(0, d, 2)] for t in range(len(ids))
        ]
        return torch.stack([embed(table, id) for id in ids]) + table.new_tensor(waves)

    def stack(side, x, source=None):
        for at in (f"{side}.0", f"{side}.1"):
            x = x + attend(f"{at}.own", *[norm(f"{at}.own_norm", x)] * 2, causal=source is not None)
            if source is not None:
                x = x + attend(f"{at}.cross", norm(f"{at}.cross_norm", x), source)
            x = x + linear(f"{at}.feed.3", linear(f"{at}.feed.1", norm(f"{at}.feed.0", x)).relu())
        return norm(f"{side}_norm", x)

    source = stack("encoder", placed(w["source_embedding.weight"], description))
    return linear("output", stack("decoder", placed(w["embedding.weight"], review[:-1]) + r @ w["rating"], source))


def untrained(trial, device="cpu", **changes):
    """A float64 model, and a padded batch of three texts, of which one is for a new product with a new word."""
    seen, new = trial.train_set[:8], trial.dev_set[0]
    new.input.fields["keywords"] += " Z"
    examples = [Example(example.input, example.references[:1]) for example in [*seen, new]]
    if trial.name == "lda_conc":
        topics = Topics.learn([example.input.text for example in seen], 3, 0)
        examples = [Example(_with_topics([e.input], topics)[0], e.references) for e in examples]
    (architecture,) = (
        value
        for value in vars(trial.module).values()
        if isinstance(value, type) and issubclass(value, Generator) and value.__module__ == trial.module.__name__
    )
    made = Trained.new(architecture, examples[:-1], trial.config(**changes), trial.task, 0)
    batch = made.model.to(device, torch.float64) and made.corpus(examples).take(np.array([0, 3, 8]))
    assert not batch.target.mask.all()
    return made.model, batch


def plain_losses(name, model, batch, kept=None):
    """Equation 20, for each text."""
    write, losses = transformer_logits if name == "transformer" else recurrent_logits, []
    for row, r in enumerate(batch.source.features):
        description, review = (
            text.ids[row, : text.lengths[row]].tolist() for text in (batch.source.words, batch.target)
        )
        more = {} if kept is None else {"kept": kept[:, row]}
        logits = write(name, dict(model.named_parameters()), description, r, review, **more)
        losses.append(-sum((z.exp() / z.exp().sum())[id].log() for z, id in zip(logits, review[1:], strict=True)))
    return torch.stack(losses)


def assert_same_loss_and_gradients(model, tuned, plain):
    torch.testing.assert_close(tuned, plain, rtol=1e-12, atol=0)
    names, weights = zip(*model.named_parameters(), strict=True)
    ours, theirs = (dict(zip(names, torch.autograd.grad(each / 7, weights), strict=True)) for each in (tuned, plain))
    torch.testing.assert_close(ours, theirs, rtol=1e-9, atol=1e-13)


def test_the_tuned_path_gives_the_loss_and_gradients_of_the_equations(name, trial, monkeypatch, device):
    model, batch = untrained(trial(name), device, dropout=0.0)
    monkeypatch.setattr(loss, "CPU_CHUNK", 4 * model.output.out_features)
    tuned, count = model.loss(batch)
    plain = plain_losses(name, model, batch)
    assert count == batch.target.mask.sum() - 3
    torch.testing.assert_close(model.score(batch), -plain, rtol=1e-12, atol=0)
    assert_same_loss_and_gradients(model, tuned, plain.sum())


@pytest.mark.parametrize("scale", [1, 10], ids=["first weights", "tanh saturated"])
def test_the_paths_for_large_layers_give_the_equations(trial, monkeypatch, scale):
    model, batch = untrained(trial("lstm_att"), dropout=0.0)
    model.attention.key.weight.data *= scale
    model.attention.query.weight.data *= scale
    expected = -plain_losses("lstm_att", model, batch).float()
    monkeypatch.setattr(hardware, "LARGE_WEIGHT", 0)
    batch.source.features.data = batch.source.features.float()
    model.float()
    with torch.inference_mode():
        assert "powers" in model.encode(batch.source)
        torch.testing.assert_close(model.score(batch), expected)
        state, ids, total = model.eval().encode(batch.source), batch.target.ids, 0
        for words, following in zip(ids.T, ids.T[1:], strict=False):
            logits, state = model.step(words, state)
            total += logits.log_softmax(1).gather(1, following[:, None])[:, 0] * (following != PAD)
        torch.testing.assert_close(total, expected)


@pytest.mark.parametrize("compiled_on", ["cpu", None], ids=["compiled", "as on a GPU"])
def test_attention_drops_units_between_its_layers_and_their_gradients_too(trial, monkeypatch, compiled_on):
    monkeypatch.setattr(attention, "COMPILED_ON", compiled_on)
    model, batch = untrained(trial("lstm_att"), dropout=0.2)
    layers, build = [], _Layer.__init__
    monkeypatch.setattr(_Layer, "__init__", lambda layer, *tensors: layers.append(layer) or build(layer, *tensors))
    tuned, _ = model.loss(batch)
    assert layers[0].dropout_mask is None
    assert layers[1].dropout_mask.unique().tolist() == [0, 1.25]
    assert layers[1].dropout_mask.mean() == pytest.approx(1, abs=0.1)
    assert_same_loss_and_gradients(model, tuned, plain_losses("lstm_att", model, batch, layers[1].dropout_mask).sum())


def test_a_gpus_attention_finds_the_beams_that_the_compiled_one_finds(trial, monkeypatch):
    model, batch = untrained(trial("lstm_att"), dropout=0.0)
    compiled = beam_search(model, batch.source, 3, 6)
    monkeypatch.setattr(attention, "COMPILED_ON", None)
    expected = [[(ids, pytest.approx(score)) for ids, score in found] for found in compiled]
    assert beam_search(model, batch.source, 3, 6) == expected


def test_a_gpus_attention_in_bfloat16_follows_the_exact_gradients(trial, monkeypatch):
    monkeypatch.setattr(attention, "COMPILED_ON", None)
    test_bfloat16_gradients_follow_the_exact_ones("lstm_att", trial)


def test_decoding_word_by_word_equals_decoding_a_whole_text(name, trial):
    model, batch = untrained(trial(name), dropout=0.0)
    whole, _ = model.decode(batch.target.ids, model.encode(batch.source))
    state, steps = model.encode(batch.source), []
    for words in batch.target.ids.T:
        logits, state = model.step(words, state)
        steps.append(logits)
    assert_same_loss_and_gradients(model, torch.stack(steps, 1).square().sum(), model.output(whole).square().sum())


def test_bfloat16_gradients_follow_the_exact_ones(name, trial):
    model, batch = untrained(trial(name), dropout=0.0)
    exact = torch.cat([each.flatten() for each in torch.autograd.grad(model.loss(batch)[0], model.parameters())])
    batch.source.features.data = batch.source.features.float()
    with torch.autocast("cpu", torch.bfloat16):
        quick, _ = model.float().loss(batch)
    rounded = torch.cat([each.flatten() for each in torch.autograd.grad(quick, model.parameters())])
    assert 0 < (rounded - exact).norm() < 0.05 * exact.norm()


def test_a_bidirectional_encoder_reads_each_text_backwards_from_its_own_end(trial):
    _, batch = untrained(trial("lstm_conc"))
    encoder = LstmEncoder(100, 4, 3, bidirectional=True).double()
    w = dict(encoder.named_parameters())
    for ids, length, states in zip(batch.target.ids, batch.target.lengths, encoder(batch.target), strict=True):
        vectors = [embed(w["embedding.weight"], id) for id in ids[:length]]
        both = [torch.stack(read(w, "forwards", vectors)), torch.stack(read(w, "backwards", vectors[::-1])[::-1])]
        torch.testing.assert_close(states[:length], torch.cat(both, 1))
