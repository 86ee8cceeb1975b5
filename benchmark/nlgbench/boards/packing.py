"""Arrays of counts in few bytes, and back."""

import lzma
from collections.abc import Sequence
from typing import Annotated

import msgspec
import numpy as np
from numpy.typing import NDArray

from nlgbench.api.metric import Array
from nlgbench.boards.rounding import Rounded

#: How far back a column looks for those that predict it, and how many it takes.
_LOOK_BACK, _MOST_TERMS = 120, 5
#: Weights are whole numbers of 2 ** -_SHIFT, so that every machine makes the same prediction.
_SHIFT = 12
_MOST_NUMBERS = 1 << 25


class Packed(msgspec.Struct, array_like=True):
    """Arrays with the same clusters. Metrics count much the same things, so a column is stored less its prediction."""

    #: Each array's number of columns.
    widths: list[Annotated[int, msgspec.Meta(ge=1, le=10_000)]]
    scales: list[float]
    remainders: list[float]
    #: For each column, those that predict it: how many places back each stands, and its weight.
    terms: list[Annotated[list[tuple[int, int]], msgspec.Meta(max_length=_MOST_TERMS)]]
    #: For each column, its numbers' lowest bytes, then their next, for as many as any of them needs.
    columns: list[bytes]


def pack(arrays: Sequence[Array], samples: int) -> Packed:
    parts = [Rounded.of(array, samples) for array in arrays]
    packed = Packed([len(part.units) for part in parts], [], [], [], [])
    if not parts:
        return packed
    units = np.vstack([part.units for part in parts])
    packed.scales = np.concatenate([part.scales for part in parts]).tolist()
    packed.remainders = np.concatenate([part.remainders for part in parts]).tolist()
    for place, column in enumerate(units):
        terms = _terms(units[max(place - _LOOK_BACK, 0) : place], column) if packed.scales[place] else []
        rest = column - _predicted(units[:place], terms)
        unsigned = ((rest << 1) ^ (rest >> 63)).astype("<u8")
        planes = unsigned.view(np.uint8).reshape(-1, 8).T[: (int(unsigned.max()).bit_length() + 7) // 8]
        packed.terms.append(terms)
        packed.columns.append(planes.tobytes())
    return packed


def unpack(packed: Packed, clusters: int) -> list[Array]:
    """Raises ValueError where the parts do not fit each other, or so many clusters."""
    count = sum(packed.widths)
    if {len(packed.scales), len(packed.remainders), len(packed.terms), len(packed.columns)} != {count}:
        raise ValueError("its columns of counts are incomplete")
    if count * clusters > _MOST_NUMBERS:
        raise ValueError(f"it has more than {_MOST_NUMBERS:,} counts for one test set")
    planes = np.zeros((count, clusters, 8), dtype=np.uint8)
    for place, content in enumerate(packed.columns):
        if len(content) % clusters or len(content) > 8 * clusters:
            raise ValueError(f"its counts are not those of {clusters:,} clusters")
        planes[place, :, : len(content) // clusters] = np.frombuffer(content, np.uint8).reshape(-1, clusters).T
    unsigned = planes.view("<u8")[..., 0]
    units = (unsigned >> 1).astype(np.int64) ^ -(unsigned & 1).astype(np.int64)
    for place, terms in enumerate(packed.terms):
        if not all(0 < back <= place and abs(weight) < 1 << 62 for back, weight in terms):
            raise ValueError("a column of its counts rests on one that it does not have")
        units[place] += _predicted(units[:place], terms)
    counts = Rounded(units, np.array(packed.scales), np.array(packed.remainders)).counts
    return np.split(counts, np.cumsum(packed.widths)[:-1], axis=1) if count else []


def compress(content: bytes) -> bytes:
    return lzma.compress(content, filters=[{"id": lzma.FILTER_LZMA2, "preset": 6, "lc": 0, "pb": 0}])


def decompress(content: bytes, most: int) -> bytes:
    """Raises ValueError rather than give more than `most` bytes."""
    reader = lzma.LZMADecompressor(lzma.FORMAT_XZ, memlimit=1 << 27)
    try:
        plain = reader.decompress(content, most)
    except lzma.LZMAError as error:
        raise ValueError(f"it cannot be unpacked: {error}") from error
    if not reader.eof:
        raise ValueError(f"it is cut short, or holds more than {most >> 20} MB")
    return plain


def _predicted(earlier: NDArray[np.int64], terms: Sequence[tuple[int, int]]) -> NDArray[np.int64] | int:
    return sum((earlier[-back] * weight for back, weight in terms), 1 << _SHIFT - 1) >> _SHIFT


def _terms(earlier: NDArray[np.int64], column: NDArray[np.int64]) -> list[tuple[int, int]]:
    """Least squares, taking in turn the earlier column that explains most of what is left."""
    given, wanted = earlier.astype(np.float64), column.astype(np.float64)
    others, rest = given.copy(), wanted.copy()
    chosen: list[int] = []
    least = 1e-9 * np.square(given).sum(axis=1) + 1e-9
    while len(chosen) < min(_MOST_TERMS, len(given)) and rest @ rest > 0.01:
        sizes = np.einsum("ij,ij->i", others, others)
        gains = np.where(sizes > least, (others @ rest) ** 2 / np.maximum(sizes, least), 0)
        if gains[best := int(gains.argmax())] < 0.1 * (rest @ rest):
            break
        chosen.append(best)
        direction = others[best] / np.sqrt(sizes[best])
        rest -= direction * (direction @ rest)
        others -= np.outer(others @ direction, direction)
    weights = np.linalg.lstsq(given[chosen].T, wanted)[0] * 2**_SHIFT if chosen else []
    return [(len(given) - at, round(weight)) for at, weight in zip(chosen, weights, strict=True) if abs(weight) < 1e15]
