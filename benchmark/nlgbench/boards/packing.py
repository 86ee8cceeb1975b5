"""Arrays of counts in few bytes, and back."""

import lzma
from collections.abc import Sequence
from typing import Annotated

import msgspec
import numpy as np
from numpy.typing import NDArray

from nlgbench.api.metric import Array
from nlgbench.boards.rounding import Rounded

#: How far back a column looks for one that it resembles.
_LOOK_BACK = 120
_MOST_NUMBERS = 1 << 25


class Packed(msgspec.Struct, array_like=True):
    """Arrays with the same clusters. Metrics count much the same things, so a column is stored less an earlier one."""

    #: Each array's number of columns.
    widths: list[Annotated[int, msgspec.Meta(ge=1, le=10_000)]]
    scales: list[float]
    remainders: list[float]
    #: For each column, how many places back stands the one that was taken from it; 0 for none.
    bases: list[Annotated[int, msgspec.Meta(ge=0)]]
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
        choices = np.vstack([column, column - units[max(place - _LOOK_BACK, 0) : place][::-1]])
        back = int(_cost(choices[:, :256]).argmin())
        unsigned = ((choices[back] << 1) ^ (choices[back] >> 63)).astype("<u8")
        planes = unsigned.view(np.uint8).reshape(-1, 8).T[: (int(unsigned.max()).bit_length() + 7) // 8]
        packed.bases.append(back)
        packed.columns.append(planes.tobytes())
    return packed


def unpack(packed: Packed, clusters: int) -> list[Array]:
    """Raises ValueError where the parts do not fit each other, or so many clusters."""
    count = sum(packed.widths)
    if {len(packed.scales), len(packed.remainders), len(packed.bases), len(packed.columns)} != {count}:
        raise ValueError("its columns of counts are incomplete")
    if count * clusters > _MOST_NUMBERS:
        raise ValueError(f"it has more than {_MOST_NUMBERS:,} counts for one test set")
    planes = np.zeros((count, clusters, 8), dtype=np.uint8)
    for place, (content, back) in enumerate(zip(packed.columns, packed.bases, strict=True)):
        if len(content) % clusters or len(content) > 8 * clusters or back > place:
            raise ValueError(f"its counts are not those of {clusters:,} clusters")
        planes[place, :, : len(content) // clusters] = np.frombuffer(content, np.uint8).reshape(-1, clusters).T
    unsigned = planes.view("<u8")[..., 0]
    units = (unsigned >> 1).astype(np.int64) ^ -(unsigned & 1).astype(np.int64)
    for place, back in enumerate(packed.bases):
        if back:
            units[place] += units[place - back]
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


def _cost(columns: NDArray[np.int64]) -> NDArray[np.int64]:
    """About the bits that each column takes: those of its numbers' distances from their middle one."""
    middle = np.sort(columns, axis=1)[:, columns.shape[1] // 2, None]
    return np.frexp((columns - middle).astype(np.float64))[1].sum(axis=1)
