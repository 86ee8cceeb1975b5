import pytest
import torch
from torch import nn
from torch.nn import functional

from nlgbench_plugins.neural.loss import cross_entropy


@pytest.mark.parametrize(("margin", "least"), [(11, 0.99), (13, 0.998), (16, 0.9999)])
def test_in_bfloat16_a_confident_models_loss_and_gradients_are_within_a_hundredth_of_float32s(margin, least):
    torch.manual_seed(0)
    output, targets = nn.Linear(128, 50), torch.randint(50, (500,))
    rows = output.weight.detach()[targets]
    features = (margin * rows / rows.square().sum(1, keepdim=True) + torch.randn(500, 128) / 2).requires_grad_()
    inputs = [features, output.weight, output.bias]
    exact = functional.cross_entropy(output(features), targets, reduction="sum")
    assert (-exact / 500).exp() > least
    with torch.autocast("cpu", torch.bfloat16):
        quick = cross_entropy(features, output, targets)
    assert quick.item() == pytest.approx(exact.item(), rel=0.01)
    for ours, right in zip(torch.autograd.grad(quick, inputs), torch.autograd.grad(exact, inputs), strict=True):
        assert (ours - right).norm() < 0.01 * right.norm()
