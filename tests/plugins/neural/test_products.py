import pytest
import torch
from torch import nn

from nlgbench_plugins.neural import attention, products
from nlgbench_plugins.neural.products import FixedShapeProducts


@pytest.mark.parametrize("fickle", [False, True], ids=["this kernel", "a kernel that rounds by the shape"])
@torch.inference_mode()
def test_a_large_layer_gives_a_row_the_same_bits_in_any_batch_and_is_right_to_float32(fickle, monkeypatch):
    if fickle:
        product = products._Packed._product
        monkeypatch.setattr(products._Packed, "_product", lambda *given: product(*given) + len(given[1]) / 1e8)
    torch.manual_seed(0)
    layer, rows = nn.Linear(512, 2500).double(), torch.randn(350, 512, dtype=torch.float64)
    exact = layer(rows)
    with FixedShapeProducts():
        together = layer(rows.view(35, 10, -1)).flatten(0, 1)
        assert layer(rows.flip(0)).flip(0).equal(together)
        assert all(layer(rows[start:stop]).equal(together[start:stop]) for start, stop in [(0, 1), (349, 350), (5, 38)])
    assert 0 < (together - exact).abs().max() < 1e-5


def test_a_weight_made_on_the_way_is_not_remembered():
    rows, weight = torch.ones(1, 512, dtype=torch.float64), torch.empty(512, 512, dtype=torch.float64)
    with FixedShapeProducts():
        assert [nn.functional.linear(rows, weight.fill_(value))[0, 0] for value in (1, 2)] == [512, 1024]


@pytest.mark.parametrize("search", [{"temperature": 1.0}, {"beam": 3}])
def test_a_model_writes_the_same_in_any_batch_with_its_layers_counted_as_large(trained, monkeypatch, search):
    exact = trained.generate(max_length=12, **search)
    monkeypatch.setattr(products, "LARGE", 0)
    monkeypatch.setattr(products, "HUGE", 0)
    monkeypatch.setattr(attention, "MANY_UNITS", 0)
    assert trained.generate(max_length=12, **search) == exact
    assert trained.generate(max_length=12, generation_batch=7, **search) == exact
