"""What depends on the device: precision and memory."""

import ctypes
import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn
from torch.nn import functional

from nlgbench import BenchError

# A product is large if its weight has this many numbers, or if it takes this many multiplications.
LARGE_WEIGHT, LARGE_PRODUCT = 2**17, 12_000_000


def device_of(model: nn.Module) -> torch.device:
    return next(model.parameters()).device


def training_precision(wanted: str, device: torch.device) -> str:
    """Resolve `auto`. Emulated bfloat16 is slower than float32, so it takes instructions made for it."""
    if wanted != "auto":
        return wanted
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device.type == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16", False)
    return "bfloat16" if native else "float32"


def computing_in(precision: str, device: torch.device) -> torch.autocast:
    """The context of a forward pass. Weights and the optimiser stay in float32."""
    return torch.autocast(device.type, torch.bfloat16, enabled=precision == "bfloat16")


def product_dtype(weight: Tensor) -> torch.dtype:
    """The type in which a matrix product with `weight` is computed here."""
    kind = weight.device.type
    return torch.get_autocast_dtype(kind) if torch.is_autocast_enabled(kind) else weight.dtype


def suits_onednn(weight: Tensor, rows: int = 1) -> bool:
    """Whether this is generation with a large product, for which oneDNN is twice as fast on some CPUs."""
    large = weight.numel() >= LARGE_WEIGHT or rows * weight.numel() >= LARGE_PRODUCT
    suits = large and weight.is_cpu and weight.dtype == torch.float32
    return suits and torch.is_inference_mode_enabled() and torch.backends.mkldnn.is_available()


def linear(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`functional.linear`, on oneDNN where that suits."""
    if not suits_onednn(weight, inputs.shape[:-1].numel()):
        return functional.linear(inputs, weight, bias)
    if bias is not None and bias.dim() > 1:
        return linear(inputs, weight).add_(bias)
    return functional.linear(inputs.contiguous().to_mkldnn(), weight, bias).to_dense()


def prepare_to_generate(model: nn.Module, device: torch.device) -> None:
    keep_freed_memory()
    model.to(device).eval()


def keep_freed_memory() -> None:
    """Make glibc reuse large blocks. It would map each one anew, and page faults then take a quarter of a step."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, most_mappings = -1, -4  # the numbers of mallopt's options
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(most_mappings, 0)
        mallopt(trim_threshold, 2**31 - 1)


def keep_few_kernels() -> None:
    """Shrink the two caches of oneDNN's kernels, which read their sizes at the process's first product.

    A real corpus has more shapes of batches than they hold. As their 1,024 entries come and go, they cut the heap
    into ever smaller pieces, and memory grows with every step.
    """
    for name in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(name, "32")


@contextmanager
def memory_set_by(name: str, value: int) -> Iterator[None]:
    """Turn running out of memory into an error that names the setting to lower."""
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        # The CPU's allocator raises a plain RuntimeError.
        if not isinstance(error, MemoryError | torch.OutOfMemoryError) and "can't allocate memory" not in str(error):
            raise
        raise BenchError(
            f"out of memory with {name} = {value}.\nLower it, for example with --set {name}={max(1, value // 2)}"
        ) from error
