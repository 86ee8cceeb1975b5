import torch
from safetensors.torch import load_file

from nlgbench_plugins.neural import checkpoints


def test_safetensors_reads_every_kind_of_tensor_that_is_written(tmp_path):
    weight = torch.randn(3, 5, requires_grad=True)
    tensors = {"weight": weight, "tied": weight, "turned": weight.T, "column": weight[:, 1], "é": torch.empty(0, 2)}
    for dtype in (torch.bool, torch.bfloat16, torch.int64, torch.float64):
        tensors |= {f"{dtype}": torch.arange(3).to(dtype), f"one {dtype}": torch.ones((), dtype=dtype)}
    checkpoints.write(path := tmp_path / "file", {"group": tensors}, {"step": 3})
    torch.testing.assert_close(load_file(path), {f"group/{name}": each for name, each in tensors.items()})
    assert checkpoints.read(path)[1] == {"step": 3}


def test_writing_copies_no_tensor_that_is_on_the_cpu(tmp_path):
    weight = torch.zeros(2**18)
    with torch.profiler.profile(profile_memory=True) as profile:
        checkpoints.write(tmp_path / "file", {"model": {"weight": weight, "tied": weight}}, None)
    assert 0 < max(event.cpu_memory_usage for event in profile.events()) < 100
