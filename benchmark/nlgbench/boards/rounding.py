"""Counts as whole numbers, which take little room. Every board rounds so, and a published row gives the same."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from nlgbench.api.metric import Array

#: With no more clusters than this, a row is small as it is, and nothing is rounded.
_FEW_CLUSTERS = 256
#: A fractional count is kept to 2 ** -_BITS of its standard deviation over the clusters, or finer.
_BITS = 9


@dataclass(frozen=True)
class Rounded:
    """An array (clusters, counts), as `units` (counts, clusters). A count whose scale is 0 has its floats' own bits."""

    units: NDArray[np.int64]
    #: For each count, the units in 1.
    scales: Array
    #: For each count, what rounding took from its total. Its largest cluster gets that back, so no score changes.
    remainders: Array

    @classmethod
    def of(cls, counts: Array, samples: int) -> "Rounded":
        """`counts` are means over so many `samples`."""
        columns = np.array(counts.T, dtype=np.float64, order="C")
        if len(counts) <= _FEW_CLUSTERS:
            return cls(columns.view(np.int64), np.zeros(len(columns)), np.zeros(len(columns)))
        defined = np.isfinite(columns).all(axis=1)
        columns[~defined] = 0
        largest = np.abs(columns).max(axis=1)
        whole = (np.abs(columns * samples - np.rint(columns * samples)).max(axis=1) <= 1e-12 * largest) & (
            largest < 2**40
        )
        spread = np.maximum(columns.std(axis=1), np.maximum(largest * 2.0 ** (_BITS - 53), 2.0**-900))
        scales = np.where(whole, samples, 2 ** (_BITS - np.floor(np.log2(spread))))
        units = np.rint(columns * scales[:, None])
        remainders = np.where(whole, 0, (columns - units / scales[:, None]).sum(axis=1))
        return cls(units.astype(np.int64), scales, np.where(defined, remainders, np.nan))

    @property
    def counts(self) -> Array:
        scales = self.scales[:, None]
        with np.errstate(all="ignore"):
            columns = np.where(scales == 0, self.units.view(np.float64), self.units / scales)
            columns[np.arange(len(columns)), np.abs(self.units).argmax(axis=1)] += self.remainders
        return np.ascontiguousarray(columns.T)


def rounded(counts: Array, samples: int) -> Array:
    """The counts as a row's file gives them back. A corpus metric's single number stays as it is."""
    return Rounded.of(counts, samples).counts if np.ndim(counts) else counts
