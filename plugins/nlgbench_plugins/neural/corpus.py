"""Inputs and texts as tensors on the device, and the batches cut from them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

PAD, UNKNOWN, START, END = range(4)
SPECIAL = 4

# Batches are sorted by length within pools of this many, so that they have little padding and still differ each epoch.
POOL = 100


@dataclass(frozen=True)
class Tokens:
    """A batch of texts. Each is START, its words and END, and then PAD."""

    ids: Tensor  # (batch, words)
    lengths: Tensor  # (batch,), START and END included
    count: int  # the sum of the lengths, known without asking the device

    @property
    def mask(self) -> Tensor:
        """True at real tokens: (batch, words)."""
        return self.ids != PAD


@dataclass(frozen=True)
class Source:
    """A batch of inputs: what `Generator.read` and `Generator.features` made of them."""

    words: Tokens
    features: Tensor  # (batch, features)


@dataclass(frozen=True)
class Batch:
    """Inputs, and one text for each."""

    source: Source
    target: Tokens


class PackedTexts:
    """Texts of any lengths, end to end in one tensor."""

    def __init__(self, texts: Iterable[Sequence[int]], device: torch.device | str) -> None:
        arrays = [np.array((START, *text, END), dtype=np.int32) for text in texts]
        self.lengths = np.array([len(array) for array in arrays], dtype=np.int64)
        self._ids = torch.from_numpy(np.concatenate([*arrays, np.array([PAD], dtype=np.int32)])).to(device)
        self._lengths = torch.from_numpy(self.lengths).to(device)
        self._starts = self._lengths.cumsum(0) - self._lengths

    @property
    def ids(self) -> Tensor:
        """All the texts' ids, START and END included."""
        return self._ids[:-1]

    def take(self, rows: np.ndarray) -> Tokens:
        index = _upload(rows, self._ids.device)
        lengths = self._lengths[index]
        offsets = torch.arange(int(self.lengths[rows].max()), device=index.device)
        places = torch.where(offsets < lengths[:, None], self._starts[index, None] + offsets, -1)
        return Tokens(self._ids[places].long(), lengths, int(self.lengths[rows].sum()))


@dataclass(frozen=True)
class Sources:
    """Inputs, each held once however many texts it has."""

    words: PackedTexts
    features: Tensor  # (inputs, features)

    def take(self, rows: np.ndarray) -> Source:
        return Source(self.words.take(rows), self.features[_upload(rows, self.features.device)])


@dataclass(frozen=True)
class ParallelCorpus:
    """Texts, each with its input."""

    sources: Sources
    targets: PackedTexts
    source_of: np.ndarray  # (texts,): each text's row in `sources`

    def __len__(self) -> int:
        return len(self.source_of)

    def take(self, rows: np.ndarray) -> Batch:
        return Batch(self.sources.take(self.source_of[rows]), self.targets.take(rows))

    def joined(self, size: int) -> "ParallelCorpus":
        """Each input's texts end to end, cut into texts of up to `size` tokens. An input's texts must be adjacent."""
        inputs, firsts = np.unique(self.source_of, return_index=True)
        starts = self.targets.lengths.cumsum() - self.targets.lengths
        parts = [in_batches(ids, size) for ids in np.split(self.targets.ids.cpu().numpy(), starts[firsts[1:]])]
        texts = PackedTexts((part.tolist() for own in parts for part in own), self.targets.ids.device)
        return ParallelCorpus(self.sources, texts, np.repeat(inputs, list(map(len, parts))))

    def in_order(self, size: int) -> list[np.ndarray]:
        """The rows of each batch, shortest texts first."""
        return by_length(self.targets.lengths, size)

    def shuffled(self, size: int, seed: int) -> list[np.ndarray]:
        """The rows of each batch of one epoch. A batch's texts are about equally long."""
        random = np.random.default_rng(seed)
        pools = in_batches(random.permutation(len(self)), size * POOL)
        batches = [pool[rows] for pool in pools for rows in by_length(self.targets.lengths[pool], size)]
        # The Transformer works on a few rows at a time, each time up to their longest input.
        batches = [
            rows[np.argsort(self.sources.words.lengths[self.source_of[rows]], kind="stable")] for rows in batches
        ]
        return [batches[place] for place in random.permutation(len(batches))]


def by_length(lengths: np.ndarray, size: int) -> list[np.ndarray]:
    """The rows of each batch, shortest first."""
    return in_batches(np.argsort(lengths, kind="stable"), size)


def in_batches(rows: np.ndarray, size: int) -> list[np.ndarray]:
    return [rows[start : start + size] for start in range(0, len(rows), size)]


def _upload(rows: np.ndarray, device: torch.device) -> Tensor:
    return torch.from_numpy(rows).to(device, non_blocking=device.type == "cuda")
