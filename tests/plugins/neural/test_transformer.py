"""The Transformer's blocks, cache and dropout. Its equations are tested with the other systems'."""

import numpy as np
import pytest
import torch

from nlgbench_plugins.neural import Sizes, multihead
from nlgbench_plugins.neural.corpus import PackedTexts, ParallelCorpus, Sources
from nlgbench_plugins.neural.dropout import add_dropped
from nlgbench_plugins.transformer import Transformer, TransformerSettings


@pytest.fixture
def model():
    torch.manual_seed(0)
    return Transformer(TransformerSettings(embedding=8, units=8), Sizes(30, 30, 0)).double().eval()


@pytest.fixture
def corpus():
    random = np.random.default_rng(0)
    inputs, texts = (
        PackedTexts((random.integers(4, 30, length) for length in lengths), "cpu")
        for lengths in ([0, 3, 4, 20, 2, 9], [38, 5, 1, 7, 38, 2])
    )
    return ParallelCorpus(Sources(inputs, torch.zeros(6, 0).double()), texts, np.arange(6))


@pytest.mark.parametrize(("padding", "blocks"), [(0, 6), (7, 3), (1000, 1)])
def test_a_batch_in_blocks_has_the_loss_and_gradients_of_its_texts_alone(model, corpus, monkeypatch, padding, blocks):
    monkeypatch.setattr(multihead, "BLOCK_PADDING", padding)
    batch, weights = corpus.take(np.arange(6)), list(model.parameters())
    assert len(multihead.Blocks.of(batch.source.words.mask).rows) == blocks
    losses = model.loss(batch)[0], sum(model.loss(corpus.take(np.array([row])))[0] for row in range(6))
    torch.testing.assert_close(*([loss, *torch.autograd.grad(loss, weights)] for loss in losses))


@torch.inference_mode()
def test_a_long_text_is_decoded_with_few_copies_of_the_cache(model, corpus):
    batch = corpus.take(np.array([0, 4]))
    states, steps = [model.encode(batch.source)], []
    for words in batch.target.ids.split(1, 1):
        features, state = model.decode(words, states[-1])
        states.append(state)
        steps.append(features)
    torch.testing.assert_close(torch.cat(steps, 1), model.decode(batch.target.ids, states[0])[0])
    assert len({state["cache 0"].data_ptr() for state in states[1:]}) == 4  # with room for 1, 16, 32 and 48 steps


@pytest.mark.parametrize("rows", [slice(None), slice(1), [1, 1, 0]], ids=["all", "a view", "picked"])
@torch.inference_mode()
def test_going_on_twice_from_one_state_changes_neither_continuation(model, corpus, rows):
    batch = corpus.take(np.array([0, 4]))
    ids, first = batch.target.ids, model.encode(batch.source)
    shared = model.decode(ids[:, 2:4], model.decode(ids[:, :2], first)[1])[1]
    ours = model.decode(ids[:, 4:6], shared)[1]
    other_ids = torch.cat([ids[:, :4], ids[:, 20:23]], 1)
    other, _ = model.decode(other_ids[rows, 4:], {name: each[rows] for name, each in shared.items()})
    torch.testing.assert_close(other, model.decode(other_ids, first)[0][rows, 4:])
    torch.testing.assert_close(model.decode(ids[:, 6:8], ours)[0], model.decode(ids[:, :8], first)[0][:, 6:])


@pytest.mark.parametrize("share", [0.0, 0.1, 0.5, 0.9])
def test_dropout_drops_its_share_of_units_and_scales_the_rest_and_their_gradients(share, device):
    torch.manual_seed(0)
    update = torch.ones(333, 301, device=device, requires_grad=True)
    added = add_dropped(torch.full_like(update, 2), update, share) - 2
    assert (added == 0).float().mean().item() == pytest.approx(share, abs=0.005)
    assert added[added != 0].unique().tolist() == pytest.approx([1 / (1 - share)], rel=1e-3)
    torch.testing.assert_close(torch.autograd.grad(added.sum(), update)[0], added)
