"""Every neural system on a simulated device, which refuses a tensor from the CPU as a GPU does.

Its tensors say that they are on `meta`, and keep their values on the CPU. Real `meta` tensors and fake CUDA tensors
have no values, so no search could run on them.
"""

import pytest
import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode, return_and_correct_aliasing
from torch.utils._pytree import tree_leaves, tree_map_only

from nlgbench import Progress
from nlgbench_tasks.e2e.plugin import E2E

aten = torch.ops.aten
FOR_E2E = ["lstm2lstm", "cnn2lstm", "seq2seq_rerank", "pragmatic"]
FOR_REVIEWS = ["product_id", "lstm_lstm", "lstm_att", "lstm_conc", "lda_conc", "static_att", "transformer", "lstm_copy"]
INDEXING = {aten.index, aten.index_put, aten.index_put_, aten._index_put_impl_}


class Elsewhere(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, held):
        with torch.inference_mode(held.is_inference()):
            layout = {"strides": held.stride(), "storage_offset": held.storage_offset()}
            tensor = cls._make_wrapper_subclass(cls, held.shape, dtype=held.dtype, device="meta", **layout)
        tensor.held = held
        return tensor

    @classmethod
    def __torch_dispatch__(cls, operation, types, arguments=(), named=None):
        return simulate(operation, arguments, named or {})

    def tolist(self):
        return self.held.tolist()


def simulate(operation, arguments, named):
    def tensors(tree):
        return [each for each in tree_leaves(tree) if isinstance(each, torch.Tensor)]

    given = tensors((arguments, named))
    away = any(isinstance(each, Elsewhere) for each in given)
    if away and operation is not aten.copy_.default:
        # A GPU does take single numbers from the CPU, and indices into its own tensors.
        checked = tensors((arguments[0], arguments[2:])) if operation.overloadpacket in INDEXING else given
        assert all(isinstance(each, Elsewhere) or not each.dim() for each in checked), f"{operation} mixes devices"
    if named.get("device") is not None:
        away, named = named["device"].type == "meta", named | {"device": torch.device("cpu")}
    plain_arguments, plain_named = tree_map_only(Elsewhere, lambda each: each.held, (arguments, named))
    result = operation(*plain_arguments, **plain_named)
    if away and torch.Tag.inplace_view in operation.tags:
        return return_and_correct_aliasing(operation, arguments, named, arguments[0])
    if operation._schema.is_mutable:
        owners = {id(getattr(each, "held", each)): each for each in given}
        return tree_map_only(torch.Tensor, lambda each: owners.get(id(each), each), result)
    return tree_map_only(torch.Tensor, Elsewhere, result) if away else result


class Operations(TorchDispatchMode):
    def __torch_dispatch__(self, operation, types, arguments=(), named=None):
        if operation.overloadpacket in (aten.to, aten.type_as):  # inference mode leaves these whole
            with self:
                return operation.decompose(*arguments, **named or {})
        return simulate(operation, arguments, named or {})


class Literals(TorchFunctionMode):
    """torch drops the values of a list that is made into a `meta` tensor."""

    def __torch_function__(self, function, types, arguments=(), named=None):
        named = dict(named or {})
        if function in (torch.tensor, torch.as_tensor) and (device := named.pop("device", None)):
            return function(*arguments, **named).to(device)
        if function is torch.Tensor.new_tensor:
            return torch.tensor(arguments[1], dtype=named.get("dtype", arguments[0].dtype)).to(arguments[0].device)
        if function in (torch.Tensor.__getitem__, torch.Tensor.__setitem__) and arguments[0].is_meta:
            tensor, index, *value = arguments
            parts = index if isinstance(index, tuple) else (index,)
            index = tuple(torch.tensor(part) if isinstance(part, list) else part for part in parts)
            arguments = (
                tensor,
                index,
                *(
                    torch.as_tensor(each, dtype=tensor.dtype).to("meta") if not torch.is_tensor(each) else each
                    for each in value
                ),
            )
        return function(*arguments, **named)


@pytest.fixture
def elsewhere(monkeypatch):
    """The device's name. It has neither autocast nor kernels for lists of tensors."""
    for name in ("autocast", "is_autocast_enabled"):
        real = getattr(torch, name)
        monkeypatch.setattr(torch, name, lambda kind="cpu", *more, real=real, **named: real("cpu", *more, **named))
    norm = torch.nn.utils.get_total_norm
    monkeypatch.setattr(torch.nn.utils, "get_total_norm", lambda tensors, **_: norm(tensors))
    with Literals(), Operations():
        yield "meta"


def test_the_simulated_device_computes_and_refuses_a_tensor_from_the_cpu(elsewhere):
    numbers = torch.arange(3, device=elsewhere)
    assert (numbers * torch.tensor([2, 3, 4], device=elsewhere))[[1, 2]].tolist() == [3, 8]
    with pytest.raises(AssertionError, match="mixes devices"):
        numbers + torch.arange(3)
    with pytest.raises(AssertionError, match="mixes devices"):
        torch.arange(3)[numbers]


@pytest.mark.filterwarnings("ignore:.*copying from a non-meta parameter")
@pytest.mark.parametrize("system", FOR_REVIEWS + FOR_E2E)
def test_a_system_trains_and_searches_with_every_tensor_on_its_device(system, trial, elsewhere):
    run = trial(system)
    if system in FOR_E2E:
        run.task = E2E()
        run.train_set = run.dev_set = list(map(run.task.mask, run.task.demo(None, Progress()).splits["train"][:2]))
    run.train_set, run.dev_set = run.train_set[:4], run.dev_set[:2]
    run.train(device=elsewhere, max_epochs=1, batch_size=64)
    for search in {"beam": 1, "temperature": 1.0}, {"beam": 2}:
        assert run.generate(device=elsewhere, max_length=3, **search) == run.generate(max_length=3, **search)
