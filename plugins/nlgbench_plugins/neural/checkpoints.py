"""Tensors and a little JSON in one safetensors file, written whole or not at all."""

import json
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from safetensors.torch import save
from torch import Tensor

from nlgbench.files import replacing

Groups = dict[str, dict[str, Tensor]]

#: The file starts with its header's length in this many bytes. The data start at a multiple of it.
_WORD = 8


def write(path: Path, groups: Groups, facts: Any) -> None:
    """Write one tensor at a time. safetensors' own writer first copies them all from a GPU, and refuses tied ones."""
    flat = {f"{group}/{name}": tensor for group, tensors in groups.items() for name, tensor in tensors.items()}
    names = sorted(flat, key=lambda name: (-flat[name].element_size(), name))  # so that each is aligned
    types = {dtype: _type_name(dtype) for dtype in {tensor.dtype for tensor in flat.values()}}
    header: dict[str, Any] = {"__metadata__": {"facts": json.dumps(facts)}}
    end = 0
    for name in names:
        start, end = end, end + flat[name].nbytes
        header[name] = {"dtype": types[flat[name].dtype], "shape": flat[name].shape, "data_offsets": [start, end]}
    encoded = json.dumps(header).encode()
    encoded += b" " * (-len(encoded) % _WORD)
    with replacing(path) as temporary, temporary.open("wb") as file:
        file.write(len(encoded).to_bytes(_WORD, "little") + encoded)
        for name in names:
            if flat[name].numel():
                file.write(flat[name].detach().cpu().contiguous().view(-1).view(torch.uint8).numpy().data)


def read(path: Path) -> tuple[Groups, Any]:
    """The tensors are mapped from the file, so they take no memory that the system cannot reclaim."""
    groups: Groups = {}
    with safe_open(path, framework="pt") as file:
        for key in file.keys():  # noqa: SIM118 (the file is not iterable)
            group, name = key.split("/", 1)
            groups.setdefault(group, {})[name] = file.get_tensor(key)
        return groups, json.loads(file.metadata()["facts"])


def _type_name(dtype: torch.dtype) -> str:
    """What safetensors calls a type."""
    example = save({"example": torch.zeros(1, dtype=dtype)})
    return json.loads(example[_WORD : -dtype.itemsize])["example"]["dtype"]
