"""Give a pretrained model's float32 products to oneDNN. torch's default, MKL, runs at half its speed on AMD's CPUs."""

from functools import partial
from typing import Any

import torch
import transformers
from torch import Tensor, nn
from torch.nn import functional

_LARGE_WEIGHT = 2**16
_FEW_ROWS = 96
#: On one thread, torch gives a convolution to oneDNN only if it has this many images.
_IMAGES = 16


def multiply_with_onednn(model: Any) -> None:
    """Speed up the linear layers of a model that will not be trained. They keep their types and weights."""
    if not torch.backends.mkldnn.is_available():
        return
    for layer in model.modules():
        if type(layer) in (nn.Linear, transformers.Conv1D) and _suits(layer.weight):
            transposed = isinstance(layer, transformers.Conv1D)
            if transposed:
                layer.weight.data = layer.weight.data.T.contiguous().T
            layer.forward = partial(_product, weight=layer.weight.T if transposed else layer.weight, bias=layer.bias)


def _suits(weight: Tensor) -> bool:
    return weight.is_cpu and weight.dtype == torch.float32 and weight.numel() >= _LARGE_WEIGHT


def _product(inputs: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """`functional.linear`, for a weight (outputs, units).

    oneDNN rearranges its second operand at each call, which is the larger cost where the rows are few. Those then
    become the filters of a convolution, whose pixels are the weight's rows.
    """
    outputs, units = weight.shape
    if inputs.numel() > _FEW_ROWS * units or outputs % _IMAGES:
        return functional.linear(inputs.contiguous().to_mkldnn(), weight, bias).to_dense()
    pixels = weight.view(_IMAGES, -1, 1, units).permute(0, 3, 1, 2)
    products = functional.conv2d(pixels, inputs.reshape(-1, units, 1, 1))  # (images, rows, pixels, 1)
    products = products.transpose(0, 1).contiguous().view(*inputs.shape[:-1], outputs)
    return products if bias is None else products.add_(bias)
